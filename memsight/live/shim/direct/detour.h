/* Sends the calls of one of KLEE's own functions to ours, by a jump at its start. Only this process's memory
   changes, and not KLEE's file. */
#pragma once
#include "../redirect.h"
#include "symbols.h"

enum { JUMP_SIZE = 14 };

typedef struct {
  unsigned char *entry;
  unsigned char other_code[JUMP_SIZE]; /* the jump or the function's own start, whichever is not in place */
} Detour;

/* It changes nothing yet. False if the function is missing, or too short to hold a jump. */
bool detour_prepare(Detour *detour, const KleeSymbol *function, Function replacement);

/* Puts the jump in, or takes it out again. False if the system does not let code be changed. */
bool detour_toggle(Detour *detour);

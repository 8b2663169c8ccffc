/* Finds functions and variables of the running executable by name, those that it does not export too. */
#pragma once
#include "../support.h"

typedef struct {
  const char *name;
  bool is_required;
  void *address; /* NULL if it is missing, as after `strip`, or if two symbols have the name */
  size_t size;
} KleeSymbol;

/* Fills in the addresses and sizes. False if a required symbol is missing. */
bool find_symbols(KleeSymbol *wanted, size_t count);

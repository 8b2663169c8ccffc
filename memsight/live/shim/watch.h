/* Watches the query in hand: announces a long one, and cuts it off when KLEE is to halt. */
#pragma once
#include "support.h"

typedef enum {
  DISPENSABLE,
  NEEDED_FOR_TEST, /* It asks for a model of a path. */
  NEEDED_TO_GO_ON, /* KLEE cannot be told of a failure here. */
} Dispensability;

void watch_interrupts(void); /* once KLEE has set its own handler of SIGINT */

void watch_query(uint64_t index, uint64_t start, Dispensability dispensability);
void watch_rest(void);

/* To be called several times a second while waiting. True if the query is to be cut off. */
bool watch_cuts_off(void);

/* Watches the current query: announces a long one, and cuts it off when KLEE is to halt. */
#pragma once
#include "support.h"

void watch_interrupts(void); /* once KLEE has set its own handler of SIGINT */

/* A query that KLEE needs an answer to is never cut off. */
void watch_query(uint64_t index, uint64_t start, bool is_needed);
void watch_query_ended(void);

/* To be called several times a second while waiting. True if the query is to be cut off. */
bool watch_cuts_off(void);

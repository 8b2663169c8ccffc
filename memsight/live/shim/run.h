/* The course of a run, whichever front end KLEE uses. */
#pragma once
#include "ask.h"

void run_attach(void); /* before KLEE's `main` */
void run_start(void);  /* when KLEE makes its solver */

/* Before KLEE builds a query. */
void run_prepare(void);

/* Whether KLEE must not be told that this query has failed. `limit` is KLEE's own for it, or NEVER. */
bool run_needs_answer(Query query, uint64_t limit);

/* Stops KLEE, and says how many tests it has written. */
_Noreturn void run_stop(const char *reason);

/* Stops KLEE, since the newest query needs an answer and has none. */
_Noreturn void run_give_up(const char *reason);

/* Answers, counts and records a query. After SAT, model.h has the model. */
Reply run_query(Query query, uint64_t limit);

/* Counts and records a query that the shim began at `start` and has answered by itself. */
Reply run_answered_here(Query query, Reply reply, uint64_t start);

/* The same for a query of our own, which has a short time limit and whose failure KLEE never hears of. */
Reply run_probe(Query query);
Reply run_attempt(Query query, uint64_t limit); /* a probe with a limit of its own */

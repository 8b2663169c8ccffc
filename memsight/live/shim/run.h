/* The course of a run, whichever front end KLEE uses. */
#pragma once
#include "ask.h"

void run_attach(void); /* before KLEE's `main` */
void run_start(void);  /* when KLEE makes its solver */

/* Before KLEE builds a query. True if this process has been forked off since the last one. */
bool run_prepare(void);

/* Answers, counts and records a query. `limit` is KLEE's own for it, or NEVER. Unless `may_fail`, there is
   no way to tell KLEE of a failure, which then stops it. After SAT, model.h has the model. */
Status run_query(Query query, uint64_t limit, bool may_fail);

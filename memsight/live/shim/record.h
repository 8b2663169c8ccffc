/* The log of a run, in the form of KLEE's own KQuery logs. */
#pragma once
#include "ask.h"

void record_open(void);

/* Before it is solved, so that the log shows a query that never ends. */
void record_query(uint64_t index, Query query);
void record_answer(Reply reply, uint64_t time);

/* The counters behind the launcher's summary. They are in a mapped file, so they outlive any death. */
#pragma once
#include "ask.h"

void report_open(void);
uint64_t report_next_query(void); /* its index, from 0 */
void report_answer(uint64_t index, Reply reply, uint64_t time);

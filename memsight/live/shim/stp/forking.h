/* KLEE forks for each query, which takes time in proportion to its heap. The solver is in another process
   anyway, so here KLEE's child runs as a mere call: `fork` saves the stack and returns 0, `_exit` puts the
   stack back and makes `fork` return again, and `waitpid` hands over the status. */
#pragma once
#include "../support.h"

void forking_attach(void);

/* Whether the next fork is KLEE's for a query. Any other is left alone. */
void expect_fork(bool expected);
bool in_emulated_child(void);

/* Like `alarm`, but it never rings. */
unsigned emulated_alarm(unsigned seconds);

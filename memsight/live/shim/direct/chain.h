/* Takes the place of the top of KLEE's chain of solvers, which would walk the whole path for each query.
   A query that we cannot take goes down that chain as before, and reaches us through STP or Z3. */
#pragma once

/* It leaves KLEE as it is if a required symbol of klee.h is missing. */
void chain_attach(void);

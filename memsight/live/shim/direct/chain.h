/* Takes the place of the top of KLEE's chain of solvers, which would walk the whole path for each query.
   A query that we cannot take goes down that chain as before, and reaches us through STP or Z3. */
#pragma once
#include "../support.h"

/* `addresses` are those of klee.h's symbols within the executable, in hexadecimal. */
void chain_attach(const char *addresses);

/* What the shim does for `memsight hunt` alone. Without `settings.hunt_seeds` it changes nothing. */
#pragma once
#include "../ask.h"
#include "../redirect.h"

/* What goes into KLEE's solver in place of `ours`, which is chain.c's version of that method. */
Function hunt_method(int method, Function ours);

/* As `run_query`. The first attempt at each of KLEE's queries has a short time limit, and a seed may answer it. */
Reply hunt_query(Query query, uint64_t limit);

/* What the shim does for `memsight hunt` alone. Without `settings.hunt_seeds` it changes nothing. */
#pragma once
#include "../ask.h"
#include "../redirect.h"

/* What goes into KLEE's solver in place of `ours`, which is chain.c's version of that method. */
Function hunt_method(int method, Function ours);

/* Whether the seed that was last followed satisfies them all. If so, it is the current model. */
bool hunt_recall_seed(const Nodes *constraints, Node *formula);

/* As `run_query`. The first attempt at each of KLEE's queries has a short time limit. */
Reply hunt_query(Query query, uint64_t limit);

/* Takes the place of the top of KLEE's chain of solvers, which would walk the whole path for each query.
   A query that we cannot take goes down that chain as before, and reaches us through STP or Z3. */
#pragma once
#include "klee.h"

/* False, with KLEE left as it is, if a required symbol of klee.h is missing. */
bool chain_attach(void);

/* The first step of each call from KLEE, as it may forget every node. NULL on any doubt about KLEE's objects. */
const Nodes *chain_read_path(const KleeConstraints *constraints);

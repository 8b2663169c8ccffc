/* Tries a query on the engine's kernel here in KLEE's process, since an easy one costs less than the way to the
   server. Its budget is small. The nodes are held.h's. */
#pragma once
#include "../model.h"
#include "../protocol.h"

/* Whether the constraints and the formula have a model: SAT, UNSAT or UNKNOWN. It starts from the current model.
   After SAT that is one which has been checked. After UNSAT, `core` has the places of the constraints to blame. */
Status local_solve(const Nodes *constraints, Node *formula, Buffer *core);

size_t local_bytes(void);
void local_forget(void);

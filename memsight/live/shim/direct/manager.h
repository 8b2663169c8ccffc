/* Takes the place of the two functions of KLEE's ConstraintManager, which walk the whole path at each call. */
#pragma once

/* After `chain_attach` has found the symbols. It leaves KLEE as it is if one is missing. */
void manager_attach(void);

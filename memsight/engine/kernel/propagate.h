/* Each function is false if it finds that there is no model. The problem's `reason` then says why. */
#pragma once
#include "problem.h"

/* Notes that the conjuncts are true, and narrows the domains by those that are maps. */
bool assert_conjuncts(Problem *problem);

/* Narrows the neighbours of every gate that has changed, and then theirs. */
bool propagate(Problem *problem);

/* Carries facts up from operands to results and down again, until little changes. */
#pragma once
#include "problem.h"

/* Each of these is false if it finds that there is no model. */

/* Starts from the conjuncts' being true. */
bool propagate_conjuncts(Problem *problem);

/* Starts from one more assumption. */
bool propagate_assumption(Problem *problem, int gate, Facts assumed);

/* Adds to what is known of a gate, and goes no further. */
bool narrow(Problem *problem, int gate, Facts more);

#pragma once
#include "problem.h"

/* The problem has been propagated, and is left as it was. It gives up after `budget` work. */
Outcome branch(Problem *problem, uint64_t budget);

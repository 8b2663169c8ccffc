#pragma once
#include "problem.h"

/* The problem has been propagated. It gives up, early, if it would need more than `budget` work. */
Outcome sweep(Problem *problem, uint64_t budget);

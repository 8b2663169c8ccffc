#pragma once
#include "problem.h"

/* Looks for a model, and never refutes. It gives up after `budget` work. */
Outcome repair(Problem *problem, uint64_t budget);

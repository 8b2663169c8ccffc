/* Local search. It starts from the hints, which are the models of the path so far and nearly fit. */
#pragma once
#include "problem.h"

Outcome repair(Problem *problem, uint64_t budget);

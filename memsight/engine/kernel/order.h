#pragma once
#include "problem.h"

/* After propagation: whether the comparisons of unknowns contradict each other. If so, the problem's reason says why. */
bool has_order_conflict(Problem *problem);

/* What the range of a gate's result says of its operands. */
#pragma once
#include "problem.h"

/* For the gates that `forward` takes. False if no operands can give that result. */
bool backward(Problem *problem, int gate);

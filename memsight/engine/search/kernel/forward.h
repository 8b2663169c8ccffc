/* What the facts of a gate's operands say of its result. */
#pragma once
#include "problem.h"

/* For a gate with operands that reads no table or array, and is no MAP. */
Facts forward(const Problem *problem, const Gate *gate);

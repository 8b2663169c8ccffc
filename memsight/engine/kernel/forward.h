/* From the ranges of a node's operands to that of its result. */
#pragma once
#include "range.h"

/* For a node that looks nothing up, whose first operand has `inner` bits. One with fewer than three
   operands ignores the ranges that are left over. */
Range forward(const Node *node, unsigned inner, Range a, Range b, Range c);

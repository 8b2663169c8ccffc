/* From the facts of a node's operands to those of its result. */
#pragma once
#include "facts.h"

/* For a node that looks nothing up, whose first operand has `inner` bits. One with fewer than three
   operands ignores the facts that are left over. */
Facts forward(const Node *node, unsigned inner, Facts a, Facts b, Facts c);

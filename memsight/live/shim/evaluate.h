/* The value of a node under the model in hand. What is known stays so until that model changes. */
#pragma once
#include "node.h"

Value evaluate(Node *node); /* of one that is not `is_wide` */

/* The value of a node under the current model. Values are cached until that model changes. */
#pragma once
#include "node.h"

Value value_of(Node *node); /* of one that is not `is_wide` */

/* The newest model: (array, index, byte) in ascending order. Every other cell is 0. */
#pragma once
#include "node.h"

bool model_is_well_formed(const unsigned char *cells, size_t size);
void model_set(const unsigned char *cells, size_t size);
Node *model_value(const Node *read); /* a new reference to a constant */

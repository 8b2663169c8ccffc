/* The current model. A cell that it does not have is 0. */
#pragma once
#include "node.h"

typedef struct {
  const Node *array;
  uint32_t index;
  unsigned char value;
} Cell;

extern uint64_t model_version; /* It rises with each change. */

void model_clear(void);
void model_put(Cell cell);
const Cell *model_cells(size_t *count); /* valid until the next change */

/* A constant array's own cells override the model's. */
unsigned char model_cell(const Node *array, uint32_t index);
Node *model_value(const Node *read); /* a new reference to a constant */

#include "model.h"

#include "map.h"

uint64_t model_version = 1;
static Buffer cells;
static Map places; /* for each cell, its place in `cells` plus 1 */

void model_clear(void) {
  model_version++;
  cells.size = 0;
  map_clear(&places);
}

void model_put(Cell cell) {
  model_version++;
  uintptr_t *place = map_at(&places, (uintptr_t)cell.array, cell.index);
  if (!*place) {
    buffer_extend(&cells, sizeof cell);
    *place = cells.size / sizeof cell;
  }
  ((Cell *)cells.data)[*place - 1] = cell;
}

const Cell *model_cells(size_t *count) {
  *count = cells.size / sizeof(Cell);
  return (const Cell *)cells.data;
}

unsigned char model_cell(const Node *array, uint32_t index) {
  if (index < array->array->cells.size) return array->array->cells.data[index];
  uintptr_t place = map_get(&places, (uintptr_t)array, index);
  return place ? ((Cell *)cells.data)[place - 1].value : 0;
}

Node *model_value(const Node *read) {
  if (read->op != OP_READ || read->args[0]->op != OP_ARRAY || read->args[1]->op != OP_CONST)
    stop("KLEE asked for the value of something other than an array's cell");
  return node_constant(8, model_cell(read->args[0], (uint32_t)read->args[1]->value));
}

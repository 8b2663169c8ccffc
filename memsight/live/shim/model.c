#include "model.h"

#include "protocol.h"

static Buffer model;

static uint64_t key_of(const unsigned char *cell) {
  return ((uint64_t)get_word(cell) << 32) | get_word(cell + 4);
}

bool model_is_well_formed(const unsigned char *cells, size_t size) {
  if (size % CELL_SIZE) return false;
  for (size_t at = CELL_SIZE; at < size; at += CELL_SIZE)
    if (key_of(cells + at - CELL_SIZE) >= key_of(cells + at)) return false;
  return true;
}

void model_set(const unsigned char *cells, size_t size) {
  model.size = 0;
  buffer_add(&model, cells, size);
}

static unsigned char read_cell(const Node *array, uint32_t index) {
  if (index < array->array->cells.size) return array->array->cells.data[index];
  if (!array->number) return 0;
  uint64_t key = ((uint64_t)(array->number - 1) << 32) | index;
  for (size_t low = 0, high = model.size / CELL_SIZE; low < high;) {
    size_t middle = (low + high) / 2;
    const unsigned char *cell = model.data + middle * CELL_SIZE;
    if (key_of(cell) == key) return cell[CELL_SIZE - 1];
    if (key_of(cell) < key) low = middle + 1;
    else high = middle;
  }
  return 0;
}

Node *model_value(const Node *read) {
  if (read->op != OP_READ || read->args[0]->op != OP_ARRAY || read->args[1]->op != OP_CONST)
    stop("KLEE asked for the value of something other than an array's cell");
  return node_constant(8, read_cell(read->args[0], (uint32_t)read->args[1]->value));
}

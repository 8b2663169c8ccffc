#include "notes.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { INPUT_BITS = 64 * INPUT_WORDS };

static const Inputs NO_INPUTS;
static Buffer blocks;
static unsigned char *free_start, *free_end;
static size_t total_size;
static Nodes noted;
static unsigned next_bit;

void *note_bytes(size_t size) {
  size = (size + 7) & ~(size_t)7;
  if (!free_start || size > (size_t)(free_end - free_start)) {
    size_t block_size = size > BLOCK_BYTES ? size : BLOCK_BYTES;
    free_end = (free_start = allocate(block_size)) + block_size;
    buffer_add(&blocks, &free_start, sizeof free_start);
  }
  total_size += size;
  return (free_start += size) - size;
}

size_t notes_bytes(void) { return total_size; }

void notes_forget(void) {
  while (noted.count) {
    Node *node = noted.items[--noted.count];
    node->inputs = NULL;
    node->formula = NULL;
  }
  for (size_t at = 0; at < blocks.size / sizeof(void *); at++) free(((void **)blocks.data)[at]);
  free_start = free_end = NULL;
  blocks.size = total_size = next_bit = 0;
}

unsigned input_bit(const Node *array, uint32_t index) {
  assert(array->op == OP_ARRAY);
  return (array->array->first_bit + index) % INPUT_BITS;
}

static void add_inputs(uint64_t *words, const Inputs *inputs) {
  for (unsigned at = inputs->first; at < inputs->end; at++) words[at] |= inputs->words[at - inputs->first];
}

/* Shares the set of an operand that has the same. */
static const Inputs *as_inputs(const uint64_t *words, Node *const *args) {
  unsigned first = 0, end = INPUT_WORDS;
  while (end && !words[end - 1]) end--;
  while (first < end && !words[first]) first++;
  size_t size = (end - first) * sizeof *words;
  for (int at = 0; at < 3 && args[at]; at++) {
    const Inputs *theirs = args[at]->inputs;
    if (theirs->first == first && theirs->end == end && !memcmp(theirs->words, words + first, size)) return theirs;
  }
  Inputs *inputs = note_bytes(sizeof *inputs + size);
  *inputs = (Inputs){first, end};
  memcpy(inputs->words, words + first, size);
  return inputs;
}

static void add_cells(uint64_t *words, const Node *array, uint32_t start, uint32_t count) {
  for (uint32_t at = 0; at < count && at < INPUT_BITS; at++) {
    unsigned bit = input_bit(array, start + at);
    words[bit / 64] |= UINT64_C(1) << (bit % 64);
  }
}

/* A read of an input array at a constant index has that one cell. Any other node has all that its operands have,
   and an input array has all its cells. A constant array has none: see slice.c. */
static const Inputs *find_inputs(Node *node) {
  Node *const *args = node->args;
  bool is_input_array = node->op == OP_ARRAY && !node->array->cells.size;
  bool is_cell = node->op == OP_READ && args[0]->op == OP_ARRAY && args[1]->op == OP_CONST && args[0]->inputs->end;
  const Inputs *only = &NO_INPUTS;
  bool has_one = !is_input_array && !is_cell;
  for (int at = 0; has_one && at < 3 && args[at]; at++) {
    has_one = !only->end || !args[at]->inputs->end || args[at]->inputs == only;
    if (args[at]->inputs->end) only = args[at]->inputs;
  }
  if (has_one) return only;
  uint64_t words[INPUT_WORDS] = {0};
  if (is_input_array) {
    node->array->first_bit = next_bit;
    next_bit = (next_bit + node->array->size) % INPUT_BITS;
    add_cells(words, node, 0, node->array->size);
  } else if (is_cell) {
    add_cells(words, args[0], (uint32_t)args[1]->value, 1);
  } else {
    for (int at = 0; at < 3 && args[at]; at++) add_inputs(words, args[at]->inputs);
  }
  return as_inputs(words, args);
}

static bool has_inputs(const Node *node) { return node->inputs; }

static void visit(Node *node) {
  node->inputs = find_inputs(node);
  nodes_add(&noted, node);
}

const Inputs *inputs_of(Node *node) {
  node_walk(node, has_inputs, visit);
  return node->inputs;
}

Formula *formula_of(Node *node) {
  static uint64_t count;
  assert(node->width == 1);
  if (!node->formula) {
    node->formula = note_bytes(sizeof(Formula));
    *node->formula = (Formula){.node = node, .inputs = inputs_of(node), .hash = mix(mix(++count))};
  }
  return node->formula;
}

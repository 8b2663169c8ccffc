/* Holds the kernel in the shim to brute force, on random nodes of every operator. Its arguments are the number of
   seeds, the methods and the thresholds. Each input cell is kept below VALUES, so that there are few models. */
#include <stdio.h>
#include <stdlib.h>

#include "direct/held.h"
#include "direct/local.h"
#include "evaluate.h"
#include "settings.h"

enum { CELLS = 3, VALUES = 8, TABLES = 3, TERMS = 24, QUERIES = 12 };
static const uint32_t WIDTHS[] = {1, 8, 8, 16, 32, 32, 64, 72};

Settings settings;
static uint64_t seed, state;
static Node *input, *arrays[1 + TABLES], *terms[TERMS];
static size_t term_count;

#define CHECK(condition) ((condition) || (printf("seed %lu, line %d: %s\n", seed, __LINE__, #condition), exit(1), 0))

static uint32_t below(size_t bound) { return (uint32_t)(mix(mix(++state)) % bound); }
static Node *binary(Op op, uint32_t width, Node *a, Node *b) { return held_node(op, width, a, b, NULL); }

static Node *resized(Node *node, uint32_t width) {
  if (width > node->width) return binary(below(2) ? OP_ZEXT : OP_SEXT, width, node, NULL);
  return hold(node_make(OP_EXTRACT, width, node, NULL, NULL, below(2) ? 0 : below(node->width - width + 1)));
}

static Node *operand(uint32_t width) {
  if (!below(4)) return held_constant(width, below(2) ? below(9) : (uint64_t)-below(3));
  Node *node = terms[term_count - 1 - below(below(2) ? 3 : term_count)];
  return node->width == width && below(9) ? node : resized(node, width);
}

static Node *index_below(uint32_t size) {
  return below(3) ? binary(OP_UREM, 32, operand(32), held_constant(32, size)) : held_constant(32, below(size));
}

static Node *comparison(uint32_t width) { return binary(OP_EQ + below(5), 1, operand(width), operand(width)); }

static Node *random_term(void) {
  static const Op SAME_WIDTH[] = {OP_AND,  OP_OR,   OP_XOR,  OP_ADD, OP_SUB,  OP_MUL, OP_UDIV,
                                  OP_UREM, OP_SDIV, OP_SREM, OP_SHL, OP_LSHR, OP_ASHR};
  uint32_t kind = below(12), width = WIDTHS[below(COUNT(WIDTHS) - (seed % 8 > 0))];
  if (kind < 4) return binary(SAME_WIDTH[below(COUNT(SAME_WIDTH))], width, operand(width), operand(width));
  if (kind == 4) return held_node(OP_ITE, width, comparison(8), operand(width), operand(width));
  if (kind == 5) return binary(OP_CONCAT, 24, operand(8), operand(16));
  if (kind == 6) return binary(OP_NOT, width, operand(width), NULL);
  Node *array = arrays[below(COUNT(arrays))];
  uint32_t size = array->array->size;
  while (!below(3)) array = held_node(OP_WRITE, 8, array, index_below(size), operand(8));
  return binary(OP_READ, 8, array, index_below(size));
}

static void make_terms(void) {
  for (size_t at = 0; at < COUNT(arrays); at++) {
    arrays[at] = hold(node_array("array"));
    uint32_t size = arrays[at]->array->size = at ? 4 << below(2) : CELLS;
    while (at && size--) *buffer_extend(&arrays[at]->array->cells, 1) = (unsigned char)below(9);
  }
  input = arrays[0];
  for (term_count = 0; term_count < CELLS; term_count++)
    terms[term_count] = binary(OP_READ, 8, input, held_constant(32, term_count));
  for (; term_count < TERMS; term_count++) terms[term_count] = random_term();
}

static bool holds(const Nodes *constraints, Node *formula) {
  for (size_t at = 0; at < constraints->count; at++)
    if (!value_of(constraints->items[at])) return false;
  return value_of(formula);
}

static bool has_model(const Nodes *constraints, Node *formula) {
  for (unsigned model = 0; model < VALUES * VALUES * VALUES; model++) {
    model_clear();
    for (unsigned at = 0, rest = model; at < CELLS; at++, rest /= VALUES) model_put((Cell){input, at, rest % VALUES});
    if (holds(constraints, formula)) return true;
  }
  return false;
}

static Status check_query(void) {
  static Nodes constraints, blamed;
  static Buffer core;
  constraints.count = blamed.count = core.size = 0;
  if (below(2)) nodes_add(&constraints, comparison(terms[below(TERMS)]->width));
  for (int at = 0; at < CELLS; at++) nodes_add(&constraints, binary(OP_ULT, 1, terms[at], held_constant(8, VALUES)));
  for (uint32_t more = below(2); more--;) nodes_add(&constraints, comparison(terms[below(TERMS)]->width));
  Node *formula = comparison(terms[TERMS - 1]->width);
  Status status = local_solve(&constraints, formula, &core);
  CHECK(status != SAT || holds(&constraints, formula));
  for (size_t at = 0; at < core.size; at += 4) nodes_add(&blamed, constraints.items[get_word(core.data + at)]);
  CHECK(status != UNSAT || !has_model(&blamed, formula));
  return status;
}

/* The cell just past a table's end can have any value. */
static void check_read_past_the_end(Node *table) {
  static Buffer core;
  Node *index = binary(OP_UREM, 32, binary(OP_ZEXT, 32, terms[0], NULL), held_constant(32, table->array->size + 1));
  Node *formula = binary(OP_EQ, 1, held_constant(8, 200), binary(OP_READ, 8, table, index));
  CHECK(local_solve(&(Nodes){0}, formula, &core) != UNSAT);
}

int main(int count, char **words) {
  unsigned long found[STATUSES] = {0};
  settings.kernel_methods = words[2];
  settings.thresholds = words[3];
  for (seed = 0; seed < strtoull(words[1], NULL, 10); seed++) {
    state = seed << 32;
    make_terms();
    for (int query = 0; query < QUERIES; query++) found[check_query()]++;
    check_read_past_the_end(arrays[1]);
    model_clear();
    local_forget();
    held_forget();
  }
  printf("%lu %lu %lu\n", found[SAT], found[UNSAT], found[UNKNOWN]);
}

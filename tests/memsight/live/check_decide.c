/* Explores random paths as KLEE does, and holds each answer of the shim's slicing and recall to brute force,
   which also stands in for the server. Its arguments are the first seed and the number of seeds.

   A program has CELLS input cells, of which it reads two bits each, so there are only MODELS models. They lie in
   arrays of all sizes, so that their input bits fall in different words, or wrap round and clash. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "direct/decide.h"
#include "direct/held.h"
#include "direct/recall.h"
#include "evaluate.h"
#include "map.h"

enum { ARRAYS = 3, CELLS = 2 * ARRAYS, MODELS = 1 << 2 * CELLS };
enum { FORMULAS = 14, PATHS = 6, LONGEST_PATH = 10, STEPS = 120 };

typedef unsigned char Column[MODELS]; /* a node's value in each model */

static uint64_t seed, state;
static Node *arrays[ARRAYS], *table;
static uint32_t offsets[ARRAYS]; /* of each array's two cells */
static Nodes program;            /* It keeps nodes alive across the shim's forgetting, as KLEE's expressions do. */
static Map columns;
static bool server_fails, has_failed, is_searching;
static unsigned long questions, requests, forgettings;

#define CHECK(condition) ((condition) || (printf("seed %lu, line %d: %s\n", seed, __LINE__, #condition), exit(1), 0))

static uint32_t below(uint32_t bound) { return (uint32_t)(mix(mix(++state)) % bound); }

/* Brute force. It shares no code with evaluate.c. */

static unsigned char cell_in(unsigned model, int cell) { return (model >> 2 * cell) & 3; }

static const unsigned char *column_of(Node *node);

static unsigned char read_in(unsigned model, Node *array, unsigned index) {
  if (array->op == OP_WRITE)
    return column_of(array->args[1])[model] == index ? column_of(array->args[2])[model] : read_in(model, array->args[0], index);
  for (int at = 0; at < ARRAYS; at++)
    if (array == arrays[at]) return cell_in(model, 2 * at + (int)((index - offsets[at]) & 1));
  return table->array->cells.data[index];
}

#define FILL(value)                                                                      \
  for (unsigned model = 0; model < MODELS; model++) column[model] = (unsigned char)(value); \
  break

static const unsigned char *column_of(Node *node) {
  unsigned char *column = (unsigned char *)map_get(&columns, (uintptr_t)node, 0);
  if (column) return column;
  column = allocate(sizeof(Column));
  const unsigned char *args[3] = {column, column, column};
  for (int at = node->op == OP_READ; at < 3 && node->args[at]; at++) args[at] = column_of(node->args[at]);
  const unsigned char *a = args[0], *b = args[1], *c = args[2];
  switch (node->op) { /* An index is kept modulo 256, which tells the cells in use apart. */
    case OP_CONST: FILL(node->value);
    case OP_NOT: FILL(!a[model]);
    case OP_ZEXT:
    case OP_CONCAT: /* Only its high byte is ever extracted. */
    case OP_EXTRACT: FILL(a[model]);
    case OP_AND: FILL(a[model] & b[model]);
    case OP_XOR: FILL(a[model] ^ b[model]);
    case OP_ADD: FILL(a[model] + b[model]);
    case OP_MUL: FILL(a[model] * b[model]);
    case OP_EQ: FILL(a[model] == b[model]);
    case OP_ULT: FILL(a[model] < b[model]);
    case OP_ULE: FILL(a[model] <= b[model]);
    case OP_ITE: FILL(a[model] ? b[model] : c[model]);
    default: FILL(read_in(model, node->args[0], b[model]));
  }
  nodes_add(&program, node_retain(node));
  *map_at(&columns, (uintptr_t)node, 0) = (uintptr_t)column;
  return column;
}

/* Marks the models of the constraints, but those that are NULL, and of the formula. Returns whether there are any. */
static bool solve(const Nodes *constraints, Node *formula, Column fits) {
  memcpy(fits, column_of(formula), MODELS);
  for (size_t at = 0; at < constraints->count; at++) {
    const unsigned char *column = column_of(constraints->items[at] ? constraints->items[at] : formula);
    for (unsigned model = 0; model < MODELS; model++) fits[model] &= column[model];
  }
  return memchr(fits, true, MODELS);
}

static bool can_hold(const Nodes *constraints, Node *formula) { return solve(constraints, formula, (Column){0}); }

static void take_model(const Column fits) {
  unsigned model = below(MODELS);
  while (!fits[model]) model = (model + 1) % MODELS;
  model_clear();
  for (int cell = 0; cell < CELLS; cell++) /* As the server does, it names only arrays that it has been sent. */
    if (arrays[cell / 2]->inputs && cell_in(model, cell))
      model_put((Cell){arrays[cell / 2], offsets[cell / 2] + cell % 2u, cell_in(model, cell)});
}

/* Its cores are minimal, which makes the most of the shim's conflicts. */
Finding solve_slice(const Nodes *constraints, Node *formula, bool is_probe, Buffer *core) {
  Column fits;
  requests++;
  CHECK(is_probe == is_searching);
  if (server_fails && !below(2)) return has_failed = true, FAILED;
  if (solve(constraints, formula, fits)) return take_model(fits), POSSIBLE;
  Node *items[LONGEST_PATH + 1];
  Nodes rest = {items, constraints->count};
  for (size_t at = 0; at < rest.count; at++) items[at] = constraints->items[at];
  for (uint32_t at = 0; at < rest.count; at++) {
    rest.items[at] = NULL;
    if (!can_hold(&rest, formula)) continue;
    rest.items[at] = constraints->items[at];
    buffer_add_word(core, at);
  }
  if (below(2)) buffer_add_word(core, (uint32_t)rest.count); /* the goal's place */
  return IMPOSSIBLE;
}

/* Random programs. */

static Node *kept(Node *node) { return nodes_add(&program, node), node; }
static Node *number(uint32_t width, uint64_t value) { return kept(node_constant(width, value)); }
static Node *make(Op op, uint32_t width, Node *a, Node *b, Node *c) { return kept(node_make(op, width, a, b, c, 0)); }
static Node *random_term(int depth), *random_formula(int depth);

static Node *random_index(uint32_t offset, uint32_t mask, int depth) {
  if (!depth || below(2)) return number(32, offset + below(mask + 1));
  Node *small = make(OP_AND, 8, random_term(depth - 1), number(8, mask), NULL);
  return make(OP_ADD, 32, make(OP_ZEXT, 32, small, NULL, NULL), number(32, offset), NULL);
}

static Node *random_read(int depth) {
  uint32_t at = below(ARRAYS + (depth > 0));
  uint32_t offset = at < ARRAYS ? offsets[at] : 0, mask = at < ARRAYS ? 1 : 3;
  Node *array = at < ARRAYS ? arrays[at] : table;
  while (depth && !below(4)) array = make(OP_WRITE, 8, array, random_index(offset, mask, depth), random_term(depth - 1));
  return make(OP_READ, 8, array, random_index(offset, mask, depth), NULL);
}

static Node *random_term(int depth) {
  static const Op BINARY[] = {OP_ADD, OP_XOR, OP_MUL};
  uint32_t kind = below(depth ? 16 : 8);
  if (kind < 2) return number(8, below(4));
  if (kind < 11) return random_read(depth);
  Node *a = random_term(depth - 1), *b = random_term(depth - 1);
  if (kind < 14) return make(BINARY[kind - 11], 8, a, b, NULL);
  if (kind == 14) return make(OP_ITE, 8, random_formula(0), a, b);
  uint32_t low_bits = below(2) ? WIDEST : WIDEST - 8; /* The shim cannot evaluate the first kind. */
  Node *shifted = make(OP_CONCAT, low_bits + 8, a, number(low_bits, 3), NULL);
  return kept(node_make(OP_EXTRACT, 8, shifted, NULL, NULL, low_bits));
}

static Node *random_formula(int depth) {
  static const Op COMPARISONS[] = {OP_EQ, OP_ULT, OP_ULE};
  Node *a = random_term(depth), *b = below(2) ? random_term(0) : number(8, below(4));
  return make(COMPARISONS[below(3)], 1, a, b, NULL);
}

static void make_arrays(void) {
  static const uint32_t SIZES[] = {2, 2, 5, 63, 64, 65, 200, 4090, 5000};
  for (int at = 0; at < ARRAYS; at++) {
    arrays[at] = kept(node_array("input"));
    uint32_t size = arrays[at]->array->size = SIZES[below(COUNT(SIZES))];
    offsets[at] = (uint32_t[]){0, size - 2, below(size - 1)}[below(3)];
    if (offsets[at] % 256 == 255) offsets[at]--;
  }
  table = kept(node_array("table"));
  table->array->size = 4;
  for (int at = 0; at < 4; at++) *buffer_extend(&table->array->cells, 1) = (unsigned char)below(4);
}

/* Sets of inputs and slices must be just what their definitions say: more would only be slow, but less is wrong. */

typedef uint64_t Bits[INPUT_WORDS];

static void add_bit(Bits bits, unsigned bit) { bits[bit / 64] |= UINT64_C(1) << bit % 64; }

static void add_reads(Bits bits, const Node *node) {
  bool is_cell = node->op == OP_READ && node->args[0]->op == OP_ARRAY && node->args[1]->op == OP_CONST;
  const Node *array = is_cell ? node->args[0] : node;
  if (array == table) return;
  if (is_cell) add_bit(bits, input_bit(array, (uint32_t)node->args[1]->value));
  else if (node->op == OP_ARRAY)
    for (uint32_t at = 0; at < array->array->size; at++) add_bit(bits, input_bit(array, at));
  else
    for (int at = 0; at < 3 && node->args[at]; at++) add_reads(bits, node->args[at]);
}

static void add_inputs(Bits bits, const Inputs *inputs) {
  for (unsigned at = inputs->first; at < inputs->end; at++) bits[at] |= inputs->words[at - inputs->first];
}

static bool meets(const Bits bits, const Inputs *inputs) {
  uint64_t common = 0;
  for (unsigned at = inputs->first; at < inputs->end; at++) common |= bits[at] & inputs->words[at - inputs->first];
  return common;
}

static void check_inputs(Node *node) {
  Bits found = {0}, expected = {0};
  const Inputs *inputs = inputs_of(node);
  add_inputs(found, inputs);
  add_reads(expected, node);
  CHECK(!memcmp(found, expected, sizeof found));
  CHECK(inputs->first == inputs->end || (found[inputs->first] && found[inputs->end - 1]));
}

/* Cells that are a word of bits apart, whose sets look alike. */
static void check_far_cells(void) {
  Node *array = kept(node_array("long")), *terms[24];
  array->array->size = 256;
  for (uint32_t at = 0; at < COUNT(terms); at++) {
    terms[at] = at < 6 ? make(OP_READ, 8, array, number(32, 64 * below(4) + below(2)), NULL)
                       : make(OP_ADD, 8, terms[below(at)], terms[below(6)], NULL);
    check_inputs(terms[at]);
  }
}

static void check_slice(const Nodes *path, Node *goal) {
  Formula *formulas[LONGEST_PATH];
  Bits reached = {0};
  add_inputs(reached, inputs_of(goal));
  for (size_t at = 0; at < path->count; at++) formulas[at] = formula_of(path->items[at]);
  for (size_t round = 0; round < path->count; round++)
    for (size_t at = 0; at < path->count; at++)
      if (meets(reached, formulas[at]->inputs)) add_inputs(reached, formulas[at]->inputs);
  const Slice *slice = slice_of(formulas, path->count, inputs_of(goal));
  size_t taken = 0;
  uint64_t hash = 0, hash_of_parts = 0;
  for (size_t at = 0; at < path->count; at++) {
    if (!meets(reached, formulas[at]->inputs)) continue;
    CHECK(taken < slice->constraints.count && slice->constraints.items[taken++] == path->items[at]);
    hash += formulas[at]->hash;
    int homes = 0;
    for (size_t part = 0; part < slice->part_count; part++) homes += meets(slice->parts[part].inputs, formulas[at]->inputs);
    CHECK(homes == 1);
  }
  for (size_t part = 0; part < slice->part_count; part++) hash_of_parts += slice->parts[part].hash;
  CHECK(taken == slice->constraints.count && hash == slice->hash && hash == hash_of_parts);
}

/* The questions. */

static void begin(const Nodes *path) {
  questions++;
  has_failed = false;
  forgettings += decide_tidy(0);
  decide_path(path);
}

static void check_validity(const Nodes *path, Node *formula) {
  Validity validity;
  if (!decide_validity(formula, &validity)) CHECK(has_failed);
  else CHECK(validity == (!can_hold(path, negation(formula)) ? VALID : can_hold(path, formula) ? EITHER : INVALID));
  bool is_wide = formula->is_wide;
  for (size_t at = 0; at < path->count; at++) is_wide |= path->items[at]->is_wide;
  if (has_failed || is_wide) return;
  unsigned long before = requests; /* The same question is now answered from recall. */
  Validity again;
  CHECK(decide_validity(formula, &again) && again == validity && requests == before);
}

static void check_truth(const Nodes *path, Node *formula) {
  Finding finding = decide_can_fail(formula);
  CHECK(finding == (has_failed ? FAILED : can_hold(path, negation(formula)) ? POSSIBLE : IMPOSSIBLE));
}

static bool can_equal(const Nodes *path, Node *term, uint64_t value) {
  return value < 256 && can_hold(path, make(OP_EQ, 1, term, number(8, value), NULL));
}

static void check_value(const Nodes *path, Node *term) {
  Finding finding = decide_model(term);
  CHECK(finding == (has_failed ? FAILED : POSSIBLE));
  if (finding == FAILED || term->is_wide) return;
  uint64_t value = (uint64_t)value_of(term);
  CHECK(can_equal(path, term, value));
  is_searching = true;
  uint64_t least = decide_least(term, value);
  is_searching = false;
  CHECK(can_equal(path, term, least) && (!value || (least && least <= value)));
  Column fits;
  solve(path, number(1, true), fits);
  const unsigned char *values = column_of(term);
  for (unsigned model = 0; !has_failed && model < MODELS; model++)
    CHECK(!fits[model] || !values[model] || (least && least <= values[model]));
}

static void check_whole_model(const Nodes *path) {
  Finding finding = decide_model(NULL);
  CHECK(finding == (has_failed ? FAILED : POSSIBLE));
  unsigned model = 0;
  for (int cell = 0; cell < CELLS; cell++)
    model |= (unsigned)model_cell(arrays[cell / 2], offsets[cell / 2] + cell % 2u) << 2 * cell;
  for (size_t at = 0; finding == POSSIBLE && at < path->count; at++) CHECK(column_of(path->items[at])[model]);
}

/* As at a branch, or as with a value from a seed, which KLEE adds without asking. */
static void extend(Nodes *path, Node *formula) {
  nodes_add(path, formula = kept(node_retain(below(2) ? formula : negation(formula))));
  bool has_model = can_hold(path, formula);
  server_fails = false;
  if (seed % 2) {
    begin(path);
    CHECK(decide_path_has_no_model() == !has_model);
  }
  path->count -= !has_model;
}

static void explore(void) {
  static Nodes paths[PATHS];
  Node *formulas[FORMULAS]; /* They are few, so that they come again on other paths. */
  make_arrays();
  for (int at = 0; at < FORMULAS; at++) formulas[at] = random_formula((int)below(3));
  for (int at = 0; at < FORMULAS; at++) check_inputs(formulas[at]);
  check_far_cells();
  for (int at = 0; at < PATHS; at++) paths[at].count = 0;
  for (int step = 0; step < STEPS; step++) {
    Nodes *path = &paths[below(PATHS)], *other = &paths[below(PATHS)];
    Node *formula = formulas[below(FORMULAS)];
    uint32_t kind = below(12);
    server_fails = !below(10);
    begin(path);
    check_slice(path, formula);
    if (kind < 6) check_validity(path, formula);
    else if (kind < 9) check_truth(path, formula);
    else if (kind < 11) check_value(path, make(OP_MUL, 8, formula->args[0], number(8, below(2) ? 1 : 37), NULL));
    else check_whole_model(path);
    if (other != path && !below(4)) {
      other->count = 0;
      for (size_t at = below(4) ? 0 : below(3); at < path->count; at++) nodes_add(other, path->items[at]);
    }
    if (path->count < LONGEST_PATH) extend(path, formula);
  }
}

static void forget_program(void) {
  for (size_t bytes = MOST_BYTES; !decide_tidy(bytes);) bytes += MOST_BYTES;
  for (struct Slot *slot = columns.slots; slot < columns.slots + columns.slot_count; slot++)
    if (slot->generation == columns.generation) free((void *)slot->value);
  map_clear(&columns);
  nodes_release(&program);
}

int main(int count, char **words) {
  uint64_t first = strtoull(words[1], NULL, 10);
  for (seed = first; seed < first + strtoull(words[2], NULL, 10); seed++) {
    state = seed << 32;
    explore();
    forget_program();
  }
  printf("%lu %lu %lu\n", questions, requests, forgettings);
}

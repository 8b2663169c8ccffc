/* Z3's functions that build terms. */
#include "z3.h"

enum { Z3_BOOL_SORT = 1, Z3_BV_SORT = 4, Z3_ARRAY_SORT = 5 };
enum { Z3_NUMERAL_AST = 0, Z3_APP_AST = 1 };

/* Any other sort is its width plus one, since KLEE takes 0 for no sort. */
static const Sort BYTE_ARRAY_SORT = UINTPTR_MAX;

static Node *newest;
static uint64_t results; /* so far */

/* KLEE declares a constant array, at once builds `array[i] = value` for each i in turn, and asserts these in
   every query that reads it. They go into the array's node, which makes it a table as it is through STP. */
static struct {
  Node *array;
  uint64_t results; /* when it was declared or last grew */
} table;

static Node cell_fact = {.op = OP_TYPE, .references = 1};

Ast z3_result(Node *node) {
  if (newest) node_release(newest);
  results++;
  return newest = node;
}

bool z3_is_cell_fact(Ast formula) { return formula == &cell_fact; }

/* The program's own comparisons never come in this order: value, index, read, and nothing between. */
static bool is_next_cell(const Node *read, const Node *value) {
  return results == table.results + 3 && read == newest && read->op == OP_READ &&
         read->args[0] == table.array && read->args[1]->op == OP_CONST &&
         read->args[1]->value == table.array->array->cells.size && value->op == OP_CONST;
}

static Ast make(Op op, uint32_t width, Ast a, Ast b, Ast c) {
  return z3_result(node_make(op, width, a, b, c, 0));
}

Ast Z3_mk_eq(UNUSED_CONTEXT, Ast a, Ast b) {
  if (!is_next_cell(a, b)) return make(OP_EQ, BOOL, a, b, NULL);
  *buffer_extend(&table.array->array->cells, 1) = (unsigned char)b->value;
  z3_result(node_retain(&cell_fact));
  table.results = results;
  return newest;
}

static uint32_t width_of(Sort sort) { return (uint32_t)(sort - 1); }

Sort Z3_mk_bv_sort(UNUSED_CONTEXT, unsigned width) { return (Sort)width + 1; }

Sort Z3_mk_array_sort(UNUSED_CONTEXT, Sort index, Sort value) {
  if (width_of(index) != 32 || width_of(value) != 8)
    stop("KLEE declared an array of other things than bytes");
  return BYTE_ARRAY_SORT;
}

Sort Z3_get_sort(Context context, Ast a) {
  return a->op == OP_ARRAY || a->op == OP_WRITE ? BYTE_ARRAY_SORT : Z3_mk_bv_sort(context, a->width);
}

int Z3_get_sort_kind(UNUSED_CONTEXT, Sort sort) {
  return sort == BYTE_ARRAY_SORT ? Z3_ARRAY_SORT : width_of(sort) == BOOL ? Z3_BOOL_SORT : Z3_BV_SORT;
}

/* KLEE asks this of a formula when it shifts a single bit. */
unsigned Z3_get_bv_sort_size(UNUSED_CONTEXT, Sort sort) {
  return width_of(sort) == BOOL ? 1 : width_of(sort);
}

/* KLEE wants this only to count references, which sorts do not need. */
Ast Z3_sort_to_ast(UNUSED_CONTEXT, UNUSED(Sort sort)) { return NULL; }

void Z3_inc_ref(UNUSED_CONTEXT, Ast a) {
  if (a) node_retain(a);
}

void Z3_dec_ref(UNUSED_CONTEXT, Ast a) {
  if (a) node_release(a);
}

/* KLEE's text outlives the symbol's use: "timeout" is a literal, and an array is declared at once. */
Symbol Z3_mk_string_symbol(UNUSED_CONTEXT, const char *name) { return name; }

Ast Z3_mk_const(UNUSED_CONTEXT, Symbol name, Sort sort) {
  if (sort != BYTE_ARRAY_SORT) stop("KLEE declared something other than an array of bytes");
  table.array = z3_result(node_array(name));
  table.results = results;
  return newest;
}

Ast Z3_mk_true(UNUSED_CONTEXT) { return z3_result(node_constant(BOOL, 1)); }

Ast Z3_mk_false(UNUSED_CONTEXT) { return z3_result(node_constant(BOOL, 0)); }

Ast Z3_mk_unsigned_int64(UNUSED_CONTEXT, uint64_t value, Sort sort) {
  return z3_result(node_constant(width_of(sort), value));
}

Ast Z3_mk_unsigned_int(Context context, unsigned value, Sort sort) {
  return Z3_mk_unsigned_int64(context, value, sort);
}

Ast Z3_mk_int64(Context context, int64_t value, Sort sort) {
  if (value >= 0 || width_of(sort) <= 64) return Z3_mk_unsigned_int64(context, (uint64_t)value, sort);
  return Z3_mk_sign_ext(context, width_of(sort) - 64, z3_result(node_constant(64, (uint64_t)value)));
}

Ast Z3_mk_not(UNUSED_CONTEXT, Ast a) { return make(OP_NOT, a->width, a, NULL, NULL); }

Ast Z3_mk_bvnot(Context context, Ast a) { return Z3_mk_not(context, a); }

static Ast connective(Op op, unsigned count, const Ast *operands) {
  if (count != 2) stop("KLEE joined %u formulas at once, which the shim does not expect", count);
  return make(op, BOOL, operands[0], operands[1], NULL);
}

Ast Z3_mk_and(UNUSED_CONTEXT, unsigned count, const Ast *operands) {
  return connective(OP_AND, count, operands);
}

Ast Z3_mk_or(UNUSED_CONTEXT, unsigned count, const Ast *operands) {
  return connective(OP_OR, count, operands);
}

#define BINARY(name, op, width) \
  Ast name(UNUSED_CONTEXT, Ast a, Ast b) { return make(op, width, a, b, NULL); }

BINARY(Z3_mk_iff, OP_EQ, BOOL)
BINARY(Z3_mk_bvult, OP_ULT, BOOL)
BINARY(Z3_mk_bvule, OP_ULE, BOOL)
BINARY(Z3_mk_bvslt, OP_SLT, BOOL)
BINARY(Z3_mk_bvsle, OP_SLE, BOOL)
BINARY(Z3_mk_bvand, OP_AND, a->width)
BINARY(Z3_mk_bvor, OP_OR, a->width)
BINARY(Z3_mk_bvxor, OP_XOR, a->width)
BINARY(Z3_mk_bvadd, OP_ADD, a->width)
BINARY(Z3_mk_bvsub, OP_SUB, a->width)
BINARY(Z3_mk_bvmul, OP_MUL, a->width)
BINARY(Z3_mk_bvudiv, OP_UDIV, a->width)
BINARY(Z3_mk_bvurem, OP_UREM, a->width)
BINARY(Z3_mk_bvsdiv, OP_SDIV, a->width)
BINARY(Z3_mk_bvsrem, OP_SREM, a->width)
BINARY(Z3_mk_concat, OP_CONCAT, (a->width ? a->width : 1) + (b->width ? b->width : 1))
BINARY(Z3_mk_select, OP_READ, 8)

Ast Z3_mk_store(UNUSED_CONTEXT, Ast array, Ast index, Ast value) {
  return make(OP_WRITE, 8, array, index, value);
}

Ast Z3_mk_ite(UNUSED_CONTEXT, Ast condition, Ast then, Ast otherwise) {
  return make(OP_ITE, then->width, condition, then, otherwise);
}

Ast Z3_mk_extract(UNUSED_CONTEXT, unsigned high, unsigned low, Ast a) {
  return z3_result(node_make(OP_EXTRACT, high - low + 1, a, NULL, NULL, low));
}

Ast Z3_mk_sign_ext(UNUSED_CONTEXT, unsigned more, Ast a) {
  return more ? make(OP_SEXT, a->width + more, a, NULL, NULL) : z3_result(node_retain(a));
}

int Z3_get_ast_kind(UNUSED_CONTEXT, Ast a) {
  return a->op == OP_CONST && a->width != BOOL ? Z3_NUMERAL_AST : Z3_APP_AST;
}

int Z3_get_numeral_int(UNUSED_CONTEXT, Ast a, int *value) {
  *value = (int)a->value;
  return a->op == OP_CONST && a->value <= INT32_MAX;
}

int Z3_get_numeral_uint(UNUSED_CONTEXT, Ast a, unsigned *value) {
  *value = (unsigned)a->value;
  return a->op == OP_CONST && a->value <= UINT32_MAX;
}

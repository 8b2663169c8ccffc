/* A value is a byte for each bit, lowest first, so that no width needs code of its own. */
#include "evaluate.h"

#include <stdlib.h>
#include <string.h>

#include "../model.h"

typedef unsigned char Bit;

static Nodes evaluated;
static Buffer values; /* A node's label is one more than the place of its value here. */

static uint32_t size_of(const Node *node) { return node->width == BOOL ? 1 : node->width; }
static Bit *bits_of(const Node *node) { return values.data + node->label - 1; }
static bool is_evaluated(const Node *node) { return node->label; }

static uint64_t number_of(const Node *node) {
  uint64_t number = 0;
  for (uint32_t at = size_of(node); at--;) number = (number << 1) | bits_of(node)[at];
  return number;
}

static void set(Bit *out, uint64_t number, uint32_t size) {
  for (uint32_t at = 0; at < size; at++, number >>= 1) out[at] = number & 1;
}

static void add(Bit *sum, const Bit *operand, bool subtract, uint32_t size) {
  for (uint32_t at = 0, carry = subtract; at < size; at++, carry >>= 1) {
    carry += (uint32_t)(sum[at] + (operand[at] ^ subtract));
    sum[at] = carry & 1;
  }
}

static void negate(Bit *bits, uint32_t size) {
  const Bit *lowest_one = memchr(bits, 1, size);
  for (size_t at = lowest_one ? (size_t)(lowest_one - bits) + 1 : size; at < size; at++) bits[at] ^= 1;
}

static bool is_less(const Bit *a, const Bit *b, bool is_signed, uint32_t size) {
  for (uint32_t at = size; at--;)
    if (a[at] != b[at]) return is_signed && at == size - 1 ? a[at] : b[at];
  return false;
}

/* Long division of the magnitudes. A divisor of 0 needs no case of its own to give what SMT-LIB says. */
static void divide(Op op, Bit *out, const Bit *a, const Bit *b, uint32_t size) {
  bool is_signed = op == OP_SDIV || op == OP_SREM, wants_rest = op == OP_UREM || op == OP_SREM;
  bool a_is_negative = is_signed && a[size - 1], b_is_negative = is_signed && b[size - 1];
  Bit *rest = allocate(2 * (size_t)size), *divisor = memcpy(allocate(size + 1), b, size);
  memcpy(rest, a, size);
  if (a_is_negative) negate(rest, size);
  if (b_is_negative) negate(divisor, size);
  for (uint32_t at = size; at--;) {
    out[at] = !is_less(rest + at, divisor, false, size + 1);
    if (out[at]) add(rest + at, divisor, true, size + 1);
  }
  if (wants_rest) memcpy(out, rest, size);
  if (wants_rest ? a_is_negative : a_is_negative != b_is_negative) negate(out, size);
  free(rest);
  free(divisor);
}

static uint64_t load(Node *array, uint64_t index) {
  for (; array->op == OP_WRITE; array = array->args[0])
    if (number_of(array->args[1]) == index) return number_of(array->args[2]);
  Node *place = node_constant(32, index);
  Node *cell = model_value(&(Node){.op = OP_READ, .args = {array, place}});
  uint64_t byte = cell->value;
  node_release(cell);
  node_release(place);
  return byte;
}

static void compute(const Node *node, Bit *out, uint32_t size) {
  Node *const *args = node->args;
  const Bit *a = args[0] ? bits_of(args[0]) : NULL, *b = args[1] ? bits_of(args[1]) : NULL;
  uint32_t a_size = args[0] ? size_of(args[0]) : 0;
  switch (node->op) {
    case OP_CONST: set(out, node->value, size); break;
    case OP_READ: set(out, load(args[0], number_of(args[1])), size); break;
    case OP_EXTRACT: memcpy(out, a + node->value, size); break;
    case OP_SEXT: memcpy(memset(out, a[a_size - 1], size), a, a_size); break;
    case OP_CONCAT:
      memcpy(out, b, size - a_size);
      memcpy(out + size - a_size, a, a_size);
      break;
    case OP_ITE: memcpy(out, *a ? b : bits_of(args[2]), size); break;
    case OP_NOT:
      for (uint32_t at = 0; at < size; at++) out[at] = !a[at];
      break;
    case OP_AND:
      for (uint32_t at = 0; at < size; at++) out[at] = a[at] & b[at];
      break;
    case OP_OR:
      for (uint32_t at = 0; at < size; at++) out[at] = a[at] | b[at];
      break;
    case OP_XOR:
      for (uint32_t at = 0; at < size; at++) out[at] = a[at] ^ b[at];
      break;
    case OP_ADD:
    case OP_SUB: add(memcpy(out, a, size), b, node->op == OP_SUB, size); break;
    case OP_MUL:
      memset(out, 0, size);
      for (uint32_t at = 0; at < size; at++)
        if (a[at]) add(out + at, b, false, size - at);
      break;
    case OP_UDIV:
    case OP_UREM:
    case OP_SDIV:
    case OP_SREM: divide(node->op, out, a, b, size); break;
    case OP_EQ: *out = !memcmp(a, b, a_size); break;
    case OP_ULT:
    case OP_SLT: *out = is_less(a, b, node->op == OP_SLT, a_size); break;
    case OP_ULE:
    case OP_SLE: *out = !is_less(b, a, node->op == OP_SLE, a_size); break;
    case OP_ARRAY:
    case OP_WRITE:
    case OP_TYPE: break;
  }
}

static void visit(Node *node) {
  if (values.size >= UINT32_MAX) stop("KLEE asked for the values of terms of over 2^32 bits in all");
  node->label = (uint32_t)values.size + 1;
  nodes_add(&evaluated, node_retain(node));
  compute(node, buffer_extend(&values, size_of(node)), size_of(node));
}

Node *evaluate(Node *term) {
  bool is_cell = term->op == OP_READ && term->args[0]->op == OP_ARRAY && term->args[1]->op == OP_CONST;
  if (is_cell) return model_value(term); /* An input may have millions, which are not worth keeping. */
  if (term->width > 64) stop("KLEE asked for a value of over 64 bits, which the shim does not expect");
  node_walk(term, is_evaluated, visit);
  return node_constant(term->width, number_of(term));
}

void evaluate_forget(void) {
  for (size_t at = 0; at < evaluated.count; at++) evaluated.items[at]->label = 0;
  nodes_release(&evaluated);
  values.size = 0;
}

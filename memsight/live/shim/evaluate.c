#include "evaluate.h"

#include <assert.h>

#include "model.h"

typedef Value Word;
typedef __int128 SignedWord;
#define OP(name) OP_##name
#include "../../engine/operators.h"

static uint32_t bits_of(const Node *node) { return node->width == BOOL ? 1 : node->width; }

static Value load(const Node *array, Value index) {
  for (; array->op == OP_WRITE; array = array->args[0])
    if (array->args[1]->result == index) return array->args[2]->result;
  return model_cell(array, (uint32_t)index);
}

static Value compute(const Node *node) {
  Node *const *args = node->args;
  Value a = args[0]->result, b = args[1] ? args[1]->result : 0, c = args[2] ? args[2]->result : 0;
  uint32_t inner = bits_of(args[0]);
  switch (node->op) {
    case OP_WRITE: return 0; /* An array has no value: `load` goes through its writes. */
    case OP_READ: return load(args[0], b);
    case OP_ULE: return a <= b;
    case OP_SLE: return as_signed(a, inner) <= as_signed(b, inner);
    default: return operate(node->op, bits_of(node), inner, node->value, a, b, c);
  }
}

static bool is_evaluated(const Node *node) { return node->is_ground || node->evaluated_at == model_version; }

static void visit(Node *node) {
  node->result = compute(node);
  node->evaluated_at = model_version;
}

Value value_of(Node *node) {
  assert(!node->is_wide);
  node_walk(node, is_evaluated, visit);
  return node->result;
}

#include "evaluate.h"

#include "model.h"

typedef __int128 Signed;

static uint32_t bits_of(const Node *node) { return node->width == BOOL ? 1 : node->width; }
static Value mask_of(uint32_t bits) { return bits >= WIDEST ? ~(Value)0 : ((Value)1 << bits) - 1; }

static Signed signed_value(const Node *node) {
  Value sign = (Value)1 << (bits_of(node) - 1);
  return (Signed)((node->result ^ sign) - sign);
}

static Value signed_division(const Node *node) {
  bool a_is_negative = signed_value(node->args[0]) < 0, b_is_negative = signed_value(node->args[1]) < 0;
  Value a = (Value)signed_value(node->args[0]), b = (Value)signed_value(node->args[1]);
  a = a_is_negative ? -a : a;
  b = b_is_negative ? -b : b;
  Value result = node->op == OP_SREM ? (b ? a % b : a) : b ? a / b : ~(Value)0;
  return (node->op == OP_SREM ? a_is_negative : a_is_negative != b_is_negative) ? -result : result;
}

static Value load(const Node *array, Value index) {
  for (; array->op == OP_WRITE; array = array->args[0])
    if (array->args[1]->result == index) return array->args[2]->result;
  return model_cell(array, (uint32_t)index);
}

/* Its bits beyond the node's width may be anything. */
static Value compute(const Node *node) {
  Node *const *args = node->args;
  Value a = args[0] ? args[0]->result : 0, b = args[1] ? args[1]->result : 0;
  switch (node->op) {
    case OP_NOT: return ~a;
    case OP_EXTRACT: return a >> node->value;
    case OP_ZEXT: return a;
    case OP_SEXT: return (Value)signed_value(args[0]);
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_MUL: return a * b;
    case OP_UDIV: return b ? a / b : ~(Value)0;
    case OP_UREM: return b ? a % b : a;
    case OP_SDIV:
    case OP_SREM: return signed_division(node);
    case OP_SHL: return b < bits_of(node) ? a << b : 0;
    case OP_LSHR: return b < bits_of(node) ? a >> b : 0;
    case OP_ASHR: return (Value)(signed_value(args[0]) >> (b < bits_of(node) ? b : bits_of(node) - 1));
    case OP_CONCAT: return a << bits_of(args[1]) | b;
    case OP_EQ: return a == b;
    case OP_ULT: return a < b;
    case OP_ULE: return a <= b;
    case OP_SLT: return signed_value(args[0]) < signed_value(args[1]);
    case OP_SLE: return signed_value(args[0]) <= signed_value(args[1]);
    case OP_ITE: return a ? b : args[2]->result;
    case OP_READ: return load(args[0], b);
    default: return 0;
  }
}

static bool is_evaluated(const Node *node) { return node->is_ground || node->evaluated_at == model_version; }

static void visit(Node *node) {
  node->result = compute(node) & mask_of(bits_of(node));
  node->evaluated_at = model_version;
}

Value evaluate(Node *node) {
  node_walk(node, is_evaluated, visit);
  return node->result;
}

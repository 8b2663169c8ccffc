#include "held.h"

static Nodes held;

Node *hold(Node *node) {
  if (node->is_held) return node_release(node), node;
  node->is_held = true;
  nodes_add(&held, node);
  return node;
}

Node *held_node(Op op, uint32_t width, Node *a, Node *b, Node *c) { return hold(node_make(op, width, a, b, c, 0)); }

Node *held_constant(uint32_t width, uint64_t value) { return hold(node_constant(width, value)); }

Node *negation(Node *formula) {
  if (formula->op == OP_CONST) return held_constant(1, !formula->value);
  return formula->op == OP_NOT ? formula->args[0] : held_node(OP_NOT, 1, formula, NULL, NULL);
}

size_t held_bytes(void) { return sizeof(Node) * held.count; }

void held_forget(void) {
  for (Node **node = held.items; node < held.items + held.count; node++) {
    (*node)->is_held = false;
    (*node)->expr = NULL;
    (*node)->folded = NULL;
    (*node)->kernel_term = 0;
  }
  nodes_release(&held);
}

/* From KLEE's expressions to held nodes. We remember the shared ones, and keep them alive so that no address is reused.
   Two expressions get one node if and only if KLEE would call them equal, and the node's `expr` is one of them. */
#pragma once
#include "klee.h"

/* These return NULL from the first time that an object has not been laid out as we expect. */
Node *translate(KleeExpr *expr);
const Nodes *translate_path(const KleeConstraints *constraints);
bool translate_is_in_doubt(void);

const Nodes *translated_path(void); /* the last one */
Node *translate_truth(bool value);

/* What KLEE would make of the node's expression with those operands. After a doubt, it is the node itself. */
Node *translate_rebuilt(Node *node, Node *const *args);

static inline bool is_klee_constant(const Node *node) { return node->expr && is_constant_expr(node->expr); }

/* KLEE's usual way to negate: `Eq false x`. */
static inline bool is_comparison_with_false(const Node *node) {
  return node->op == OP_NOT && node->width == 1 && !node->value;
}

const Node *known_array(const KleeArray *array); /* NULL if nothing has read it */

size_t translate_bytes(void); /* about what it keeps alive, apart from the nodes */
void translate_forget(void);

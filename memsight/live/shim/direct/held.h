/* Nodes that need no counting of references: they all live until `held_forget`. */
#pragma once
#include "../node.h"

Node *hold(Node *node); /* It takes over the caller's reference. */
Node *held_node(Op op, uint32_t width, Node *a, Node *b, Node *c);
Node *held_constant(uint32_t width, uint64_t value);
Node *negation(Node *formula);

size_t held_bytes(void);
void held_forget(void);

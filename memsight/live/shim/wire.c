#include "wire.h"

#include <string.h>

enum { HEADER_WORDS = 5, NODE_SIZE = 16, BUDGET = 1 << 21 /* bytes of nodes and tables */ };

static Nodes sent; /* We keep references to them, since KLEE deletes its handles after each query and builds them again. */
static Buffer message, strings;
static size_t total_size, largest_request;

static bool is_sent(const Node *node) { return node->number; }

static void send_node(Node *node) {
  uint32_t operands[3] = {0};
  for (int at = 0; at < 3 && node->args[at]; at++) operands[at] = node->args[at]->number - 1;
  if (node->op == OP_CONST) {
    operands[0] = (uint32_t)node->value;
    operands[1] = (uint32_t)(node->value >> 32);
  } else if (node->op == OP_EXTRACT) {
    operands[1] = (uint32_t)node->value;
  } else if (node->op == OP_ARRAY) {
    operands[0] = (uint32_t)strlen(node->array->name);
    operands[1] = (uint32_t)node->array->cells.size;
    buffer_add(&strings, node->array->name, operands[0]);
    buffer_add(&strings, node->array->cells.data, operands[1]);
  }
  buffer_add_word(&message, ((node->width == BOOL ? 1 : node->width) << 8) | node->op);
  for (int at = 0; at < 3; at++) buffer_add_word(&message, operands[at]);
  nodes_add(&sent, node_retain(node));
  node->number = (uint32_t)sent.count;
}

static Node *root(Query query, size_t at) {
  return at < query.constraints->count ? query.constraints->items[at] : query.goal;
}

const Buffer *wire_request(Query query) {
  size_t known = sent.count, roots = query.constraints->count + 1;
  message.size = strings.size = 0;
  buffer_extend(&message, 4 * HEADER_WORDS);
  for (size_t at = 0; at < roots; at++) node_walk(root(query, at), is_sent, send_node);
  for (size_t at = 0; at < roots; at++) buffer_add_word(&message, root(query, at)->number - 1);
  buffer_add(&message, strings.data, strings.size);
  size_t header[HEADER_WORDS] = {message.size - 4, REQUEST_SOLVE, known, sent.count - known, roots};
  for (size_t at = 0; at < HEADER_WORDS; at++) put_word(message.data + 4 * at, (uint32_t)header[at]);

  size_t added = (sent.count - known) * NODE_SIZE + strings.size;
  total_size += added;
  if (added > largest_request) largest_request = added;
  return &message;
}

void wire_set_kind(RequestKind kind) { put_word(message.data + 4, kind); }

size_t wire_sent(void) { return sent.count; }

const Node *wire_node(uint32_t number) { return number < sent.count ? sent.items[number] : NULL; }

void wire_forget(void) {
  while (sent.count) {
    Node *node = sent.items[--sent.count];
    node->number = 0;
    node_release(node);
  }
  total_size = largest_request = 0;
}

void wire_tidy(void) {
  /* The slack keeps a query that is itself past the budget from being sent whole each time. */
  if (total_size > BUDGET + 2 * largest_request) wire_forget();
}

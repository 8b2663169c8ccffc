#include "wire.h"

#include <string.h>

#include "model.h"

enum { HEADER_WORDS = 5, NODE_SIZE = 16, BUDGET = 1 << 21 /* bytes of nodes and tables */ };

static Nodes sent; /* We keep references to them, since KLEE deletes its handles after each query and builds them again. */
static Buffer message, strings;
static size_t known[READERS]; /* how many of those each has had */
static size_t total_size, largest_request;

static bool is_sent(const Node *node) { return node->number; }

static void number_node(Node *node) {
  nodes_add(&sent, node_retain(node));
  node->number = (uint32_t)sent.count;
  total_size += NODE_SIZE + (node->array ? node->array->cells.size : 0);
}

static void write_node(const Node *node) {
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
}

static Node *root(Query query, size_t at) {
  return at < query.constraints->count ? query.constraints->items[at] : query.goal;
}

static void write_start(void) {
  buffer_add_word(&message, 0);
  buffer_add_word(&message, REQUEST_START);
  size_t count;
  for (const Cell *cell = model_cells(&count); count--; cell++) {
    if (!is_sent(cell->array)) continue;
    buffer_add_word(&message, cell->array->number - 1);
    buffer_add_word(&message, cell->index);
    buffer_add(&message, &cell->value, 1);
  }
  put_word(message.data, (uint32_t)message.size - 4);
}

const Buffer *wire_request(Query query, RequestKind kind, Reader reader) {
  size_t roots = query.constraints->count + 1, size_before = total_size;
  for (size_t at = 0; at < roots; at++) node_walk(root(query, at), is_sent, number_node);
  if (total_size - size_before > largest_request) largest_request = total_size - size_before;

  message.size = strings.size = 0;
  if (query.has_start && reader == TO_SERVER) write_start();
  size_t start = message.size;
  buffer_extend(&message, 4 * HEADER_WORDS);
  for (size_t at = known[reader]; at < sent.count; at++) write_node(sent.items[at]);
  for (size_t at = 0; at < roots; at++) buffer_add_word(&message, root(query, at)->number - 1);
  buffer_add(&message, strings.data, strings.size);
  size_t header[HEADER_WORDS] = {message.size - start - 4, kind, known[reader], sent.count - known[reader], roots};
  for (size_t at = 0; at < HEADER_WORDS; at++) put_word(message.data + start + 4 * at, (uint32_t)header[at]);
  known[reader] = sent.count;
  return &message;
}

size_t wire_sent(void) { return sent.count; }

const Node *wire_node(uint32_t number) { return number < sent.count ? sent.items[number] : NULL; }

void wire_forget(void) {
  while (sent.count) {
    Node *node = sent.items[--sent.count];
    node->number = 0;
    node_release(node);
  }
  total_size = largest_request = known[TO_SERVER] = known[TO_SPOOL] = 0;
}

void wire_tidy(void) {
  /* The slack keeps a query that is itself past the budget from being sent whole each time. */
  if (total_size > BUDGET + 2 * largest_request) wire_forget();
}

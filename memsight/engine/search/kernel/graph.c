#include "graph.h"

#include <stdlib.h>
#include <string.h>

bool reserve_bytes(void *items, size_t *capacity, size_t count, size_t size) {
  void *memory;
  memcpy(&memory, items, sizeof memory);
  memory = realloc(memory, (count + count / 2) * size);
  if (!memory) return false;
  memcpy(items, &memory, sizeof memory);
  *capacity = count + count / 2;
  return true;
}

/* The value of an operand of a function of one byte, when that byte is `byte`. */
static Word operand(const Graph *graph, int number, Word byte) {
  if (number == NONE) return 0;
  const Node *node = &graph->nodes[number];
  return node->op == MAP ? node->map[byte] : node->op == CONST ? node->payload : byte;
}

static void tabulate(const Graph *graph, Node *node, int leaf) {
  Word *map = malloc(BYTE_VALUES * sizeof *map), values = (Word)1 << graph->nodes[leaf].width;
  if (!map) {
    node->op = OTHER;
    return;
  }
  unsigned inner = graph->nodes[node->args[0]].width;
  for (Word byte = 0; byte < values; byte++) {
    Word a = operand(graph, node->args[0], byte), b = operand(graph, node->args[1], byte);
    map[byte] = apply(node->op, node, inner, a, b, operand(graph, node->args[2], byte));
  }
  node->op = MAP;
  node->map = map;
  node->args[0] = leaf;
  node->args[1] = node->args[2] = NONE;
}

int graph_add(Graph *graph, Node node, int leaf) {
  for (int at = 0; at < 3 && node.args[at] != NONE; at++)
    if (graph->nodes[node.args[at]].op == OTHER) node.op = OTHER;
  if (!RESERVE(graph->nodes, graph->capacity, graph->count + 1)) return NONE;
  if (leaf != NONE && node.op != OTHER) tabulate(graph, &node, leaf);
  graph->nodes[graph->count] = node;
  return (int)graph->count++;
}

void graph_free(Graph *graph) {
  for (size_t at = 0; at < graph->count; at++) free(graph->nodes[at].map);
  free(graph->nodes);
}

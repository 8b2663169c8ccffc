#include "node.h"

#include <stdlib.h>
#include <string.h>

static Node **buckets;
static size_t bucket_count, interned;
static uint64_t nodes_made;

static Node **bucket_of(const Node *node) {
  uint64_t hash = ((uint64_t)node->width << 8) | node->op;
  uint64_t parts[] = {node->value, (uintptr_t)node->args[0], (uintptr_t)node->args[1],
                      (uintptr_t)node->args[2]};
  for (int at = 0; at < 4; at++) hash = mix(hash * 31 + parts[at]);
  return &buckets[hash & (bucket_count - 1)];
}

static void file(Node *node) {
  Node **bucket = bucket_of(node);
  node->next = *bucket;
  *bucket = node;
}

static void unfile(Node *node) {
  Node **link = bucket_of(node);
  while (*link != node) link = &(*link)->next;
  *link = node->next;
  interned--;
}

static void grow(void) {
  Node **old = buckets;
  size_t old_count = bucket_count;
  bucket_count = old_count ? 2 * old_count : 1024;
  buckets = allocate(bucket_count * sizeof *buckets);
  for (size_t at = 0; at < old_count; at++)
    for (Node *node = old[at], *next; node; node = next) {
      next = node->next;
      file(node);
    }
  free(old);
}

static bool same(const Node *a, const Node *b) {
  return a->op == b->op && a->width == b->width && a->value == b->value &&
         !memcmp(a->args, b->args, sizeof a->args);
}

/* Its one reference is the caller's, so no node has it as an operand. */
static bool is_unused(const Node *operand) { return operand && operand->references == 1; }

Node *node_make(Op op, uint32_t width, Node *a, Node *b, Node *c, uint64_t value) {
  Node wanted = {.args = {a, b, c}, .value = value, .width = width, .op = op};
  if (interned >= bucket_count) grow();
  bool is_new = is_unused(a) || is_unused(b) || is_unused(c); /* That saves a search through cold memory. */
  for (Node *node = is_new ? NULL : *bucket_of(&wanted); node; node = node->next)
    if (same(node, &wanted)) return node_retain(node);
  Node *node = resize(NULL, sizeof *node);
  *node = wanted;
  node->age = ++nodes_made;
  node->read_bits = op == OP_READ ? UINT64_C(1) << mix(node->age) % 64 : 0;
  node->result = value;
  node->is_wide = width > WIDEST;
  node->is_ground = op == OP_CONST || op == OP_WRITE;
  for (int at = 0; at < 3 && node->args[at]; at++) {
    node->is_wide |= node_retain(node->args[at])->is_wide;
    node->is_ground &= node->args[at]->is_ground;
    if (node->args[at]->depth >= node->depth) node->depth = node->args[at]->depth + 1;
    if (op != OP_WRITE) node->read_bits |= node->args[at]->read_bits;
  }
  file(node);
  interned++;
  return node_retain(node);
}

Node *node_constant(uint32_t width, uint64_t value) {
  if (width != BOOL && width < 64) value &= (UINT64_C(1) << width) - 1;
  return node_make(OP_CONST, width, NULL, NULL, NULL, value);
}

Node *node_array(const char *name) {
  Node *node = allocate(sizeof *node);
  *node = (Node){.array = allocate(sizeof(Array)), .age = ++nodes_made, .width = 8, .op = OP_ARRAY, .is_ground = true};
  node->array->name = strcpy(allocate(strlen(name) + 1), name);
  return node_retain(node);
}

Node *node_retain(Node *node) {
  node->references++;
  return node;
}

/* Puts a node that has lost its last reference on the list `dead`. */
static Node *drop(Node *node, Node *dead) {
  if (--node->references) return dead;
  if (node->op != OP_ARRAY) unfile(node);
  node->next = dead;
  return node;
}

void node_release(Node *node) {
  for (Node *dead = drop(node, NULL); dead; free(node)) {
    node = dead;
    dead = node->next;
    for (int at = 0; at < 3 && node->args[at]; at++) dead = drop(node->args[at], dead);
    if (node->array) {
      free(node->array->name);
      buffer_free(&node->array->cells);
      free(node->array);
    }
  }
}

void node_absorb_base(Node *write) {
  Node *base = write->args[0], *index = write->args[1], *value = write->args[2];
  if (base->op != OP_ARRAY || base->references != 1 || index->op != OP_CONST || value->op != OP_CONST ||
      index->value != base->array->cells.size)
    return;
  unfile(write);
  *write = (Node){.array = base->array, .references = write->references, .width = 8, .op = OP_ARRAY, .is_ground = true};
  *buffer_extend(&write->array->cells, 1) = (unsigned char)value->value;
  free(base);
  node_release(index);
  node_release(value);
}

void nodes_add(Nodes *nodes, Node *node) {
  if (nodes->count == nodes->capacity) {
    nodes->capacity = 2 * nodes->capacity + 16;
    nodes->items = resize(nodes->items, nodes->capacity * sizeof *nodes->items);
  }
  nodes->items[nodes->count++] = node;
}

void nodes_release(Nodes *nodes) {
  while (nodes->count) node_release(nodes->items[--nodes->count]);
}

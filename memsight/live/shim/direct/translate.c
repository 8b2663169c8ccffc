#include "translate.h"

#include "../map.h"
#include "flush.h"
#include "held.h"
#include "layout.h"

enum { BYTES_PER_OBJECT = 200 }; /* with its constants and its entry in `translations` */

static Map translations;
static Buffer pinned; /* KLEE's expressions. What lies below one lives as long as it does. */
static Buffer path_exprs; /* the last path, */
static Nodes path;        /* and its translation */
static Node *truths[2];
static size_t table_bytes;
static bool is_in_doubt;

static Node *doubt(void) {
  if (!is_in_doubt) warning("KLEE's objects are not laid out as in KLEE 3.2, so its own chain of solvers goes on");
  is_in_doubt = true;
  return NULL;
}

static Node *translation_of(const void *object) { return (Node *)map_get(&translations, (uintptr_t)object, 0); }
const Node *known_array(const KleeArray *array) { return translation_of(array); }

static Node *keep(const void *object, Node *node) {
  *map_at(&translations, (uintptr_t)object, 0) = (uintptr_t)node;
  return node;
}

static Node *translate_array(const KleeArray *array) {
  Node *node = translation_of(array);
  if (node) return node;
  if (!is_sound_array(array)) return doubt();
  size_t count = (size_t)(array->constants.end - array->constants.begin);
  node = hold(node_array(array->name));
  node->array->size = array->size;
  unsigned char *cells = buffer_extend(&node->array->cells, count);
  for (size_t at = 0; at < count; at++) cells[at] = (unsigned char)array->constants.begin[at]->constant.value;
  table_bytes += count;
  return keep(array, node);
}

static Node *translate_constant(const KleeExpr *expr) {
  uint32_t width = expr->constant.width;
  if (width <= 64) return held_constant(width, expr->constant.value);
  Node *node = held_constant(64, expr->constant.words[0]);
  for (uint32_t done = 64; done < width; done += 64) {
    Node *high = held_constant(width - done < 64 ? width - done : 64, expr->constant.words[done / 64]);
    node = held_node(OP_CONCAT, done + high->width, high, node, NULL);
  }
  return node;
}

/* It means the same as the plain node with those operands, but is another node. */
static Node *marked(Op op, uint32_t width, Node *a, Node *b, Node *c) { return hold(node_make(op, width, a, b, c, 1)); }

static Node *build(const KleeExpr *expr, Op op, Node *a, Node *b, Node *c) {
  uint32_t width = width_of(expr);
  if (op == OP_TYPE) return held_node(OP_EXTRACT, width, a, NULL, NULL); /* KLEE itself never extracts all bits. */
  if (op == OP_EXTRACT) return hold(node_make(op, width, a, NULL, NULL, expr->extract.offset));
  if (op == OP_NOT) return marked(op, width, a, NULL, NULL);
  if (op == OP_EQ && a->width == 1 && a->op == OP_CONST && !a->value) return held_node(OP_NOT, 1, b, NULL, NULL);
  if (op != OP_ASHR || (b->op == OP_CONST && b->value < width)) return held_node(op, width, a, b, c);
  /* In KLEE, a shift past the width gives 0 whatever the sign. */
  Node *is_within = marked(OP_ULT, 1, b, held_constant(width, width), NULL);
  return marked(OP_ITE, width, is_within, marked(op, width, a, b, NULL), held_constant(width, 0));
}

static void pin(KleeExpr *expr) {
  retain(expr);
  buffer_add(&pinned, &expr, sizeof expr);
}

static Node *stand_for(const KleeExpr *expr, Node *node) {
  if (node->expr) return node;
  node->expr = (KleeExpr *)expr;
  if (is_constant_expr(expr)) pin(node->expr); /* It may lie below nothing that is pinned. */
  return node;
}

/* An expression or, with its array, a list of writes. */
typedef struct {
  const void *object;
  const KleeArray *array;
} Item;

static Buffer waiting;

/* NULL if it has yet to be translated, which is then next. */
static Node *need(const void *object, const KleeArray *array) {
  /* Constants are most of KLEE's objects, and are quicker to read again than to look up. */
  if (!array && is_constant_expr(object)) return stand_for(object, translate_constant(object));
  Node *node = array && !object ? translate_array(array) : translation_of(object);
  if (!node && object) buffer_add(&waiting, &(Item){object, array}, sizeof(Item));
  return node;
}

/* Its indices all differ, so the order of its writes does not matter. */
static Node *try_flush(const KleeUpdate *newest, const KleeArray *array) {
  Node *root = translate_array(array);
  bool is_ready = root;
  for (const KleeUpdate *write = newest; write; write = write->next)
    if (!is_constant_expr(write->value) && !need(write->value, NULL)) is_ready = false;
  Node *node = is_ready ? flushed_array(newest, array, root) : NULL;
  for (const KleeUpdate *write = newest; node && write; write = write->next)
    if (!is_constant_expr(write->value)) node = held_node(OP_WRITE, 8, node, need(write->index, NULL), need(write->value, NULL));
  return node;
}

static Node *try_update(const KleeUpdate *update, const KleeArray *array) {
  if (!is_sound_update(update)) return doubt();
  if (is_flush(update, array)) return try_flush(update, array);
  Node *older = need(update->next, array);
  if (!older) return NULL;
  Node *index = need(update->index, NULL), *value = need(update->value, NULL);
  return index && value ? held_node(OP_WRITE, 8, older, index, value) : NULL;
}

static Node *try_expr(const KleeExpr *expr) {
  const Class *class = class_of(expr);
  if (!class) return doubt();
  Node *args[3] = {NULL};
  unsigned count = 0;
  if (class->op == OP_READ) args[count++] = need(expr->read.head, expr->read.root);
  for (unsigned at = 0; at < class->arity; at++) args[count++] = need(kids_of(expr, class->op)[at], NULL);
  while (count)
    if (!args[--count]) return NULL;
  return stand_for(expr, build(expr, class->op, args[0], args[1], args[2]));
}

Node *translate(KleeExpr *expr) {
  Node *node = is_in_doubt ? NULL : need(expr, NULL);
  if (node || is_in_doubt) return node;
  pin(expr);
  while (waiting.size && !is_in_doubt) {
    size_t size = waiting.size;
    Item item = ((Item *)waiting.data)[size / sizeof item - 1];
    node = translation_of(item.object);
    if (!node) node = item.array ? try_update(item.object, item.array) : try_expr(item.object);
    if (node) keep(item.object, node), waiting.size -= sizeof item;
  }
  return is_in_doubt ? NULL : node;
}

const Nodes *translate_path(const KleeConstraints *constraints) {
  static bool has_started;
  if (!has_started && !layout_start()) doubt();
  has_started = true;
  if (is_in_doubt || !is_sound_path(constraints)) return doubt(), NULL;
  path.count = common_prefix(path_exprs.data, path.count, constraints->begin, count_of(constraints));
  path_exprs.size = path.count * sizeof(KleeExpr *);
  for (KleeExpr **at = constraints->begin + path.count; at < constraints->end; at++) {
    KleeExpr *kept_alive = is_constant_expr(*at) ? NULL : *at;
    buffer_add(&path_exprs, &kept_alive, sizeof kept_alive);
    nodes_add(&path, translate(*at));
  }
  return is_in_doubt ? NULL : &path;
}

const Nodes *translated_path(void) { return &path; }
bool translate_is_in_doubt(void) { return is_in_doubt; }

/* It takes over the reference. */
static Node *translate_new(KleeExpr *expr) {
  Node *node = translate(expr);
  release(expr);
  return node;
}

Node *translate_truth(bool value) {
  if (!truths[value]) truths[value] = translate_new(new_constant(value, 1));
  return truths[value] ? truths[value] : held_constant(1, value);
}

/* KLEE's operands, which differ from a node's where `build` says so. */
static void list_kids(const Node *node, Node *const *args, KleeExpr **kids) {
  bool is_shift = node->op == OP_ITE && node->value;
  if (is_shift) args = args[1]->args;
  if (is_comparison_with_false(node)) *kids++ = translate_truth(false)->expr;
  for (int at = node->op == OP_READ; at < 3 && args[at]; at++) *kids++ = args[at]->expr;
}

Node *translate_rebuilt(Node *node, Node *const *args) {
  Node *unfolded = hold(node_make(node->op, node->width, args[0], args[1], args[2], node->value));
  if (!node->expr) return unfolded; /* It is only a piece of what `build` makes of a shift. */
  if (!unfolded->folded && !is_in_doubt) {
    KleeExpr *kids[3];
    list_kids(node, args, kids);
    unfolded->folded = translate_new(rebuilt(node->expr, kids));
  }
  return unfolded->folded ? unfolded->folded : node;
}

size_t translate_bytes(void) { return BYTES_PER_OBJECT * translations.count + table_bytes + flush_bytes(); }

void translate_forget(void) {
  map_clear(&translations);
  flush_forget();
  for (size_t at = 0; at < pinned.size / sizeof(KleeExpr *); at++) release(((KleeExpr **)pinned.data)[at]);
  pinned.size = table_bytes = path.count = 0;
  truths[false] = truths[true] = NULL;
}

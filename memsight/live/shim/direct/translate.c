#include "translate.h"

#include "../map.h"
#include "flush.h"
#include "held.h"
#include "layout.h"

enum { BYTES_PER_STEP = 48 }; /* that we keep alive in KLEE; an object takes one or two steps to translate */

static Map translations;
static Buffer pinned; /* KLEE's expressions. What lies below one lives as long as it does. */
static Buffer path_exprs; /* the last path, */
static Nodes path;        /* and its translation */
static Node *truths[2];
static bool keeps_pointer; /* into the expression that is being translated, which must then stay alive */
static size_t total_bytes;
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
  keeps_pointer = true;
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
  total_bytes += count;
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

static Node *stand_for(const KleeExpr *expr, Node *node) {
  if (node->expr) return node;
  node->expr = (KleeExpr *)expr;
  keeps_pointer = true;
  return node;
}

/* An expression or, with its array, a list of writes. It waits for the nodes of its operands. */
typedef struct {
  const void *object;
  const KleeArray *array;
  const Class *class;  /* of an expression */
  bool is_flush;       /* of a list */
  size_t first_result; /* where its operands' nodes begin among the results */
} Item;

static Buffer waiting; /* the next last */
static Nodes results;
static const size_t UNOPENED = SIZE_MAX;

static void need(const void *object, const KleeArray *array) {
  *(Item *)buffer_extend(&waiting, sizeof(Item)) = (Item){object, array, .first_result = UNOPENED};
}

/* Most of KLEE's objects have one user, and would only fill the table. */
static bool is_shared(const Item *item) {
  return (item->array ? ((const KleeUpdate *)item->object)->references : ((const KleeExpr *)item->object)->references) > 1;
}

/* Its node, if that takes no operands. */
static Node *known_node(const Item *item) {
  if (!item->object) return translate_array(item->array);
  if (!item->array && is_constant_expr(item->object)) return stand_for(item->object, translate_constant(item->object));
  return is_shared(item) ? translation_of(item->object) : NULL;
}

/* The last to be needed is the first among the results. */
static void need_operands(Item *item) {
  const KleeUpdate *update = item->object;
  const KleeExpr *expr = item->object;
  const KleeArray *array = item->array;
  item->first_result = results.count;
  if (array ? !is_sound_update(update) : !(item->class = class_of(expr))) {
    doubt();
  } else if (!array) {
    const Class *class = item->class;
    for (unsigned at = class->arity; at--;) need(kids_of(expr, class->op)[at], NULL);
    if (class->op == OP_READ) need(expr->read.head, expr->read.root);
  } else if ((item->is_flush = is_flush(update, array))) {
    for (; update; update = update->next)
      if (!is_constant_expr(update->value)) need(update->value, NULL), need(update->index, NULL);
    need(NULL, array);
  } else {
    need(update->value, NULL), need(update->index, NULL), need(update->next, array);
  }
}

static Node *from_operands(const Item *item, Node *const *args, size_t count) {
  if (!item->array)
    return stand_for(item->object, build(item->object, item->class->op, args[0], count > 1 ? args[1] : NULL, count > 2 ? args[2] : NULL));
  keeps_pointer |= item->is_flush;
  Node *node = item->is_flush ? flushed_array(item->object, item->array, args[0]) : args[0];
  for (size_t at = 1; at < count; at += 2) node = held_node(OP_WRITE, 8, node, args[at], args[at + 1]);
  return node;
}

static void translate_next(void) {
  Item *item = (Item *)(waiting.data + waiting.size) - 1;
  Node *node;
  if (item->first_result != UNOPENED) {
    node = from_operands(item, results.items + item->first_result, results.count - item->first_result);
    results.count = item->first_result;
    if (is_shared(item)) keep(item->object, node);
  } else if (!(node = known_node(item))) {
    if (!is_in_doubt) need_operands(item);
    return;
  }
  nodes_add(&results, node);
  waiting.size -= sizeof *item;
}

Node *translate(KleeExpr *expr) {
  size_t steps = 0;
  results.count = 0;
  keeps_pointer = false;
  for (need(expr, NULL); waiting.size && !is_in_doubt; steps++) translate_next();
  if (is_in_doubt) return NULL;
  if (keeps_pointer) {
    buffer_add(&pinned, &(KleeExpr *){retain(expr)}, sizeof expr);
    total_bytes += BYTES_PER_STEP * steps;
  }
  return results.items[0];
}

static void cut_path(size_t length) {
  while (path.count > length) release(((KleeExpr **)path_exprs.data)[--path.count]);
  path_exprs.size = length * sizeof(KleeExpr *);
}

const Nodes *translate_path(const KleeConstraints *constraints) {
  static bool has_started;
  if (!has_started && !layout_start()) doubt();
  has_started = true;
  if (is_in_doubt || !is_sound_path(constraints)) return doubt(), NULL;
  cut_path(common_prefix(path_exprs.data, path.count, constraints->begin, count_of(constraints)));
  for (KleeExpr **at = constraints->begin + path.count; at < constraints->end; at++) {
    buffer_add(&path_exprs, at, sizeof *at);
    retain(*at);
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

size_t translate_bytes(void) { return total_bytes + flush_bytes(); }

void translate_forget(void) {
  map_clear(&translations);
  flush_forget();
  for (size_t at = 0; at < pinned.size / sizeof(KleeExpr *); at++) release(((KleeExpr **)pinned.data)[at]);
  cut_path(0);
  pinned.size = total_bytes = 0;
  truths[false] = truths[true] = NULL;
}

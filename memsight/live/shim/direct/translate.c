#include "translate.h"

#include <string.h>

#include "../map.h"
#include "../redirect.h"

enum { MOST_METHODS = 12, KLEES_HASH_FACTOR = 39, BYTES_PER_OBJECT = 120 };

#define CLASS_ROW(name, op, arity) {op, arity, false},
static struct Class {
  Op op; /* OP_TYPE for one that only wraps its operand */
  unsigned arity;
  bool is_checked;
} classes[] = {CLASSES(CLASS_ROW)};

static int get_width, get_kid, delete; /* places in a vtable */
static Map classes_by_methods, translations;
static Nodes held;
static Buffer pinned; /* KLEE's expressions. What lies below one lives as long as it does. */
static size_t table_bytes;
static bool is_in_doubt;

static int place_of(int method) {
  for (int at = 0; at < MOST_METHODS; at++)
    if (methods_of(Read_VTABLE)[at] == klee_symbols[method]) return at;
  is_in_doubt = true;
  return 0;
}

void release(KleeExpr *expr) {
  if (!--expr->references) ((void (*)(KleeExpr *))expr->methods[delete])(expr);
}

KleeExpr *new_constant(uint64_t value, uint32_t width) {
  KleeExpr *constant = NULL;
  if (width == 1 || width == 8 || width == 16 || width == 32 || width == 64)
    ((void (*)(KleeExpr **, void *, unsigned))klee_symbols[CONSTANT_FROM_MEMORY])(&constant, &value, width);
  return constant;
}

bool translate_start(void) {
  get_width = place_of(GET_WIDTH), get_kid = place_of(GET_KID), delete = place_of(DELETE);
  for (int at = 0; at < CLASS_COUNT; at++)
    *map_at(&classes_by_methods, (uintptr_t)methods_of(at), 0) = (uintptr_t)&classes[at];
  const uint64_t value = 0x12345678;
  KleeExpr *probe = new_constant(value, 32);
  is_in_doubt |= probe->methods != methods_of(Constant_VTABLE) || probe->references != 1 ||
                 probe->constant.value != value || probe->constant.width != 32;
  if (!is_in_doubt) release(probe);
  return !is_in_doubt;
}

static Node *hold(Node *node) {
  if (node->references > 1 && node->is_held) return node_release(node), node;
  node->is_held = true;
  nodes_add(&held, node);
  return node;
}

static Node *make(Op op, uint32_t width, Node *a, Node *b, Node *c) { return hold(node_make(op, width, a, b, c, 0)); }
static Node *number(uint32_t width, uint64_t value) { return hold(node_constant(width, value)); }
Node *formula_constant(bool value) { return number(1, value); }

Node *negation(Node *formula) {
  if (formula->op == OP_CONST) return formula_constant(!formula->value);
  return formula->op == OP_NOT ? formula->args[0] : make(OP_NOT, 1, formula, NULL, NULL);
}

static Node *translation_of(const void *object) { return (Node *)map_get(&translations, (uintptr_t)object, 0); }
const Node *known_array(const KleeArray *array) { return translation_of(array); }

static Node *keep(const void *object, Node *node) {
  *map_at(&translations, (uintptr_t)object, 0) = (uintptr_t)node;
  return node;
}

static KleeExpr *const *kids_of(const KleeExpr *expr, Op op) {
  return op == OP_READ ? &expr->read.index : op == OP_CONCAT ? expr->concat.kids : expr->kids;
}

/* Whether its operands lie where we look for them, by its own account. */
static bool check_layout(const KleeExpr *expr, const struct Class *class) {
  bool agrees = true;
  for (unsigned at = 0; at < class->arity; at++) {
    KleeExpr *kid;
    ((void (*)(KleeExpr **, const KleeExpr *, unsigned))expr->methods[get_kid])(&kid, expr, at);
    agrees &= kid == kids_of(expr, class->op)[at];
    release(kid);
  }
  if (!agrees || class->op != OP_EXTRACT) return agrees;
  uint32_t offset = expr->extract.offset * KLEES_HASH_FACTOR, width = expr->extract.width * KLEES_HASH_FACTOR;
  return expr->hash == (offset ^ width ^ expr->extract.whole->hash * KLEES_HASH_FACTOR);
}

static struct Class *class_of(const KleeExpr *expr) {
  struct Class *class = (struct Class *)map_get(&classes_by_methods, (uintptr_t)expr->methods, 0);
  if (class && !class->is_checked) class->is_checked = check_layout(expr, class);
  return class && class->is_checked ? class : NULL;
}

static Node *translate_array(const KleeArray *array) {
  Node *node = translation_of(array);
  if (node) return node;
  size_t count = (size_t)(array->constants.end - array->constants.begin);
  if (array->domain != 32 || array->range != 8 || (count && count != array->size)) return NULL;
  node = hold(node_array(array->name));
  node->array->size = array->size;
  unsigned char *cells = buffer_extend(&node->array->cells, count);
  for (size_t at = 0; at < count; at++) cells[at] = (unsigned char)array->constants.begin[at]->constant.value;
  table_bytes += count;
  return keep(array, node);
}

static Node *translate_constant(const KleeExpr *expr) {
  uint32_t width = expr->constant.width;
  if (width <= 64) return number(width, expr->constant.value);
  Node *node = number(64, expr->constant.words[0]);
  for (uint32_t done = 64; done < width; done += 64) {
    Node *high = number(width - done < 64 ? width - done : 64, expr->constant.words[done / 64]);
    node = make(OP_CONCAT, done + high->width, high, node, NULL);
  }
  return node;
}

static Node *build(const KleeExpr *expr, Op op, Node *a, Node *b, Node *c) {
  uint32_t width = ((unsigned (*)(const KleeExpr *))expr->methods[get_width])(expr);
  if (op == OP_CONST) return translate_constant(expr);
  if (op == OP_TYPE) return a;
  if (op == OP_EXTRACT) return hold(node_make(op, width, a, NULL, NULL, expr->extract.offset));
  if (op == OP_NOT && width == 1) return negation(a);
  if (op == OP_EQ && a->width == 1 && a->op == OP_CONST) return a->value ? b : negation(b);
  Node *node = make(op, width, a, b, c);
  if (op != OP_ASHR || (b->op == OP_CONST && b->value < width)) return node;
  /* In KLEE, a shift past the width gives 0 whatever the sign. */
  return make(OP_ITE, width, make(OP_ULT, 1, b, number(width, width), NULL), node, number(width, 0));
}

/* An expression or, with its array, a list of writes. */
typedef struct {
  const void *object;
  const KleeArray *array;
} Item;

static Buffer waiting;

/* NULL if it has yet to be translated, which is then next. */
static Node *need(const void *object, const KleeArray *array) {
  Node *node = array && !object ? translate_array(array) : translation_of(object);
  if (!node && object) buffer_add(&waiting, &(Item){object, array}, sizeof(Item));
  is_in_doubt |= !node && !object;
  return node;
}

static Node *try_update(const KleeUpdate *update, const KleeArray *array) {
  if ((update->size == 1) != !update->next) return is_in_doubt = true, NULL;
  Node *older = need(update->next, array), *index = need(update->index, NULL), *value = need(update->value, NULL);
  return older && index && value ? make(OP_WRITE, 8, older, index, value) : NULL;
}

static Node *try_expr(const KleeExpr *expr) {
  const struct Class *class = class_of(expr);
  if (!class) return is_in_doubt = true, NULL;
  Node *args[3] = {NULL};
  unsigned count = 0;
  if (class->op == OP_READ) args[count++] = need(expr->read.head, expr->read.root);
  for (unsigned at = 0; at < class->arity; at++) args[count++] = need(kids_of(expr, class->op)[at], NULL);
  while (count)
    if (!args[--count]) return NULL;
  return build(expr, class->op, args[0], args[1], args[2]);
}

Node *translate(KleeExpr *expr) {
  Node *node = is_in_doubt ? NULL : need(expr, NULL);
  if (node || is_in_doubt) return node;
  expr->references++;
  buffer_add(&pinned, &expr, sizeof expr);
  while (waiting.size && !is_in_doubt) {
    size_t size = waiting.size;
    Item item = ((Item *)waiting.data)[size / sizeof item - 1];
    node = translation_of(item.object);
    if (!node) node = item.array ? try_update(item.object, item.array) : try_expr(item.object);
    if (node) keep(item.object, node), waiting.size -= sizeof item;
  }
  if (is_in_doubt) warning("an expression is not laid out as in KLEE 3.2, so KLEE's own chain of solvers goes on");
  return is_in_doubt ? NULL : node;
}

size_t translate_bytes(void) { return BYTES_PER_OBJECT * translations.count + sizeof(Node) * held.count + table_bytes; }

void translate_forget(void) {
  map_clear(&translations);
  for (size_t at = 0; at < pinned.size / sizeof(KleeExpr *); at++) release(((KleeExpr **)pinned.data)[at]);
  for (size_t at = 0; at < held.count; at++) held.items[at]->is_held = false;
  nodes_release(&held);
  pinned.size = table_bytes = 0;
}

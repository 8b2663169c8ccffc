#include "layout.h"

#include <sys/mman.h>
#include <unistd.h>

#include "../map.h"

enum { MOST_METHODS = 12, HASH_FACTOR = 39 /* KLEE's */ };

#define CLASS_ROW(name, length, op, arity) {op, arity, false},
static Class classes[] = {CLASSES(CLASS_ROW)};
static Map classes_by_methods;
static int get_width, get_kid, delete, rebuild; /* places in a vtable */

/* Before the first time that a field is followed as a pointer. It takes a system call. */
static bool is_pointer(const void *field) {
  uintptr_t address = (uintptr_t)field, page = address & ~((uintptr_t)getpagesize() - 1);
  return address % sizeof(void *) == 0 && !msync((void *)page, 1, MS_ASYNC);
}

static Class *find_class(const KleeExpr *expr) {
  return (Class *)map_get(&classes_by_methods, (uintptr_t)expr->methods, 0);
}

static bool is_expr(const KleeExpr *field) { return is_pointer(field) && find_class(field); }

uint32_t width_of(const KleeExpr *expr) { return ((unsigned (*)(const KleeExpr *))expr->methods[get_width])(expr); }

KleeExpr *const *kids_of(const KleeExpr *expr, Op op) {
  return op == OP_READ ? &expr->read.index : op == OP_CONCAT ? expr->concat.kids : expr->kids;
}

KleeExpr *rebuilt(const KleeExpr *expr, KleeExpr **kids) {
  KleeExpr *result;
  ((void (*)(KleeExpr **, const KleeExpr *, KleeExpr **))expr->methods[rebuild])(&result, expr, kids);
  return result;
}

KleeExpr *retain(KleeExpr *expr) {
  expr->references++;
  return expr;
}

void release(KleeExpr *expr) {
  if (!--expr->references) ((void (*)(KleeExpr *))expr->methods[delete])(expr);
}

KleeExpr *new_constant(uint64_t value, uint32_t width) {
  KleeExpr *constant = NULL;
  if (width == 1 || width == 8 || width == 16 || width == 32 || width == 64)
    KLEE_FUNCTION(CONSTANT_FROM_MEMORY, void, KleeExpr **, void *, unsigned)(&constant, &value, width);
  return constant;
}

static bool find_method(int method, int *place) {
  for (*place = 0; *place < MOST_METHODS; ++*place)
    if (methods_of(Read_VTABLE)[*place] == klee_symbols[method].address) return true;
  return false;
}

static bool check_constants(void) {
  const uint64_t value = 0x12345678;
  KleeExpr *probe = new_constant(value, 32);
  if (probe->methods != methods_of(Constant_VTABLE) || probe->references != 1) return false;
  bool agrees = probe->constant.value == value && probe->constant.width == 32;
  release(probe);
  return agrees;
}

/* KLEE answers a query whose goal is a constant without a look at its solver or its constraints. Ours has
   `true` where we take the goal to be, and `false` everywhere else. */
static bool check_place_of_goal(void) {
  KleeExpr *yes = new_constant(true, 1), *no = new_constant(false, 1), *query[] = {no, no, no, no, no, no};
  query[offsetof(KleeQuery, goal) / sizeof *query] = yes;
  bool is_valid = false;
  KLEE_FUNCTION(MUST_BE_TRUE, bool, void *, const void *, bool *)(NULL, query, &is_valid);
  release(yes);
  release(no);
  return is_valid;
}

bool layout_start(void) {
  for (int at = 0; at < CLASS_COUNT; at++)
    *map_at(&classes_by_methods, (uintptr_t)methods_of(at), 0) = (uintptr_t)&classes[at];
  return find_method(GET_WIDTH, &get_width) && find_method(GET_KID, &get_kid) && find_method(DELETE, &delete) &&
         check_constants() && check_place_of_goal();
}

bool layout_can_rebuild(void) { return klee_symbols[REBUILD].address && find_method(REBUILD, &rebuild); }

bool is_sound_manager(KleeConstraints *const *manager) {
  static bool is_checked;
  return is_checked || (is_checked = is_pointer(*manager));
}

bool is_sound_path(const KleeConstraints *path) {
  static bool is_checked; /* once a path has had a constraint */
  if (!is_checked && !is_pointer(path)) return false;
  KleeExpr **constraints = path->begin;
  size_t count = count_of(path);
  if (count != KLEE_FUNCTION(COUNT_CONSTRAINTS, size_t, const void *)(path)) return false;
  if (is_checked || !count) return true;
  return is_checked = is_pointer(constraints) && is_expr(*constraints) && width_of(*constraints) == 1;
}

bool is_sound_update(const KleeUpdate *update) {
  static bool is_checked; /* once a list has had two writes */
  const KleeUpdate *next = update->next;
  if (!is_checked && !(is_expr(update->index) && is_expr(update->value) && (!next || is_pointer(next)))) return false;
  is_checked |= next != NULL;
  return update->hash == (update->index->hash ^ update->value->hash ^ (next ? next->hash : 0)) &&
         update->size == (next ? next->size + 1 : 1) && width_of(update->index) == 32;
}

static uint32_t hash_of_name(const KleeArray *array) {
  uint32_t hash = 0;
  for (size_t at = 0; at < array->name_size; at++) hash = (uint32_t)((int64_t)hash * HASH_FACTOR + array->name[at]);
  return hash;
}

bool is_sound_array(const KleeArray *array) {
  if (array->name != array->short_name && !is_pointer(array->name)) return false;
  size_t count = (size_t)(array->constants.end - array->constants.begin);
  return array->domain == 32 && array->range == 8 && (!count || count == array->size) &&
         array->hash == hash_of_name(array) * HASH_FACTOR + array->size;
}

static bool is_sound_read(const KleeExpr *read) {
  const KleeArray *array = read->read.root;
  const KleeUpdate *head = read->read.head;
  if (!is_pointer(array) || !is_sound_array(array) || (head && !is_pointer(head))) return false;
  return read->hash == (read->read.index->hash * HASH_FACTOR ^ hash_of_name(array) ^ (head ? head->hash : 0));
}

static bool is_sound_extract(const KleeExpr *extract) {
  uint32_t offset = extract->extract.offset * HASH_FACTOR, width = extract->extract.width * HASH_FACTOR;
  return extract->hash == (offset ^ width ^ extract->extract.whole->hash * HASH_FACTOR);
}

static bool has_its_kids(const KleeExpr *expr, const Class *class) {
  bool agrees = true;
  for (unsigned at = 0; at < class->arity; at++) {
    KleeExpr *kid;
    ((void (*)(KleeExpr **, const KleeExpr *, unsigned))expr->methods[get_kid])(&kid, expr, at);
    agrees &= kid == kids_of(expr, class->op)[at];
    release(kid);
  }
  return agrees;
}

const Class *class_of(const KleeExpr *expr) {
  static bool has_seen_writes; /* The first read that has any is checked too. */
  Class *class = find_class(expr);
  if (!class) return NULL;
  bool has_writes = class->op == OP_READ && expr->read.head;
  if (class->is_checked && (has_seen_writes || !has_writes)) return class;
  if (!has_its_kids(expr, class)) return NULL;
  if (class->op == OP_EXTRACT && !is_sound_extract(expr)) return NULL;
  if (class->op == OP_READ && !is_sound_read(expr)) return NULL;
  class->is_checked = true;
  has_seen_writes |= has_writes;
  return class;
}

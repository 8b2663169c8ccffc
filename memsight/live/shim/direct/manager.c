/* Another release of KLEE might rewrite in another way. So KLEE's own code runs as well on the first calls of each
   kind, and on ever fewer later ones, and the results are compared. After a difference, or any doubt about KLEE's
   objects, only its own code runs. The checking mode compares every call. */
#include "manager.h"

#include "../report.h"
#include "../settings.h"
#include "chain.h"
#include "detour.h"
#include "layout.h"
#include "substitute.h"
#include "translate.h"

enum { FIRST_COMPARED = 32 };
typedef enum { SIMPLIFYING, ADDING, KINDS } Kind;

static Detour detours[KINDS];

/* KLEE's `addConstraint` calls its `simplifyExpr`, so both come out together. */
static void toggle_detours(void) {
  for (Kind kind = 0; kind < KINDS; kind++)
    if (!detour_toggle(&detours[kind])) stop("cannot change KLEE's code in memory any more");
}

/* KLEE's own code has run, with the detours out. */
static void resume_if(bool may_go_on) {
  if (may_go_on && !translate_is_in_doubt()) {
    toggle_detours();
    return;
  }
  if (!translate_is_in_doubt()) warning("this KLEE rewrites its constraints unlike KLEE 3.2, so its own code goes on");
  report->rewriter = REWRITER_GAVE_UP;
}

/* Calls on an equality, and calls that change something, are few but tell most. So each sort is counted apart. */
static bool is_to_be_compared(Kind kind, const Node *node, bool has_changed) {
  static struct {
    uint64_t calls, next;
  } sorts[KINDS][2][2], *sort;
  sort = &sorts[kind][node->op == OP_EQ][has_changed];
  bool is_compared = sort->calls++ == sort->next || settings.checks_rewriting;
  if (is_compared) sort->next = sort->calls < FIRST_COMPARED ? sort->calls : sort->calls + sort->calls / 2;
  report->rewritings_compared += is_compared;
  return is_compared || translate_is_in_doubt();
}

static bool is_equal(const KleeExpr *klees, const Node *ours) {
  return !KLEE_FUNCTION(COMPARE, int, const KleeExpr *, const KleeExpr *)(klees, ours->expr);
}

/* Reads the path, and returns the expression's node. NULL on any doubt. */
static Node *begin(const KleeConstraints *constraints, KleeExpr *expr) {
  const Nodes *path = chain_read_path(constraints);
  if (path) substitute_follow(path);
  return path ? translate(expr) : NULL;
}

static void end(uint64_t start) {
  report->rewritings++;
  report->rewriting_time += now() - start;
}

static KleeExpr **simplify_expr(KleeExpr **result, const KleeConstraints *constraints, KleeExpr *const *expr) {
  if (is_constant_expr(*expr)) return *result = retain(*expr), result;
  uint64_t start = now();
  Node *node = begin(constraints, *expr), *simple = node ? substitute_known(node) : NULL;
  if (simple && !is_to_be_compared(SIMPLIFYING, node, simple != node)) {
    *result = retain(simple->expr);
  } else {
    toggle_detours();
    KLEES(simplify_expr, SIMPLIFY_EXPR)(result, constraints, expr);
    resume_if(simple && is_equal(*result, simple));
  }
  end(start);
  return result;
}

static bool has_path(const KleeConstraints *constraints, const Nodes *path) {
  if (count_of(constraints) != path->count) return false;
  for (size_t at = 0; at < path->count; at++)
    if (!is_equal(constraints->begin[at], path->items[at])) return false;
  return true;
}

/* The first `kept` constraints are right already. */
static void write_path(KleeConstraints *constraints, const Nodes *path, size_t kept) {
  while (count_of(constraints) > kept) release(*--constraints->end);
  for (size_t at = kept; at < path->count; at++)
    KLEE_FUNCTION(PUSH_CONSTRAINT, void, KleeConstraints *, KleeExpr **)(constraints, &path->items[at]->expr);
}

/* A manager is just a pointer to its constraints. */
static void add_constraint(KleeConstraints *const *manager, KleeExpr *const *expr) {
  uint64_t start = now();
  Node *node = is_sound_manager(manager) ? begin(*manager, *expr) : NULL;
  bool is_possible = node && substitute_add(node);
  const Nodes *before = translated_path(), *after = substitute_path();
  size_t kept = common_prefix(before->items, before->count, after->items, after->count);
  if (is_possible && !is_to_be_compared(ADDING, node, kept < before->count)) {
    write_path(*manager, after, kept);
  } else { /* What a false constraint does depends on how KLEE was built, so that is left to it too. */
    toggle_detours();
    KLEES(add_constraint, ADD_CONSTRAINT)(manager, expr);
    resume_if(node && (!is_possible || has_path(*manager, after)));
  }
  end(start);
}

void manager_attach(void) {
  if (!klee_symbols[COMPARE].address || !klee_symbols[PUSH_CONSTRAINT].address || !layout_can_rebuild() ||
      !detour_prepare(&detours[SIMPLIFYING], &klee_symbols[SIMPLIFY_EXPR], (Function)simplify_expr) ||
      !detour_prepare(&detours[ADDING], &klee_symbols[ADD_CONSTRAINT], (Function)add_constraint))
    return;
  if (!detour_toggle(&detours[SIMPLIFYING])) return;
  if (!detour_toggle(&detours[ADDING])) stop("cannot change all of KLEE's code in memory");
  report->rewriter = REWRITER_OURS;
}

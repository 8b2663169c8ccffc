/* Substitution. KLEE replaces known terms in each query, and in the whole path whenever it learns that a term
   equals a constant. It compares expressions by their structure, and builds a map of the path each time.

   We follow its algorithm step for step, on interned nodes. Two expressions have one node just if KLEE would call
   them equal, so a comparison is one of pointers, and a lookup is a field. Where an operand changes, KLEE's own
   `rebuild` makes the new expression, so its folding is never imitated. What we skip cannot change the result:
   a term is not visited again for the same path, nor searched for a term that it cannot hold. */
#include "substitute.h"

#include <assert.h>
#include <stdlib.h>

#include "../settings.h"
#include "held.h"
#include "translate.h"

/* What a constraint says: this term has that constant value. */
typedef struct {
  Node *term, *value;
} Fact;

/* A walk replaces either the term of one fact, or those of all facts of the path. */
typedef struct {
  uint64_t number;
  const Fact *only;
} Walk;

static Nodes path;
static Buffer facts; /* one for each constraint of the path */
static uint64_t walks;
static uint64_t paths_walk; /* the number of the walk for the path as it is now, or 0 */

const Nodes *substitute_path(void) { return &path; }

static bool fixes_a_term(Node *constraint, Fact *fact) {
  Node *const *args = constraint->args;
  if (is_comparison_with_false(constraint)) *fact = (Fact){args[0], translate_truth(false)};
  else if (constraint->op == OP_EQ && is_klee_constant(args[0])) *fact = (Fact){args[1], args[0]};
  else return false;
  return true;
}

/* A node's `fact_place` is never cleared. It counts only while the fact there is about that node. */
static Node *known_value(const Node *node) {
  const Fact *fact = node->fact_place < path.count ? (const Fact *)facts.data + node->fact_place : NULL;
  return fact && fact->term == node ? fact->value : NULL;
}

static void push(Node *constraint) {
  Fact fact = {constraint, translate_truth(true)};
  fixes_a_term(constraint, &fact);
  if (!known_value(fact.term)) fact.term->fact_place = (uint32_t)path.count; /* In KLEE too the first fact wins. */
  buffer_add(&facts, &fact, sizeof fact);
  nodes_add(&path, constraint);
  paths_walk = 0;
}

static void cut_path(size_t length) {
  if (length < path.count) paths_walk = 0;
  path.count = length;
  facts.size = length * sizeof(Fact);
}

void substitute_forget(void) { cut_path(0); }

void substitute_follow(const Nodes *constraints) {
  cut_path(common_prefix(path.items, path.count, constraints->items, constraints->count));
  while (path.count < constraints->count) push(constraints->items[path.count]);
}

/* A node is younger than all below it, and has all their bits. */
static bool may_hold(const Node *node, const Node *term) {
  return node->age >= term->age && !(term->read_bits & ~node->read_bits);
}

/* It recurses as deep as KLEE's own visitor would, on smaller frames. */
static Node *visit(Node *node, const Walk *walk) {
  if (node->op == OP_CONST || (walk->only && !may_hold(node, walk->only->term))) return node;
  if (node->walked_in == walk->number) return node->substituted;
  Node *args[3] = {node->args[0], node->args[1], node->args[2]}, *result = node;
  bool has_changed = false;
  for (int at = node->op == OP_READ; at < 3 && args[at]; at++) { /* KLEE leaves a read's writes alone. */
    args[at] = visit(args[at], walk);
    has_changed |= args[at] != node->args[at];
  }
  if (has_changed) result = translate_rebuilt(node, args);
  if (node->expr && walk->only) {
    if (result == walk->only->term) result = walk->only->value;
  } else if (node->expr) {
    if (result != node) result = visit(result, walk);
    if (known_value(result)) result = known_value(result);
  }
  node->walked_in = walk->number;
  return node->substituted = result;
}

Node *substitute_known(Node *node) {
  if (!paths_walk) paths_walk = ++walks;
  return visit(node, &(Walk){paths_walk, NULL});
}

static bool add(Node *constraint);

/* Each constraint that changes is added anew in its place, and may then rewrite those before it. */
static bool rewrite_path(const Fact *fact) {
  const Walk walk = {++walks, fact};
  size_t first = 0;
  while (first < path.count && visit(path.items[first], &walk) == path.items[first]) first++;
  Nodes later = {0};
  for (size_t at = first; at < path.count; at++) nodes_add(&later, path.items[at]);
  cut_path(first);
  bool is_possible = true;
  for (size_t at = 0; is_possible && at < later.count; at++) {
    Node *rewritten = visit(later.items[at], &walk);
    if (rewritten == later.items[at]) push(rewritten);
    else is_possible = add(rewritten);
  }
  free(later.items);
  return is_possible;
}

static bool add(Node *constraint) {
  assert(constraint->expr);
  if (constraint->op == OP_CONST) return constraint->value;
  if (constraint->op == OP_AND) return add(constraint->args[0]) && add(constraint->args[1]);
  Fact fact;
  if (settings.rewrites_equalities && fixes_a_term(constraint, &fact) && !rewrite_path(&fact)) return false;
  push(constraint);
  return true;
}

bool substitute_add(Node *constraint) { return add(substitute_known(constraint)); }

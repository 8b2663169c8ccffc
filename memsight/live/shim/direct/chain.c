#include "chain.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "../evaluate.h"
#include "../redirect.h"
#include "../report.h"
#include "../run.h"
#include "recall.h"
#include "translate.h"

#ifndef MOST_BYTES /* of all that is remembered in KLEE's process; a test sets less */
#define MOST_BYTES (96 << 20)
#endif

enum { MOST_METHODS = 9 };
enum { VALID = 1, INVALID = -1, EITHER = 0 }; /* KLEE's Solver::Validity */

typedef enum { FAILED, POSSIBLE, IMPOSSIBLE } Finding;
typedef VECTOR(unsigned char) KleeBytes;
typedef VECTOR(KleeBytes) KleeValues;
typedef VECTOR(const KleeArray *) KleeArrays;

void *klee_symbols[SYMBOL_COUNT];
#define KLEES(function, symbol) ((__typeof__(&function))klee_symbols[symbol])

static uint64_t limit = NEVER, started_at, servers_time_before, verifying_time_before;
static Buffer path;
static void *(*operator_new)(size_t);

static void add_to(int statistic, uint64_t amount) {
  ((void (*)(void *, uint64_t))klee_symbols[ADD_TO_STATISTIC])(klee_symbols[statistic], amount);
}

static void forget_all(void) {
  model_clear();
  wire_forget();
  recall_forget();
  notes_forget();
  translate_forget();
}

/* Reads the path, and returns the goal. NULL if the query is left to KLEE's chain. */
static Node *begin(const KleeQuery *query) {
  static enum { UNTRIED, USABLE, UNUSABLE } state;
  if (state == UNTRIED) state = translate_start() ? USABLE : UNUSABLE;
  started_at = now();
  servers_time_before = report->time;
  verifying_time_before = report->verifying_time;
  if (translate_bytes() + notes_bytes() + recall_bytes() > MOST_BYTES) forget_all();
  Node *goal = state == USABLE ? translate(query->goal) : NULL;
  size_t count = (size_t)(query->constraints->end - query->constraints->begin);
  path.size = 0;
  Formula **formulas = (Formula **)buffer_extend(&path, count * sizeof *formulas);
  for (size_t at = 0; goal && at < count; at++) {
    Node *constraint = translate(query->constraints->begin[at]);
    if (constraint) formulas[at] = formula_of(constraint);
    else goal = NULL;
  }
  report->is_above_chain = goal != NULL;
  if (goal) recall_path(formulas, count);
  return goal;
}

static bool end(bool is_answered) {
  static uint64_t unbilled; /* KLEE counts microseconds. */
  uint64_t time = now() - started_at;
  unbilled += time - (report->verifying_time - verifying_time_before); /* No source line is to blame for that. */
  add_to(QUERY_TIME, unbilled / MICROSECOND);
  unbilled %= MICROSECOND;
  report->chain_time += time - (report->time - servers_time_before);
  report->chain_queries++;
  return is_answered;
}

static const Slice *slice_for(Node *node) {
  return slice_of((Formula **)path.data, path.size / sizeof(Formula *), node ? inputs_of(node) : NULL);
}

/* With no formula, for any model of the slice. A model is left in hand. */
static Finding ask_server(const Slice *slice, Formula *formula) {
  run_prepare();
  Node *goal = formula ? negation(formula->node) : formula_constant(false);
  Reply reply = run_query((Query){&slice->constraints, goal}, limit);
  add_to(SOLVER_QUERIES, 1);
  if (reply.status != SAT && reply.status != UNSAT) return FAILED;
  add_to(reply.status == SAT ? INVALID_QUERIES : VALID_QUERIES, 1);
  if (reply.status == SAT) keep_model(slice, formula);
  else if (formula) keep_conflict(formula, slice, reply.body, reply.size / 4);
  return reply.status == SAT ? POSSIBLE : IMPOSSIBLE;
}

static Finding find_model(const Slice *slice, Formula *formula) {
  return recall_model(slice, formula) ? POSSIBLE : ask_server(slice, formula);
}

/* The side of a branch that a remembered model of the path takes, or NULL. */
static Formula *side_taken(const Slice *slice, Formula *holding, Formula *failing) {
  if (holding->node->is_wide || !recall_slice_model(slice)) return NULL;
  Formula *side = evaluate(holding->node) ? holding : failing;
  keep_model(slice, side);
  return side;
}

static bool compute_validity(void *solver, const KleeQuery *query, int *validity) {
  Node *goal = begin(query);
  if (!goal) return KLEES(compute_validity, COMPUTE_VALIDITY)(solver, query, validity);
  Formula *holding = formula_of(goal), *failing = formula_of(negation(goal));
  *validity = has_conflict(failing) ? VALID : has_conflict(holding) ? INVALID : EITHER;
  if (*validity != EITHER) return end(true);
  const Slice *slice = slice_for(goal);
  Formula *taken = side_taken(slice, holding, failing);
  Finding fails = taken == failing ? POSSIBLE : find_model(slice, failing);
  Finding holds = fails != POSSIBLE || taken == holding ? POSSIBLE : find_model(slice, holding);
  *validity = fails == IMPOSSIBLE ? VALID : holds == IMPOSSIBLE ? INVALID : EITHER;
  return end(fails != FAILED && holds != FAILED);
}

static bool compute_truth(void *solver, const KleeQuery *query, bool *is_valid) {
  Node *goal = begin(query);
  if (!goal) return KLEES(compute_truth, COMPUTE_TRUTH)(solver, query, is_valid);
  Formula *holding = formula_of(goal), *failing = formula_of(negation(goal));
  Finding fails = IMPOSSIBLE;
  if (!has_conflict(failing)) {
    const Slice *slice = slice_for(goal);
    fails = side_taken(slice, holding, failing) == failing ? POSSIBLE : find_model(slice, failing);
  }
  *is_valid = fails == IMPOSSIBLE;
  return end(fails != FAILED);
}

static bool compute_value(void *solver, const KleeQuery *query, KleeExpr **value) {
  Node *term = begin(query);
  KleeExpr *constant = NULL;
  if (term && !term->is_wide && term->width <= 64) {
    const Slice *slice = slice_for(term);
    if (recall_slice_model(slice) || ask_server(slice, NULL) == POSSIBLE)
      constant = new_constant((uint64_t)evaluate(term), term->width);
  }
  if (term) end(true);
  if (!constant) return KLEES(compute_value, COMPUTE_VALUE)(solver, query, value);
  if (*value) release(*value);
  *value = constant;
  return true;
}

static KleeBytes bytes_of(const KleeArray *array) {
  const Node *node = known_array(array);
  unsigned char *bytes = operator_new(array->size);
  for (uint32_t at = 0; at < array->size; at++) bytes[at] = node ? model_cell(node, at) : 0;
  return (KleeBytes){bytes, bytes + array->size, bytes + array->size};
}

static bool compute_initial_values(void *solver, const KleeQuery *query, const KleeArrays *arrays,
                                   KleeValues *values, bool *has_model) {
  Node *goal = values->begin ? NULL : begin(query);
  if (!goal || goal != formula_constant(false))
    return KLEES(compute_initial_values, COMPUTE_INITIAL_VALUES)(solver, query, arrays, values, has_model);
  const Slice *slice = slice_for(NULL);
  *has_model = recall_slice_model(slice) || ask_server(slice, NULL) == POSSIBLE;
  size_t count = *has_model ? (size_t)(arrays->end - arrays->begin) : 0;
  values->begin = operator_new(count * sizeof *values->begin);
  values->end = values->room = values->begin + count;
  for (size_t at = 0; at < count; at++) values->begin[at] = bytes_of(arrays->begin[at]);
  return end(true);
}

static void set_timeout(void *solver, int64_t nanoseconds) {
  limit = nanoseconds > 0 ? (uint64_t)nanoseconds : NEVER;
  KLEES(set_timeout, SET_TIMEOUT)(solver, nanoseconds);
}

void chain_attach(const char *addresses) {
  const struct {
    int symbol;
    Function replacement;
  } ours[] = {
      {COMPUTE_VALIDITY, (Function)compute_validity}, {COMPUTE_TRUTH, (Function)compute_truth},
      {COMPUTE_VALUE, (Function)compute_value},       {COMPUTE_INITIAL_VALUES, (Function)compute_initial_values},
      {SET_TIMEOUT, (Function)set_timeout},
  };
  for (int at = 0; at < SYMBOL_COUNT; at++)
    klee_symbols[at] = executable_address(strtoull(addresses, (char **)&addresses, 16));
  void **methods = methods_of(SOLVER_VTABLE), **slots[COUNT(ours)] = {NULL};
  for (size_t at = 0; at < COUNT(ours); at++) {
    for (void **slot = methods; slot < methods + MOST_METHODS; slot++)
      if (*slot == klee_symbols[ours[at].symbol]) slots[at] = slot;
    if (!slots[at]) return;
  }
  operator_new = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "_Znwm");
  for (size_t at = 0; operator_new && at < COUNT(ours); at++) overwrite_slot(slots[at], ours[at].replacement);
}

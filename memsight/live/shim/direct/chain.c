#include "chain.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <unwind.h>

#include "../evaluate.h"
#include "../redirect.h"
#include "../report.h"
#include "../run.h"
#include "../settings.h"
#include "decide.h"
#include "held.h"
#include "hunt.h"
#include "layout.h"
#include "local.h"
#include "substitute.h"
#include "translate.h"

enum { MOST_METHODS = 9, MOST_FRAMES = 12 };
typedef enum { STATUS_SOLVED = 0, STATUS_FAILURE = 2, STATUS_TIMEOUT = 3, LEFT_TO_CHAIN } KleeStatus;

typedef VECTOR(unsigned char) KleeBytes;
typedef VECTOR(KleeBytes) KleeValues;
typedef VECTOR(const KleeArray *) KleeArrays;

#define CLASS_ROW(class, length, op, arity) {.name = "_ZTVN4klee" #length #class "ExprE", .is_required = true},
#define SYMBOL_ROW(symbol, need, mangled) {.name = mangled, .is_required = need},
KleeSymbol klee_symbols[SYMBOL_COUNT] = {CLASSES(CLASS_ROW) SYMBOLS(SYMBOL_ROW)};

static uint64_t limit = NEVER, started_at, servers_time_before, verifying_time_before;
static KleeStatus status = LEFT_TO_CHAIN; /* of the newest query */
static void *(*operator_new)(size_t);

static void add_to(int statistic, uint64_t amount) {
  KLEE_FUNCTION(ADD_TO_STATISTIC, void, void *, uint64_t)(klee_symbols[statistic].address, amount);
}

static Reply solve_here_or_there(const Nodes *constraints, Node *formula, bool is_probe) {
  static Buffer core;
  Query query = {constraints, negation(formula), .has_start = settings.thresholds};
  uint64_t start = now();
  core.size = 0;
  Status found = local_solve(constraints, formula, &core);
  if (found == SAT || (found == UNSAT && !settings.doubts_kernel))
    return run_answered_here(query, (Reply){.status = found, .body = core.data, .size = core.size}, start);
  run_prepare();
  Reply reply = is_probe ? run_probe(query) : hunt_query(query, limit);
  if (found == UNSAT && reply.status == SAT) {
    warning("the kernel in the shim found query %" PRIu64 " unsat, but it is sat; KLEE gets the checked model", report->queries - 1);
    report->disputed++;
  }
  return reply;
}

Finding solve_slice(const Nodes *constraints, Node *formula, bool is_probe, Buffer *core) {
  Reply reply = solve_here_or_there(constraints, formula, is_probe);
  add_to(SOLVER_QUERIES, 1);
  if (reply.status != SAT && reply.status != UNSAT) {
    if (!is_probe) status = reply.status == TIMEOUT || reply.status == CUT_OFF ? STATUS_TIMEOUT : STATUS_FAILURE;
    return FAILED;
  }
  add_to(reply.status == SAT ? INVALID_QUERIES : VALID_QUERIES, 1);
  if (reply.status == UNSAT) buffer_add(core, reply.body, reply.size);
  return reply.status == SAT ? POSSIBLE : IMPOSSIBLE;
}

const Nodes *chain_read_path(const KleeConstraints *constraints) {
  if (decide_tidy(translate_bytes() + local_bytes())) {
    local_forget();
    wire_forget();
    substitute_forget();
    translate_forget();
  }
  return translate_path(constraints);
}

/* Reads the path, and returns the goal. NULL if the query is left to KLEE's chain. */
static Node *begin(const KleeQuery *query) {
  started_at = now();
  servers_time_before = report->time;
  verifying_time_before = report->verifying_time;
  const Nodes *path = chain_read_path(query->constraints);
  Node *goal = path ? translate(query->goal) : NULL;
  report->is_above_chain = goal != NULL;
  status = goal ? STATUS_SOLVED : LEFT_TO_CHAIN;
  if (goal) decide_path(path);
  return goal;
}

static bool end(bool is_answered) {
  static uint64_t unbilled; /* KLEE counts microseconds. */
  uint64_t time = now() - started_at;
  unbilled += time - (report->verifying_time - verifying_time_before); /* KLEE must not bill --verify to a source line. */
  add_to(QUERY_TIME, unbilled / MICROSECOND);
  unbilled %= MICROSECOND;
  report->chain_time += time - (report->time - servers_time_before);
  report->chain_queries++;
  return is_answered;
}

#define NO_MODEL                                                                                      \
  "no input takes the current path: its constraints contradict each other, which can happen when KLEE " \
  "takes a value from a seed that it has patched"

/* On a path with no model every formula is valid, so any answer could make KLEE report a bug that cannot
   happen. The query fails, or KLEE stops if it would not notice the failure (see `run_needs_answer`). */
static bool refuse_path(bool may_fail) {
  if (!may_fail) run_stop(NO_MODEL ". KLEE cannot end the path at this query");
  warning(NO_MODEL ". KLEE ends the path, and will call that a timeout");
  status = STATUS_FAILURE;
  return end(false);
}

/* KLEE adds a constraint only if it can hold, except with a value from a seed. */
static bool has_no_model(void) { return settings.has_seeds && decide_path_has_no_model(); }

static bool compute_validity(void *solver, const KleeQuery *query, Validity *validity) {
  Node *goal = begin(query);
  if (!goal) return KLEES(compute_validity, COMPUTE_VALIDITY)(solver, query, validity);
  if (has_no_model()) return refuse_path(limit != NEVER);
  return end(decide_validity(goal, validity));
}

static bool compute_truth(void *solver, const KleeQuery *query, bool *is_valid) {
  Node *goal = begin(query);
  if (!goal) return KLEES(compute_truth, COMPUTE_TRUTH)(solver, query, is_valid);
  if (has_no_model()) return refuse_path(limit != NEVER);
  Finding fails = decide_can_fail(goal);
  *is_valid = fails == IMPOSSIBLE;
  return end(fails != FAILED);
}

typedef struct {
  const KleeSymbol *function;
  int frames;
  bool is_found;
} CallerSearch;

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *argument) {
  CallerSearch *search = argument;
  search->is_found = _Unwind_GetIP(frame) - (uintptr_t)search->function->address < search->function->size;
  return search->is_found || ++search->frames == MOST_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* KLEE first asks, under its time limit, whether a size has only one value. If not, it asks for a value again on
   the same path, with no limit, and allocates that. Only such a repeated query is worth a look at the stack. */
static bool is_allocation_size(const Node *term) {
  static uintptr_t previous_term;
  static size_t previous_length;
  size_t length = translated_path()->count;
  bool is_repeated = (uintptr_t)term == previous_term && length == previous_length;
  previous_term = (uintptr_t)term;
  previous_length = length;
  CallerSearch search = {.function = &klee_symbols[EXECUTE_ALLOC]};
  if (is_repeated && limit == NEVER && search.function->address) _Unwind_Backtrace(look_at_frame, &search);
  return search.is_found;
}

static bool compute_value(void *solver, const KleeQuery *query, KleeExpr **result) {
  Node *term = begin(query);
  KleeExpr *constant = NULL;
  if (term && has_no_model()) return refuse_path(false);
  if (term && !term->is_wide && term->width <= 64) {
    if (decide_model(term) == IMPOSSIBLE) return refuse_path(false);
    uint64_t value = (uint64_t)value_of(term);
    constant = new_constant(is_allocation_size(term) ? decide_least(term, value) : value, term->width);
  }
  if (term) end(true);
  if (!constant) return status = LEFT_TO_CHAIN, KLEES(compute_value, COMPUTE_VALUE)(solver, query, result);
  if (*result) release(*result);
  *result = constant;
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
  if (!goal || goal != held_constant(1, false)) {
    status = LEFT_TO_CHAIN;
    return KLEES(compute_initial_values, COMPUTE_INITIAL_VALUES)(solver, query, arrays, values, has_model);
  }
  *has_model = decide_model(NULL) == POSSIBLE;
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

/* KLEE's --use-query-log asks why a query failed. */
static KleeStatus get_status(void *solver) {
  return status == LEFT_TO_CHAIN ? KLEES(get_status, GET_STATUS)(solver) : status;
}

static void **slot_of(int method) {
  void **methods = methods_of(SOLVER_VTABLE);
  for (void **slot = methods; slot < methods + MOST_METHODS; slot++)
    if (*slot && *slot == klee_symbols[method].address) return slot;
  return NULL;
}

bool chain_attach(void) {
  static const struct {
    int method;
    Function replacement;
  } OURS[] = {
      {COMPUTE_VALIDITY, (Function)compute_validity}, {COMPUTE_TRUTH, (Function)compute_truth},
      {COMPUTE_VALUE, (Function)compute_value},       {COMPUTE_INITIAL_VALUES, (Function)compute_initial_values},
      {SET_TIMEOUT, (Function)set_timeout},           {GET_STATUS, (Function)get_status},
  };
  operator_new = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "_Znwm");
  if (!operator_new || !find_symbols(klee_symbols, SYMBOL_COUNT)) return false;
  for (size_t at = 0; at < COUNT(OURS); at++)
    if (!slot_of(OURS[at].method) && klee_symbols[OURS[at].method].is_required) return false;
  for (size_t at = 0; at < COUNT(OURS); at++)
    if (slot_of(OURS[at].method)) overwrite_slot(slot_of(OURS[at].method), hunt_method(OURS[at].method, OURS[at].replacement));
  return true;
}

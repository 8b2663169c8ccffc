/* Two services for `memsight hunt`.

   Following seeds. KLEE asks the solver about both sides of each branch, and ends the path if either is too hard.
   So a query first gets a short attempt. If that fails, a seed may be its model. If none is, we *pin* the path to
   the seeds that take it: it gets constraints that fix the branch, and the inputs that it reads, to the seeds'
   values. That gives up the branch's other side, and makes the query easy. No answer is guessed, so each test
   still takes its path.

   Asking without forking. bench/hunt/sizes.c wants to know whether a condition can hold. It branches on
   `(condition << 1 | 1) == QUESTION`, which is false to any other solver, and we take that branch if it can. */
#include "hunt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../evaluate.h"
#include "../map.h"
#include "../run.h"
#include "../settings.h"
#include "decide.h"
#include "layout.h"
#include "translate.h"

static const uint64_t QUESTION = UINT64_C(0x4d656d5369676874); /* even */
#define LONGEST_ATTEMPT SECOND
#define SHORTEST_ATTEMPT (100 * MILLISECOND)
enum { MOST_MISSES = 4 };

typedef VECTOR(void *) KleeVector;
static bool (*our_validity)(void *, const KleeQuery *, Validity *);
static bool (*our_truth)(void *, const KleeQuery *, bool *);
static bool (*our_value)(void *, const KleeQuery *, KleeExpr **);
static bool (*our_initial_values)(void *, const KleeQuery *, const void *, KleeVector *, bool *);

/* Seeds. bench/hunt/ktest.py writes their file: a seed is its length as a word, and then for each array its name,
   a NUL, its size as a word, and its bytes. */

static Buffer seeds;
static Buffer arrays; /* of KleeArray pointers: the symbolic ones in the query that last failed */

static const unsigned char *after(const unsigned char *sized) { return sized + 4 + get_word(sized); }

static void read_seeds(void) {
  FILE *file = fopen(settings.hunt_seeds, "rb");
  if (!file) stop("cannot read the seeds in %s", settings.hunt_seeds);
  unsigned char block[4096];
  for (size_t size; (size = fread(block, 1, sizeof block, file));) buffer_add(&seeds, block, size);
  fclose(file);
}

static void load(const unsigned char *seed) {
  model_clear();
  for (const unsigned char *name = seed + 4, *bytes; name < after(seed); name = after(bytes)) {
    bytes = name + strlen((const char *)name) + 1;
    for (KleeArray **array = (KleeArray **)arrays.data; array < (KleeArray **)(arrays.data + arrays.size); array++) {
      const Node *node = strcmp((*array)->name, (const char *)name) ? NULL : known_array(*array);
      for (uint32_t at = 0; node && at < get_word(bytes) && at < (*array)->size; at++)
        model_put((Cell){node, at, bytes[4 + at]});
    }
  }
}

static bool holds(Node *formula) { return !formula->is_wide && value_of(formula); }

static bool all_hold(const Nodes *constraints) {
  for (size_t at = constraints->count; at--;)
    if (!holds(constraints->items[at])) return false;
  return true;
}

static bool is_model(const unsigned char *seed, Query query) {
  load(seed);
  return !query.goal->is_wide && !value_of(query.goal) && all_hold(query.constraints);
}

/* Pinning. */

static Map visited;
static Buffer reads; /* of KleeExpr pointers */

static bool is_first_visit(const void *object) { return !(*map_at(&visited, (uintptr_t)object, 0))++; }

static void push(Buffer *list, const void *pointer) { buffer_add(list, &pointer, sizeof pointer); }

/* Adds the reads of symbolic arrays under `root` to `reads`, and those arrays to `arrays`. */
static void collect_reads(KleeExpr *root) {
  static Buffer waiting;
  for (push(&waiting, root); waiting.size;) {
    waiting.size -= sizeof root;
    KleeExpr *expr = *(KleeExpr **)(waiting.data + waiting.size);
    if (!is_first_visit(expr)) continue;
    const Class *class = class_of(expr);
    for (unsigned at = 0; at < class->arity; at++) push(&waiting, kids_of(expr, class->op)[at]);
    if (class->op != OP_READ) continue;
    for (KleeUpdate *write = expr->read.head; write && is_first_visit(write); write = write->next)
      push(&waiting, write->index), push(&waiting, write->value);
    KleeArray *array = expr->read.root;
    if (array->constants.begin != array->constants.end) continue;
    push(&reads, expr);
    if (is_first_visit(array)) push(&arrays, array);
  }
}

static KleeExpr *new_equality(uint64_t value, KleeExpr *expr) {
  KleeExpr *constant = new_constant(value, width_of(expr)), *equality;
  KLEE_FUNCTION(NEW_EQUALITY, void, KleeExpr **, KleeExpr **, KleeExpr **)(&equality, &constant, &expr);
  release(constant);
  return equality;
}

/* Returns how many of `reads` are the goal's, which come first. */
static size_t collect(const KleeQuery *query) {
  map_clear(&visited);
  reads.size = arrays.size = 0;
  collect_reads(query->goal);
  size_t count = reads.size / sizeof(KleeExpr *);
  for (KleeExpr **at = query->constraints->begin; at < query->constraints->end; at++) collect_reads(*at);
  return count;
}

typedef struct {
  KleeExpr *expr;
  Node *node; /* NULL once two seeds have given it different values */
  uint64_t value;
} Pin;

/* Returns whether any seed takes the path. */
static bool evaluate_pins(Pin *pins, size_t count, const Nodes *path) {
  bool has_seed = false;
  for (const unsigned char *seed = seeds.data; seed < seeds.data + seeds.size; seed = after(seed)) {
    load(seed);
    if (!all_hold(path)) continue;
    for (Pin *pin = pins; pin < pins + count; pin++) {
      if (!pin->node || pin->node->is_wide || (has_seed && value_of(pin->node) != pin->value)) pin->node = NULL;
      else pin->value = (uint64_t)value_of(pin->node);
    }
    has_seed = true;
  }
  return has_seed;
}

/* One path may have several seeds, so only what they agree on is fixed. Returns whether it has any. */
static bool pin_to_seeds(const KleeQuery *query) {
  size_t count = collect(query), pinned = 0;
  Pin *pins = allocate((count + 1) * sizeof *pins), *goal = pins + count;
  for (size_t at = 0; at <= count; at++) {
    pins[at].expr = at < count ? ((KleeExpr **)reads.data)[at] : query->goal;
    pins[at].node = translate(pins[at].expr);
  }
  bool has_seed = evaluate_pins(pins, count + 1, translate_path(query->constraints));
  for (Pin *pin = pins; has_seed && pin <= goal; pin++) {
    if (!pin->node || (pin == goal && (pinned == count || width_of(goal->expr) != 1))) continue;
    KleeExpr *equality = new_equality(pin->value, pin->expr);
    KLEE_FUNCTION(PUSH_CONSTRAINT, void, const void *, KleeExpr **)(query->constraints, &equality);
    release(equality);
    pinned++;
  }
  free(pins);
  /* KLEE files each counter under the current instruction, and leaves this one idle. So hunt learns the line. */
  KLEE_FUNCTION(ADD_TO_STATISTIC, void, void *, uint64_t)(klee_symbols[PIN_COUNTER].address, pinned > 0);
  return has_seed;
}

/* KLEE's queries. */

static const KleeQuery *attempted;    /* during the first attempt at it */
static bool has_failed;               /* whether that attempt has */
static const unsigned char *followed; /* the seed that was last a model */

static bool find_seed(Query query) {
  for (const unsigned char *seed = seeds.data; seed < seeds.data + seeds.size; seed = after(seed)) {
    if (!is_model(seed, query)) continue;
    followed = seed;
    return true;
  }
  return false;
}

/* Attempts get shorter with each slow one, or thousands of slow branches in a row would stop a seed too. */
static Reply attempt(Query query) {
  static uint64_t allowed = LONGEST_ATTEMPT;
  uint64_t start = now();
  Reply reply = run_attempt(query, allowed);
  uint64_t cut = (now() - start) / 2;
  if (cut > SHORTEST_ATTEMPT / 4) allowed = allowed > SHORTEST_ATTEMPT + cut ? allowed - cut : SHORTEST_ATTEMPT;
  return reply;
}

Reply hunt_query(Query query, uint64_t limit) {
  const Reply from_seed = {.status = SAT};
  if (followed && is_model(followed, query)) return from_seed;
  if (!attempted) return has_failed && find_seed(query) ? from_seed : run_query(query, limit);
  Reply reply = attempt(query);
  if (reply.status == SAT || reply.status == UNSAT) return reply;
  collect(attempted);
  if (find_seed(query)) return from_seed;
  has_failed = true;
  return reply;
}

/* KLEE follows all its seeds first. Once paths keep failing that no seed takes, an attempt would only be wasted. */
static int misses;

static void begin_attempt(const KleeQuery *query) {
  if (misses == MOST_MISSES) followed = NULL;
  attempted = seeds.size && misses < MOST_MISSES ? query : NULL;
  has_failed = false;
}

/* False if the query must be asked again. */
static bool end_attempt(const KleeQuery *query) {
  attempted = NULL;
  if (has_failed) misses = pin_to_seeds(query) ? 0 : misses + 1;
  return !has_failed;
}

static bool truth(void *solver, const KleeQuery *query, bool *is_valid) {
  begin_attempt(query);
  bool is_answered = our_truth(solver, query, is_valid);
  return end_attempt(query) ? is_answered : our_truth(solver, query, is_valid);
}

static bool is_question(const KleeExpr *goal) {
  return goal->methods == methods_of(Eq_VTABLE) && goal->kids[0]->methods == methods_of(Constant_VTABLE) &&
         goal->kids[0]->constant.value == QUESTION && goal->kids[1]->methods == methods_of(Or_VTABLE);
}

/* "No" if it is too hard to tell. */
static bool answer_question(void *solver, const KleeQuery *query, Validity *validity) {
  KleeQuery never = {query->constraints, new_equality(1, query->goal->kids[1])};
  bool is_never;
  attempted = &never;
  *validity = our_truth(solver, &never, &is_never) && !is_never ? VALID : INVALID;
  attempted = NULL;
  release(never.goal);
  return true;
}

static bool validity(void *solver, const KleeQuery *query, Validity *result) {
  if (is_question(query->goal)) return answer_question(solver, query, result);
  begin_attempt(query);
  bool is_answered = our_validity(solver, query, result);
  return end_attempt(query) ? is_answered : our_validity(solver, query, result);
}

static bool value(void *solver, const KleeQuery *query, KleeExpr **result) {
  begin_attempt(query);
  bool is_answered = our_value(solver, query, result);
  return end_attempt(query) ? is_answered : our_value(solver, query, result);
}

static bool initial_values(void *solver, const KleeQuery *query, const void *wanted, KleeVector *values, bool *has_model) {
  begin_attempt(query);
  bool is_answered = our_initial_values(solver, query, wanted, values, has_model);
  if (end_attempt(query)) return is_answered;
  free(values->begin); /* It is empty. */
  *values = (KleeVector){0};
  return our_initial_values(solver, query, wanted, values, has_model);
}

Function hunt_method(int method, Function ours) {
  bool is_possible = klee_symbols[NEW_EQUALITY].address && klee_symbols[PUSH_CONSTRAINT].address && klee_symbols[PIN_COUNTER].address;
  if (!settings.hunt_seeds || !is_possible) return ours;
  switch (method) {
    case COMPUTE_VALIDITY: return read_seeds(), our_validity = (__typeof__(our_validity))ours, (Function)validity;
    case COMPUTE_TRUTH: return our_truth = (__typeof__(our_truth))ours, (Function)truth;
    case COMPUTE_VALUE: return our_value = (__typeof__(our_value))ours, (Function)value;
    case COMPUTE_INITIAL_VALUES: return our_initial_values = (__typeof__(our_initial_values))ours, (Function)initial_values;
    default: return ours;
  }
}

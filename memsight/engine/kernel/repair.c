/* Propagation-based local search (Niemetz, Preiner and Biere, 2016).

   It starts from the hints, which are the models of the path so far and nearly fit. A move picks a false conjunct,
   pushes the value "true" down to some inputs (invert.c), and evaluates the gates that those inputs reach. A move
   that makes more conjuncts false is mostly undone. After too many moves without progress the search restarts.

   It is sound because it never refutes, and answers only with an assignment under which it has evaluated every
   conjunct to true. */
#include "repair.h"

#include "invert.h"

enum { UPDATE_WORK = 20, MOVE_WORK = 60 };

enum { NO_CONJUNCT = -2, HOLDS = -1 };

typedef struct {
  Problem *problem;
  GateSet stale;
  Move move;
  int *broken, broken_count; /* the conjuncts that are false */
  int *places;               /* for each gate, its place in `broken`, or HOLDS or NO_CONJUNCT */
} Repair;

static void file_conjunct(Repair *r, int gate) {
  bool holds = r->problem->values.at[gate];
  if (!holds && r->places[gate] == HOLDS) {
    r->broken[r->places[gate] = r->broken_count++] = gate;
  } else if (holds && r->places[gate] >= 0) {
    int last = r->broken[--r->broken_count];
    r->broken[r->places[last] = r->places[gate]] = last;
    r->places[gate] = HOLDS;
  }
}

static void start_from_hints(Repair *r) {
  Problem *p = r->problem;
  try_hints(p);
  for (int at = 0; at < p->root_count; at++)
    if (p->roots.at[at] != NONE) file_conjunct(r, p->roots.at[at]);
}

/* Exchanges the move's values with the assignment's, so that doing it twice takes the move back. */
static void exchange(Repair *r) {
  Problem *p = r->problem;
  for (int at = 0; at < r->move.count; at++) {
    Change *change = &r->move.changes[at];
    Word *value = table_find(&p->assignment, change->key.words), wanted = change->value;
    if (!value) continue;
    change->value = *value;
    *value = wanted;
    set_add(r->stale, change->reader);
    int array = p->gates.at[change->reader].base;
    if (array != NONE && p->read_count) set_add(r->stale, array); /* Other gates may read that cell too. */
  }
  size_t word = 0;
  for (int at; (at = set_take_first(p, r->stale, &word)) != NONE; p->work += UPDATE_WORK) {
    Word value = evaluate(p, at);
    if (value != p->values.at[at] || is_array(p->gates.at[at].op)) set_add_users(p, r->stale, at);
    p->values.at[at] = value;
    file_conjunct(r, at);
  }
}

/* Moves until it has a model or makes no more progress. If fewer conjuncts are false by then, the assignment
   becomes the hints. */
static void walk(Repair *r, uint64_t *limit) {
  Problem *p = r->problem;
  start_from_hints(r);
  int at_first = r->broken_count, fewest = at_first;
  for (uint64_t idle = 0; r->broken_count && idle < p->graph.thresholds.moves_to_restart && !is_spent(p, limit);) {
    int before = r->broken_count;
    find_move(p, r->broken[random_below(p, (Word)before)], &r->move);
    exchange(r);
    /* One in eight moves for the worse is kept, to escape a local minimum. */
    if (r->broken_count > before && random_below(p, 8)) exchange(r);
    idle = r->broken_count < fewest ? 0 : idle + 1;
    if (!idle) fewest = r->broken_count;
    p->work += MOVE_WORK;
  }
  if (r->broken_count < at_first) hint_assignment(p);
}

Outcome repair(Problem *p, uint64_t budget) {
  uint64_t limit = p->work + budget;
  Repair r = {.problem = p, .stale.at = calloc(set_words(p), sizeof(Word))};
  r.places = malloc((size_t)(p->count + p->root_count + 1) * sizeof(int));
  Outcome outcome = STUCK;
  if (r.stale.at && r.places) {
    r.broken = r.places + p->count;
    for (int at = 0; at < p->count; at++) r.places[at] = NO_CONJUNCT;
    for (int at = 0; at < p->root_count; at++)
      if (p->roots.at[at] != NONE) r.places[p->roots.at[at]] = HOLDS;
    do walk(&r, &limit);
    while (r.broken_count && !is_spent(p, &limit));
    assert(!r.broken_count == (last_broken(p) == NONE));
    outcome = r.broken_count ? UNDECIDED : SATISFIED;
  }
  free(r.stale.at);
  free(r.places);
  return outcome;
}

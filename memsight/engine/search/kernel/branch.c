#include "branch.h"

#include <stdlib.h>
#include <string.h>

#include "propagate.h"

enum { DEEPEST = 200, FIRST_ATTEMPT_FAILURES = 8 };

typedef struct {
  Problem *problem;
  uint64_t limit;    /* of the problem's work */
  int failures_left; /* before it starts again, with what it has learnt of the gates */
  float *blame;      /* for each gate, how often a split of it has failed */
  uint8_t *role;
} Search;

/* To the conjunct that is false. Splitting an operand that steers it tells most. */
enum { UNRELATED, FEEDS, STEERS };

static void mark(Search *search, int gate, uint8_t role) {
  if (gate != NONE && role > search->role[gate]) search->role[gate] = role;
}

static void mark_operands(Search *search, const Gate *gate) {
  const Problem *p = search->problem;
  const int *args = gate->args;
  if (gate->op == ITE) {
    mark(search, args[0], STEERS);
    if (is_fixed(p->facts[args[0]])) mark(search, args[2 - p->facts[args[0]].low], FEEDS);
  } else if (gate->op == SELECT) {
    mark(search, args[1], STEERS);
    mark(search, args[0], FEEDS);
  } else {
    Op op = gate->op;
    bool is_nonlinear = op == MUL || op == UDIV || op == UREM || op == SDIV || op == SREM;
    bool is_logic = gate->width == 1 && gate->inner == 1;
    mark(search, args[0], op == LOOKUP || op == MAP || is_nonlinear || is_logic ? STEERS : FEEDS);
    mark(search, args[1],
         op == SHL || op == LSHR || op == ASHR || op == STORE || is_nonlinear || is_logic ? STEERS : FEEDS);
    mark(search, args[2], FEEDS);
  }
}

static Word steps_of(const Problem *p, int at) {
  if (p->gates[at].domain == NONE) return steps_in(p->facts[at]);
  Word count = 0;
  for (int word = 0; word < BYTE_VALUES / 64; word++)
    count += (Word)__builtin_popcountll(p->domains[p->gates[at].domain].bits[word]);
  return count - 1;
}

/* Of the open gates under `broken`, the one with the fewest values for its blame. */
static int choose(Search *search, int broken) {
  Problem *p = search->problem;
  memset(search->role, UNRELATED, (size_t)broken);
  search->role[broken] = FEEDS;
  int best = NONE;
  float best_score = 0;
  for (int at = broken; at >= 0; at--) {
    const Gate *gate = &p->gates[at];
    if (!search->role[at]) continue;
    mark_operands(search, gate);
    bool is_free = gate->op == INPUT || gate->op == SELECT || gate->op == MAP;
    if (is_array(gate->op) || is_fixed(p->facts[at]) || !(is_free || search->role[at] == STEERS)) continue;
    float bits = (float)(64 - __builtin_clzll(steps_of(p, at) | 1));
    float score = (1 + search->blame[at]) / (bits + 1);
    if (score > best_score) best = at, best_score = score;
  }
  p->work += 4 * (uint64_t)broken;
  return best;
}

/* Two halves that together hold all the gate's values. The first has its value in the last assignment. */
static void split(const Problem *p, int at, Facts halves[2]) {
  Facts facts = p->facts[at];
  unsigned width = p->gates[at].width;
  Word mask = mask_of(width), half = facts.span / 2;
  bool upper_first = ((p->values[at] - facts.low) & mask) > half && holds(facts, width, p->values[at]);
  halves[upper_first] = (Facts){facts.low, half, 0, 0};
  halves[!upper_first] = (Facts){(facts.low + half + 1) & mask, facts.span - half - 1, 0, 0};
}

static Outcome descend(Search *search, int depth) {
  Problem *p = search->problem;
  int broken = problem_try(p);
  if (broken == NONE) return SATISFIED;
  if (p->work > search->limit || search->failures_left < 0 || depth == DEEPEST) return UNDECIDED;
  int gate = choose(search, broken);
  if (gate == NONE) return UNDECIDED;
  Facts halves[2];
  split(p, gate, halves);

  size_t facts_size = (size_t)p->count * sizeof *p->facts,
         domains_size = (size_t)p->domain_count * sizeof *p->domains;
  char *saved = malloc(facts_size + domains_size);
  if (!saved) return UNDECIDED;
  memcpy(saved, p->facts, facts_size);
  if (domains_size) memcpy(saved + facts_size, p->domains, domains_size);
  Outcome outcome = REFUTED;
  for (int side = 0; side < 2 && outcome == REFUTED; side++) {
    if (propagate_assumption(p, gate, halves[side])) {
      outcome = descend(search, depth + 1);
    } else {
      search->blame[gate] += 1;
      search->failures_left--;
    }
    memcpy(p->facts, saved, facts_size);
    if (domains_size) memcpy(p->domains, saved + facts_size, domains_size);
    p->work += 3 * (uint64_t)p->count;
    p->clock++; /* What has just been undone is no change. */
  }
  free(saved);
  return outcome;
}

Outcome branch(Problem *p, uint64_t budget) {
  Search search = {p, p->work + budget, 0, calloc((size_t)p->count, sizeof(float)), malloc((size_t)p->count)};
  Outcome outcome = UNDECIDED;
  for (int failures = FIRST_ATTEMPT_FAILURES; search.blame && search.role; failures *= 2) {
    search.failures_left = failures;
    outcome = descend(&search, 0);
    if (outcome != UNDECIDED || search.failures_left >= 0 || p->work > search.limit) break;
  }
  free(search.blame);
  free(search.role);
  return outcome;
}

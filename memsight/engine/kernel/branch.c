/* Branch and prune, with conflict-directed backjumping (Prosser, 1993) and restarts.

   At each node it evaluates the hints, moved into the current ranges. If a conjunct is false, it splits the range
   of one gate and propagates each part in turn. It prefers a gate with few values whose splits have often failed,
   as dom/wdeg does (Boussemart et al., 2004), and keeps those counts when it restarts. If a sweep has left cases, the
   first split is into those, as in cube and conquer (Heule et al., 2011).

   It is sound because the parts cover all the values that the gate had left, and a node is refuted only if all its
   parts are, or if one is for a reason that does not include the split. The cases likewise cover all models. A model
   has been evaluated. */
#include "branch.h"

#include "assignment.h"
#include "propagate.h"

/* How a gate is chosen and split. Restarts take these in turn, since each fails on some problems. */
typedef enum {
  UNDER_BROKEN, /* It halves the range of a gate under the conjunct that is false. */
  ANYWHERE,     /* It halves the range of any gate. */
  LOW_BITS,     /* It fixes a gate's lowest open bit, which is how a product becomes known. */
} Style;

typedef struct {
  Problem *problem;
  Style style;
  bool keeps_values;     /* It tries a gate's last value by itself first, which finds an easy model sooner. */
  uint64_t limit;        /* of the problem's work */
  int64_t failures_left; /* before the next restart */
  uint8_t *role;
  ARRAY_OF(char) saved; /* the states and domains before each decision */
} Search;

/* A gate's role in the conjunct that is false. It STEERS if it is a condition, an index or a factor, whose
   splitting narrows the other gates most. */
enum { UNRELATED, FEEDS, STEERS };

static void mark(Search *search, int gate, uint8_t role) {
  if (gate != NONE && role > search->role[gate]) search->role[gate] = role;
}

static void mark_operands(Search *search, const Gate *gate) {
  const Problem *p = search->problem;
  const int *args = gate->args;
  if (gate->op == ITE) {
    mark(search, args[0], STEERS);
    if (is_fixed(range_of(p, args[0]))) mark(search, args[2 - range_of(p, args[0]).low], FEEDS);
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
  const Gate *gate = &p->gates.at[at];
  return gate->domain == NONE ? steps_in(range_of(p, at)) : domain_count(domain_of(p, at), gate->node->map) - 1;
}

/* The cost of splitting a gate: the bits that it has open or, for LOW_BITS, the place of the lowest of them. */
static unsigned split_cost(const Search *search, int at) {
  if (search->style == LOW_BITS) return known_low_bits(range_of(search->problem, at));
  return 64 - (unsigned)__builtin_clzll(steps_of(search->problem, at) | 1);
}

/* If so, its operands are not why a conjunct is false. */
static bool has_its_one_value(const Problem *p, int at) {
  return !is_array(p->gates.at[at].op) && is_fixed(range_of(p, at)) && range_of(p, at).low == p->values.at[at];
}

/* Of the gates with several values, the one with the most failures for its cost. */
static int choose(Search *search, int broken) {
  Problem *p = search->problem;
  int top = search->style == ANYWHERE ? p->count - 1 : broken;
  memset(search->role, UNRELATED, (size_t)top + 1);
  search->role[broken] = FEEDS;
  if (search->style == ANYWHERE)
    for (int at = 0; at < p->root_count; at++) mark(search, p->roots.at[at], FEEDS);
  int best = NONE;
  float best_score = 0;
  for (int at = top; at >= 0; at--) {
    const Gate *gate = &p->gates.at[at];
    if (!search->role[at]) continue;
    if (search->style != ANYWHERE && has_its_one_value(p, at)) continue;
    mark_operands(search, gate);
    bool is_free = gate->op == INPUT || gate->op == SELECT || gate->op == MAP;
    if (is_array(gate->op) || is_fixed(range_of(p, at)) || !(is_free || search->role[at] == STEERS)) continue;
    if (search->style == LOW_BITS && search->role[at] != STEERS) continue;
    float score = (1 + p->blame.at[at]) / (float)(split_cost(search, at) + 1);
    if (score > best_score) best = at, best_score = score;
  }
  p->work += 8 * (uint64_t)top;
  return best;
}

/* Parts that together hold all the gate's values, and their number. The first has the gate's value in the
   last assignment, or else one near it that is still possible. */
static int split(const Search *search, int at, Range parts[3]) {
  const Problem *p = search->problem;
  Range range = range_of(p, at);
  assert(!is_fixed(range));
  unsigned width = p->gates.at[at].width;
  Word value = p->values.at[at], mask = mask_of(width);
  if (search->style == LOW_BITS) {
    Word bit = (Word)1 << known_low_bits(range);
    parts[0] = with_bits(width, bit & ~value, bit & value);
    parts[1] = with_bits(width, bit & value, bit & ~value);
    return 2;
  }
  value = nearest_value(p, at, value);
  Word place = holds(range, width, value) ? (value - range.low) & mask : 0;
  if (search->keeps_values) {
    int count = 0;
    parts[count++] = (Range){(range.low + place) & mask, 0, 0, 0};
    if (place < range.span)
      parts[count++] = (Range){(range.low + place + 1) & mask, range.span - place - 1, 0, 0};
    if (place) parts[count++] = (Range){range.low, place - 1, 0, 0};
    return count;
  }
  Word half = range.span / 2;
  parts[place > half] = (Range){range.low, half, 0, 0};
  parts[place <= half] = (Range){(range.low + half + 1) & mask, range.span - half - 1, 0, 0};
  return 2;
}

/* Saves the ranges and domains for that depth, or restores them. */
static void keep(Search *search, int depth, bool is_restoring) {
  Problem *p = search->problem;
  size_t states = (size_t)p->count * sizeof(State), domains = (size_t)p->domain_words * sizeof(Word);
  char *saved = search->saved.at + (size_t)depth * (states + domains);
  if (is_restoring) {
    memcpy(p->states.at, saved, states);
    memcpy(p->domains.at, saved + states, domains);
  } else {
    memcpy(saved, p->states.at, states);
    memcpy(saved + states, p->domains.at, domains);
  }
  memset(p->to_derive.at, 0, set_words(p) * sizeof(Word));
  memset(p->to_spread.at, 0, set_words(p) * sizeof(Word));
  p->work += 4 * (uint64_t)p->count;
}

static bool may_descend(Search *search, int depth) {
  Problem *p = search->problem;
  size_t bytes = (size_t)(depth + 1) * ((size_t)p->count * sizeof(State) + (size_t)p->domain_words * sizeof(Word));
  const Thresholds *most = &p->graph.thresholds;
  return !is_spent(p, &search->limit) && search->failures_left >= 0 && (Word)depth < most->deepest_decision &&
         bytes <= most->search_bytes && RESERVE(search->saved, bytes);
}

/* With REFUTED, the problem's reason says what that rests on. */
static Outcome descend(Search *search, int depth) {
  Problem *p = search->problem;
  int broken = try_hints(p);
  if (broken == NONE) return SATISFIED;
  int gate = may_descend(search, depth) ? choose(search, broken) : NONE;
  if (gate == NONE) return UNDECIDED;
  Range parts[3];
  int part_count = split(search, gate, parts);
  Reason reason = p->states.at[gate].reason; /* The parts cover only the values that it has left. */
  Word last_bit = p->graph.thresholds.decision_bits - 1, decision = (Word)1 << least((Word)depth, last_bit);
  keep(search, depth, false);
  for (int part = 0; part < part_count; part++) {
    Outcome outcome = REFUTED;
    p->reason = (Reason){0, decision};
    if (narrow(p, gate, parts[part]) && propagate(p)) {
      outcome = descend(search, depth + 1);
    } else {
      p->blame.at[gate] += 1;
      search->failures_left--;
    }
    keep(search, depth, true);
    /* A conflict that does not rest on this decision holds for the other parts too. */
    if (outcome != REFUTED || !(p->reason.decisions & decision)) return outcome;
    add_reason(&reason, p->reason);
  }
  if ((Word)depth <= last_bit) reason.decisions &= ~decision; /* Deeper ones share the last bit. */
  p->reason = reason;
  return REFUTED;
}

/* Fixes the gates of a case, and hints inputs that give them those values. False if that is a conflict. */
static bool enter_case(Problem *p, int number) {
  const Cases *cases = &p->cases;
  const Word *values = cases->values.at + (size_t)number * (size_t)(cases->gate_count + cases->level);
  const int *gates = cases->gates.at;
  int at = 0;
  for (; at < cases->gate_count; at++)
    if (!narrow(p, gates[at], exactly(p->gates.at[gates[at]].width, values[at]))) return false;
  for (; at < cases->gate_count + cases->level; at++)
    if (p->gates.at[gates[at]].op == INPUT) hint(&p->graph, input_key(p, gates[at]), values[at]);
  return propagate(p);
}

/* As `descend`, but the first decision is among the sweep's cases. Those that are refuted stay so. */
static Outcome descend_into_cases(Search *search) {
  Problem *p = search->problem;
  Cases *cases = &p->cases;
  const Word decision = 1;
  for (; cases->refuted < cases->count; cases->refuted++) {
    if (!may_descend(search, 0)) return UNDECIDED;
    keep(search, 0, false);
    p->reason = (Reason){0, decision};
    Outcome outcome = enter_case(p, cases->refuted) ? descend(search, 1) : REFUTED;
    keep(search, 0, true);
    if (outcome != REFUTED || !(p->reason.decisions & decision)) return outcome;
    cases->conjuncts |= p->reason.conjuncts;
  }
  p->reason = (Reason){cases->conjuncts, 0};
  return REFUTED;
}

static bool has_product(const Problem *p) {
  for (int at = 0; at < p->count; at++) {
    const Gate *gate = &p->gates.at[at];
    if (gate->op == MUL && !is_fixed(range_of(p, gate->args[0])) && !is_fixed(range_of(p, gate->args[1])))
      return true;
  }
  return false;
}

Outcome branch(Problem *p, uint64_t budget) {
  uint64_t limit = p->work + budget;
  if (!propagate(p)) return REFUTED;
  Search search = {.problem = p, .role = malloc((size_t)p->count + 1)};
  int styles = has_product(p) ? LOW_BITS + 1 : LOW_BITS, stuck = search.role ? 0 : styles;
  Outcome outcome = UNDECIDED;
  for (; outcome == UNDECIDED && !is_spent(p, &limit) && stuck < styles; p->attempts++) {
    search.keeps_values = p->attempts == 0;
    search.style = (Style)(p->attempts % styles);
    search.failures_left = (int64_t)p->graph.thresholds.first_failures << least((Word)(p->attempts / styles), 40);
    /* A product's bounds seldom fail, so one descent could take the whole budget. */
    search.limit = styles > LOW_BITS ? least(limit, p->work + budget / 2) : limit;
    outcome = p->cases.count && search.style == UNDER_BROKEN ? descend_into_cases(&search) : descend(&search, 0);
    assert(outcome != REFUTED || !p->reason.decisions);
    bool has_run_out = search.failures_left < 0 || p->work > search.limit;
    stuck = has_run_out ? 0 : stuck + 1;
  }
  free(search.saved.at);
  free(search.role);
  return outcome == UNDECIDED && stuck == styles ? STUCK : outcome;
}

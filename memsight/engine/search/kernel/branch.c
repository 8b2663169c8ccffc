#include "branch.h"

#include <stdlib.h>
#include <string.h>

#include "propagate.h"

enum { DEEPEST = 200, FIRST_ATTEMPT_FAILURES = 8 };

/* Attempts take these in turn, since each is helpless on some problems. */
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
  int64_t failures_left; /* before it starts again, with what it has learnt of the gates */
  float *blame;          /* for each gate, how often a split of it has failed */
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

/* About how many splits it takes before the gate tells much. */
static unsigned distance(const Search *search, int at) {
  if (search->style == LOW_BITS) return known_low_bits(search->problem->facts[at]);
  return 64 - (unsigned)__builtin_clzll(steps_of(search->problem, at) | 1);
}

/* The open gate that has failed most often for its distance. */
static int choose(Search *search, int broken) {
  Problem *p = search->problem;
  int top = search->style == ANYWHERE ? p->count - 1 : broken;
  memset(search->role, UNRELATED, (size_t)top + 1);
  search->role[broken] = FEEDS;
  if (search->style == ANYWHERE)
    for (int at = 0; at < p->root_count; at++) search->role[p->roots[at]] = FEEDS;
  int best = NONE;
  float best_score = 0;
  for (int at = top; at >= 0; at--) {
    const Gate *gate = &p->gates[at];
    if (!search->role[at]) continue;
    mark_operands(search, gate);
    bool is_free = gate->op == INPUT || gate->op == SELECT || gate->op == MAP;
    if (is_array(gate->op) || is_fixed(p->facts[at]) || !(is_free || search->role[at] == STEERS)) continue;
    if (search->style == LOW_BITS && search->role[at] != STEERS) continue;
    float score = (1 + search->blame[at]) / (float)(distance(search, at) + 1);
    if (score > best_score) best = at, best_score = score;
  }
  p->work += 4 * (uint64_t)top;
  return best;
}

/* Parts that together hold all the gate's values, and their number. The first has the gate's value in the
   last assignment, if that is still possible. */
static int split(const Search *search, int at, Facts parts[3]) {
  const Problem *p = search->problem;
  Facts facts = p->facts[at];
  unsigned width = p->gates[at].width;
  Word value = p->values[at], mask = mask_of(width);
  if (search->style == LOW_BITS) {
    Word bit = (Word)1 << known_low_bits(facts);
    parts[0] = with_bits(width, bit & ~value, bit & value);
    parts[1] = with_bits(width, bit & value, bit & ~value);
    return 2;
  }
  Word place = holds(facts, width, value) ? (value - facts.low) & mask : 0;
  if (search->keeps_values) {
    int count = 0;
    parts[count++] = (Facts){(facts.low + place) & mask, 0, 0, 0};
    if (place < facts.span)
      parts[count++] = (Facts){(facts.low + place + 1) & mask, facts.span - place - 1, 0, 0};
    if (place) parts[count++] = (Facts){facts.low, place - 1, 0, 0};
    return count;
  }
  Word half = facts.span / 2;
  parts[place > half] = (Facts){facts.low, half, 0, 0};
  parts[place <= half] = (Facts){(facts.low + half + 1) & mask, facts.span - half - 1, 0, 0};
  return 2;
}

static Outcome descend(Search *search, int depth) {
  Problem *p = search->problem;
  int broken = problem_try(p);
  if (broken == NONE) return SATISFIED;
  if (p->work > search->limit || search->failures_left < 0 || depth == DEEPEST) return UNDECIDED;
  int gate = choose(search, broken);
  if (gate == NONE) return UNDECIDED;
  Facts parts[3];
  int part_count = split(search, gate, parts);

  size_t facts_size = (size_t)p->count * sizeof *p->facts,
         domains_size = (size_t)p->domain_count * sizeof *p->domains;
  char *saved = malloc(facts_size + domains_size);
  if (!saved) return UNDECIDED;
  memcpy(saved, p->facts, facts_size);
  if (domains_size) memcpy(saved + facts_size, p->domains, domains_size);
  Outcome outcome = REFUTED;
  for (int part = 0; part < part_count && outcome == REFUTED; part++) {
    if (propagate_assumption(p, gate, parts[part])) {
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

static bool has_product(const Problem *p) {
  for (int at = 0; at < p->count; at++) {
    const Gate *gate = &p->gates[at];
    if (gate->op == MUL && !is_fixed(p->facts[gate->args[0]]) && !is_fixed(p->facts[gate->args[1]]))
      return true;
  }
  return false;
}

Outcome branch(Problem *p, uint64_t budget) {
  Search search = {.problem = p};
  uint64_t limit = p->work + budget;
  search.blame = calloc((size_t)p->count, sizeof *search.blame);
  search.role = malloc((size_t)p->count);
  int styles = has_product(p) ? LOW_BITS + 1 : LOW_BITS;
  int stuck = search.blame && search.role ? 0 : styles;
  Outcome outcome = UNDECIDED;
  for (int attempt = 0; outcome == UNDECIDED && p->work <= limit && stuck < styles; attempt++) {
    search.keeps_values = attempt == 0;
    search.style = (Style)(attempt % styles);
    search.failures_left = (int64_t)FIRST_ATTEMPT_FAILURES << (attempt / styles);
    /* A product's bounds seldom fail, so one descent could take the whole budget. */
    search.limit = styles > LOW_BITS ? least(limit, p->work + budget / styles) : limit;
    outcome = descend(&search, 0);
    stuck = search.failures_left >= 0 ? stuck + 1 : 0; /* More failures would not have helped it. */
  }
  free(search.blame);
  free(search.role);
  return outcome;
}

/* Transitivity. Ranges cannot refute x < y, y ≤ z and z ≤ x, which is what sorting and searching ask about.

   Each comparison whose truth is known is an edge of a graph, from the smaller operand to the larger, and an
   equality is an edge each way. We search upwards and downwards from an operand of a new comparison, the *anchor*.

   It is sound because b ≤ anchor ≤ a if the search upwards reaches a and the one downwards b. That contradicts
   a < b, and it contradicts a ≠ b if the same holds the other way round. The conflict is that comparison, with the
   edges on the way. The signed and the unsigned order are searched apart. */
#include "order.h"

typedef enum { UP, DOWN } Direction;

typedef struct {
  Problem *problem;
  Op order; /* ULT or SLT */
  int anchor;
  int *edges[2]; /* by direction: for each gate, the comparison by which it was reached, or NONE */
  int *reached, count;
} Walk;

/* Ranges already know all about a comparison with a constant. */
static bool is_known_comparison(const Problem *p, int at) {
  const Gate *gate = &p->gates.at[at];
  if (gate->op != EQ && gate->op != ULT && gate->op != SLT) return false;
  return is_fixed(range_of(p, at)) && !is_fixed(range_of(p, gate->args[0])) && !is_fixed(range_of(p, gate->args[1]));
}

static int other_operand(const Gate *comparison, int gate) { return comparison->args[comparison->args[0] == gate]; }

static bool leads(const Walk *w, int comparison, int from, Direction direction) {
  const Gate *gate = &w->problem->gates.at[comparison];
  bool holds = range_of(w->problem, comparison).low;
  if (gate->op == EQ) return holds;
  int smaller = gate->args[!holds];
  return gate->op == w->order && (from == smaller) == (direction == UP);
}

static void search(Walk *w, Direction direction) {
  Problem *p = w->problem;
  int *edges = w->edges[direction];
  for (int at = 0; at < p->count; at++) edges[at] = NONE;
  w->count = 0;
  w->reached[w->count++] = edges[w->anchor] = w->anchor;
  for (int next = 0; next < w->count; next++) {
    int from = w->reached[next];
    for (int user = p->gates.at[from].first_user; user < p->gates.at[from + 1].first_user; user++) {
      int edge = p->users.at[user];
      if (!is_known_comparison(p, edge) || !leads(w, edge, from, direction)) continue;
      int to = other_operand(&p->gates.at[edge], from);
      if (edges[to] == NONE) edges[to] = edge, w->reached[w->count++] = to;
    }
  }
  p->work += (uint64_t)p->count;
}

static void rely_on_way(const Walk *w, int gate, Direction direction) {
  while (gate != w->anchor) {
    int edge = w->edges[direction][gate];
    rely_on(w->problem, edge);
    gate = other_operand(&w->problem->gates.at[edge], gate);
  }
}

/* Whether b ≤ anchor ≤ a. */
static bool is_no_less(const Walk *w, int a, int b) { return w->edges[UP][a] != NONE && w->edges[DOWN][b] != NONE; }

static bool is_contradicted(const Walk *w, int comparison) {
  Problem *p = w->problem;
  const Gate *gate = &p->gates.at[comparison];
  int a = gate->args[0], b = gate->args[1];
  bool holds = range_of(p, comparison).low;
  bool says_less = gate->op == w->order && holds, says_unequal = gate->op == EQ && !holds;
  if (!is_no_less(w, a, b) || !(says_less || (says_unequal && is_no_less(w, b, a)))) return false;
  p->reason = p->states.at[comparison].reason;
  rely_on_way(w, a, UP), rely_on_way(w, b, DOWN);
  if (says_unequal) rely_on_way(w, b, UP), rely_on_way(w, a, DOWN);
  return true;
}

static bool has_conflict_at_anchor(Walk *w) {
  const Problem *p = w->problem;
  search(w, DOWN), search(w, UP);
  for (int *gate = w->reached; gate < w->reached + w->count; gate++)
    for (int user = p->gates.at[*gate].first_user; user < p->gates.at[*gate + 1].first_user; user++)
      if (is_known_comparison(p, p->users.at[user]) && is_contradicted(w, p->users.at[user])) return true;
  return false;
}

bool has_order_conflict(Problem *p) {
  static ARRAY_OF(int) room;
  if (!RESERVE(room, 3 * (size_t)p->count)) return false;
  Walk w = {p, .edges = {room.at, room.at + p->count}, .reached = room.at + 2 * p->count};
  uint64_t anchors = 0;
  for (int at = p->count - 1; at >= 0 && anchors < p->graph.thresholds.order_anchors; at--) {
    if (!is_known_comparison(p, at)) continue;
    const Gate *gate = &p->gates.at[at];
    anchors++, w.anchor = gate->args[0];
    for (int is_signed = 0; is_signed < 2; is_signed++) {
      w.order = is_signed ? SLT : ULT;
      if ((gate->op == EQ || gate->op == w.order) && has_conflict_at_anchor(&w)) return true;
    }
  }
  return false;
}

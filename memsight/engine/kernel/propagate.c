/* Constraint propagation over ranges and domains, in the manner of HC4 (Benhamou et al., 1999).

   Each round is a pass down, in which a gate's range narrows its operands' (`backward`), and a pass up, in which
   the operands' ranges narrow the gate's (`forward`). Only the gates next to a change are visited. It ends when
   nothing changes, or after a fixed number of rounds.

   It is sound because each step removes only values that the gate has in no model. So an empty range means that
   there is no model, and stopping early loses only precision. Each step adds the reasons of the ranges that it
   read to the range that it wrote, so the reason of the empty range is a conflict. */
#include "propagate.h"

#include "backward.h"
#include "forward.h"
#include "reads.h"

enum { GATE_WORK = 30 };

static bool derive_gate(Problem *p, int at) {
  const Gate *gate = &p->gates.at[at];
  assert(gate->args[0] != NONE);
  p->reason = (Reason){0};
  if (is_array(gate->op)) return set_add_users(p, p->to_derive, at), true;
  if (gate->op == MAP) return derive_map(p, at);
  if (gate->op == LOOKUP || gate->op == SELECT) return narrow_read(p, at);
  if (p->states.at[at].is_constrained) set_add(p->to_spread, at);
  Range ranges[3] = {rely_on(p, gate->args[0])};
  int dead_arm = gate->op == ITE && is_fixed(ranges[0]) ? 1 + (int)ranges[0].low : NONE;
  for (int arg = 1; arg < 3 && gate->args[arg] != NONE; arg++)
    if (arg != dead_arm) ranges[arg] = rely_on(p, gate->args[arg]);
  return derive(p, at, forward(gate->node, gate->inner, ranges[0], ranges[1], ranges[2]));
}

static bool spread_gate(Problem *p, int at) {
  const Gate *gate = &p->gates.at[at];
  if (gate->op == ARRAY) return narrow_cells(p, at);
  if (gate->op == MAP) return narrow_domain(p, gate->args[0], at);
  if (gate->domain != NONE && !narrow_domain(p, at, at)) return false;
  if (gate->op == INPUT || !p->states.at[at].is_constrained) return true;
  p->reason = (Reason){0};
  return gate->op == LOOKUP || gate->op == SELECT ? narrow_read(p, at) : backward(p, at);
}

static bool pass_up(Problem *p) {
  size_t word = 0;
  for (int at; (at = set_take_first(p, p->to_derive, &word)) != NONE; p->work += GATE_WORK)
    if (!derive_gate(p, at)) return false;
  return true;
}

static bool pass_down(Problem *p) {
  for (size_t word = set_words(p); word--;)
    for (Word below = ~(Word)0, *bits = &p->to_spread.at[word]; *bits & below; p->work += GATE_WORK) {
      unsigned bit = 63 - (unsigned)__builtin_clzll(*bits & below);
      below = mask_of(bit);
      *bits ^= (Word)1 << bit;
      if (!spread_gate(p, (int)(64 * word + bit))) return false;
    }
  return true;
}

static bool is_settled(const Problem *p) {
  Word waiting = 0;
  for (size_t word = 0; word < set_words(p); word++) waiting |= p->to_spread.at[word] | p->to_derive.at[word];
  return !waiting;
}

bool propagate(Problem *p) {
  for (uint64_t round = 0; round < p->graph.thresholds.propagation_rounds && !is_settled(p); round++)
    if (!pass_down(p) || !pass_up(p)) return false;
  return true;
}

bool assert_conjuncts(Problem *p) {
  /* The newest go first, so that an older conjunct that adds nothing stays out of the reasons. */
  for (int at = p->root_count - 1; at >= 0; at--) {
    int root = p->roots.at[at];
    p->reason = (Reason){conjunct_bit(p, at), 0};
    if (root == NONE) continue;
    if (!narrow(p, root, exactly(1, 1))) return false;
    if (p->gates.at[root].op == MAP && !spread_gate(p, root)) return false;
  }
  return true;
}

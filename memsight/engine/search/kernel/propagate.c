#include "propagate.h"

#include "backward.h"
#include "forward.h"
#include "reads.h"

/* Bounds can creep by one a round, as under x < y and y < x, so the rounds are limited. */
enum { MOST_ROUNDS = 6, GATE_WORK = 25 };

bool narrow(Problem *p, int gate, Facts more) {
  Facts *facts = &p->facts[gate], old = *facts;
  if (!meet(facts, more, p->gates[gate].width)) return false;
  if (facts->span != old.span || facts->zeros != old.zeros || facts->ones != old.ones)
    p->changed[gate] = p->clock;
  return true;
}

static bool has_changed_operand(const Problem *p, const Gate *gate, uint32_t since) {
  for (int at = 0; at < 3 && gate->args[at] != NONE; at++)
    if (p->changed[gate->args[at]] >= since) return true;
  return false;
}

/* Visits what has changed at `since` or later. */
static bool pass_up(Problem *p, uint32_t since) {
  for (int at = 0; at < p->count; at++) {
    const Gate *gate = &p->gates[at];
    if (!has_changed_operand(p, gate, since)) continue;
    p->work += GATE_WORK;
    bool possible = true;
    if (is_array(gate->op)) p->changed[at] = p->clock;
    else if (gate->op == MAP || gate->op == LOOKUP || gate->op == SELECT) possible = narrow_read(p, at);
    else possible = narrow(p, at, forward(p, gate));
    if (!possible) return false;
  }
  return true;
}

static bool pass_down(Problem *p, uint32_t since) {
  for (int at = p->count - 1; at >= 0; at--) {
    const Gate *gate = &p->gates[at];
    bool possible = true;
    if (gate->op == CONST || is_array(gate->op)) continue;
    if (gate->op == INPUT) {
      if (p->changed[at] >= since && gate->domain != NONE) possible = narrow_domain(p, at);
    } else if (gate->op == MAP || gate->op == LOOKUP || gate->op == SELECT) {
      /* The way up has already done both directions for what it changed. */
      if (p->changed[at] == p->clock) possible = narrow_read(p, at);
    } else if (p->changed[at] >= since || has_changed_operand(p, gate, since)) {
      p->work += GATE_WORK;
      possible = backward(p, at);
    }
    if (!possible) return false;
  }
  return true;
}

static bool has_changed(const Problem *p) {
  for (int at = 0; at < p->count; at++)
    if (p->changed[at] == p->clock) return true;
  return false;
}

/* What has changed at the present time is the cause. */
static bool settle(Problem *p, uint32_t since) {
  for (int round = 0; round < MOST_ROUNDS; round++) {
    p->work += 4 * (uint64_t)p->count;
    if (!pass_down(p, since)) return false;
    if (!has_changed(p)) break;
    since = p->clock++;
    if (!pass_up(p, since)) return false;
    since = p->clock++;
  }
  p->clock++;
  return true;
}

bool propagate_conjuncts(Problem *p) {
  /* First the conjuncts on one byte, since they are cheap and shrink every table that follows. */
  for (int at = 0; at < p->root_count; at++) {
    int root = p->roots[at];
    if (p->gates[root].op == MAP && !(narrow(p, root, exactly(1, 1)) && narrow_read(p, root))) return false;
  }
  if (!pass_up(p, 0)) return false;
  uint32_t since = p->clock++;
  for (int at = 0; at < p->root_count; at++)
    if (!narrow(p, p->roots[at], exactly(1, 1))) return false;
  return settle(p, since);
}

bool propagate_assumption(Problem *p, int gate, Facts assumed) {
  return narrow(p, gate, assumed) && settle(p, p->clock);
}

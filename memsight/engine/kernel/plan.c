#include "plan.h"

#include "forward.h"

static bool says_more_than_operands(const Problem *p, int at) {
  const Gate *gate = &p->gates.at[at];
  if (!p->states.at[at].is_constrained || gate->op == MAP) return false; /* A map has narrowed its pivot. */
  if (gate->domain != NONE || gate->op == LOOKUP || gate->op == SELECT) return true;
  Range operands[3] = {{0}}, implied = gate->node->range;
  for (int arg = 0; arg < 3 && gate->args[arg] != NONE; arg++) operands[arg] = range_of(p, gate->args[arg]);
  meet(&implied, forward(gate->node, gate->inner, operands[0], operands[1], operands[2]), gate->width);
  return !within(implied, range_of(p, at), gate->width);
}

/* Fills `operands` with the gates whose columns it needs, and returns how many there are. */
static int varying_operands(const Problem *p, const Plan *plan, int at, int operands[3]) {
  const Gate *gate = &p->gates.at[at];
  int count = 0;
  for (int arg = 0; arg < 3 && gate->args[arg] != NONE && !plan->uses[at].is_free; arg++) {
    int test = gate->args[0];
    bool is_dead_arm = gate->op == ITE && is_constant(p, test) && arg == 1 + (int)range_of(p, test).low;
    if (!is_dead_arm && !is_constant(p, gate->args[arg])) operands[count++] = gate->args[arg];
  }
  return count;
}

static void mark_needed(const Problem *p, Plan *plan) {
  int operands[3];
  for (int at = 0; at < p->count; at++) {
    bool is_free = plan->uses[at].is_free || p->gates.at[at].op == INPUT;
    bool is_checked = !is_free && says_more_than_operands(p, at);
    plan->uses[at] = (Use){is_checked, is_checked, is_free, NONE, NONE, NONE};
  }
  for (int at = p->count - 1; at >= 0; at--)
    if (plan->uses[at].is_needed)
      for (int arg = varying_operands(p, plan, at, operands) - 1; arg >= 0; arg--)
        plan->uses[operands[arg]].is_needed = true;
}

/* Inputs are taken in the order in which the path's conjuncts first combine them with something. */
static void assign_levels(const Problem *p, Plan *plan) {
  Use *uses = plan->uses;
  int operands[3];
  plan->level_count = 0;
  for (int at = 0; at < p->count; at++) {
    if (!uses[at].is_needed || uses[at].is_free || maps_input(p, plan, at)) continue;
    uses[at].level = 0;
    for (int arg = 0, count = varying_operands(p, plan, at, operands); arg < count; arg++) {
      int operand = operands[arg], source = maps_input(p, plan, operand) ? p->gates.at[operand].args[0] : operand;
      if (uses[source].level == NONE) {
        uses[source].level = plan->level_count++;
        uses[source].is_needed = true;
      }
      uses[operand].level = uses[source].level;
      if (uses[source].level > uses[at].level) uses[at].level = uses[source].level;
    }
  }
}

static void sort_by_level(const Problem *p, Plan *plan) {
  int *starts = plan->starts;
  memset(starts, 0, (size_t)(plan->level_count + 2) * sizeof *starts);
  for (int at = 0; at < p->count; at++)
    if (plan->uses[at].is_needed) starts[plan->uses[at].level + 2]++;
  for (int level = 0; level < plan->level_count; level++) starts[level + 2] += starts[level + 1];
  /* Within a level: its input, the maps of that, then the rest. */
  for (int kind = 0; kind < 3; kind++)
    for (int at = 0; at < p->count; at++) {
      const Use *use = &plan->uses[at];
      if (use->is_needed && kind == (use->is_free ? 0 : maps_input(p, plan, at) ? 1 : 2))
        plan->order[starts[use->level + 1]++] = at;
    }
}

static void note_use(Use *use, int position, int level) {
  if (position > use->last_user) use->last_user = position, use->last_level = level;
}

static void find_last_users(const Problem *p, Plan *plan) {
  int operands[3];
  for (int position = plan->starts[plan->level_count] - 1; position >= 0; position--) {
    int at = plan->order[position];
    const Use *use = &plan->uses[at];
    if (maps_input(p, plan, at)) continue;
    /* An array has no column of its own: its reads look at its writes' indices and values. */
    bool passes_on = is_array(p->gates.at[at].op);
    for (int arg = varying_operands(p, plan, at, operands) - 1; arg >= 0; arg--)
      note_use(&plan->uses[operands[arg]], passes_on ? use->last_user : position,
               passes_on ? use->last_level : use->level);
  }
}

void plan_levels(const Problem *p, Plan *plan) {
  mark_needed(p, plan);
  assign_levels(p, plan);
  if (!plan->level_count) return;
  sort_by_level(p, plan);
  find_last_users(p, plan);
}

#include "problem.h"

#include <poll.h>

enum { LOAD_WORK = 20, WORK_BETWEEN_POLLS = 100000 };

static bool add_gate(Problem *p, Node *node) {
  if (!RESERVE(p->gates, p->count + 2) || (node->map && !map_make_planes(node->map))) return false;
  Gate *gate = &p->gates.at[p->count];
  *gate = (Gate){node->op, node->width, 0, {NONE, NONE, NONE}, NONE, NONE, 0, node};
  for (int at = 2; at >= 0; at--) {
    if (node->args[at] == NONE) continue;
    const Node *arg = &p->graph.nodes.at[node->args[at]];
    assert(arg->seen == p->number && arg->gate < p->count);
    gate->args[at] = arg->gate;
    gate->inner = arg->width;
    p->gates.at[arg->gate].first_user++; /* Until `list_users`, this is the number of users. */
  }
  if (node->op == ARRAY) gate->base = p->count;
  else if (gate->args[0] != NONE && is_array(p->gates.at[gate->args[0]].op))
    gate->base = p->gates.at[gate->args[0]].base;
  if (node->map && node->op != MAP) {
    gate->domain = p->domain_words;
    p->domain_words += (int)domain_words(node->map);
  }
  node->seen = p->number;
  node->gate = p->count++;
  return true;
}

static bool add_cone(Problem *p, int root) {
  Node *nodes = p->graph.nodes.at;
  if (!RESERVE(p->stack, nodes[root].depth + 2)) return false;
  int depth = 0;
  if (nodes[root].seen != p->number) p->stack.at[depth++] = root;
  while (depth) {
    Node *node = &nodes[p->stack.at[depth - 1]];
    int at = 0;
    while (at < 3 && (node->args[at] == NONE || nodes[node->args[at]].seen == p->number)) at++;
    if (at < 3) p->stack.at[depth++] = node->args[at];
    else if (add_gate(p, node)) depth--;
    else return false;
  }
  return true;
}

static void list_users(Problem *p) {
  Gate *gates = p->gates.at;
  int end = 0;
  for (int at = 0; at < p->count; at++) end = gates[at].first_user += end;
  gates[p->count].first_user = end;
  for (int at = p->count - 1; at >= 0; at--)
    for (int arg = 0; arg < 3 && gates[at].args[arg] != NONE; arg++)
      p->users.at[--gates[gates[at].args[arg]].first_user] = at;
}

bool problem_load(Problem *p, const int *conjuncts, int count) {
  p->random = ++p->number; /* A fresh seed, so that a search that was cut short cannot change the next one. */
  p->count = p->domain_words = p->read_count = p->attempts = p->cases.count = p->cases.level = 0;
  p->sweep_work = 0;
  p->root_count = count;
  p->is_partial = false;
  if (!RESERVE(p->roots, count) || !RESERVE(p->gates, 1)) return false;
  for (int at = 0; at < count; at++) {
    const Node *node = &p->graph.nodes.at[conjuncts[at]];
    if (node->op == OTHER) p->is_partial = true;
    else if (!add_cone(p, conjuncts[at])) return false;
    p->roots.at[at] = node->op == OTHER ? NONE : node->gate;
  }
  if (!RESERVE(p->users, 3 * p->count) || !RESERVE(p->reads, p->count) || !RESERVE(p->states, p->count) ||
      !RESERVE(p->domains, p->domain_words + 1) || !RESERVE(p->values, p->count) || !RESERVE(p->blame, p->count) ||
      !RESERVE(p->to_derive, set_words(p)) || !RESERVE(p->to_spread, set_words(p)))
    return false;
  list_users(p);
  memset(p->to_derive.at, 0, set_words(p) * sizeof(Word));
  memset(p->to_spread.at, 0, set_words(p) * sizeof(Word));
  for (int at = 0; at < p->count; at++) {
    const Gate *gate = &p->gates.at[at];
    p->states.at[at] = (State){.range = gate->node->range};
    p->blame.at[at] = 0;
    if (gate->domain != NONE) domain_fill(domain_of(p, at), gate->node->map);
    if (gate->op != SELECT) continue;
    p->reads.at[p->read_count++] = at;
    set_add(p->to_derive, at); /* Its range does not yet reflect the writes. */
  }
  p->work += LOAD_WORK * (uint64_t)p->count;
  return true;
}

void problem_free(Problem *p) {
  void *arrays[] = {p->gates.at,   p->roots.at,     p->users.at,     p->stack.at,  p->reads.at, p->states.at,
                    p->domains.at, p->to_derive.at, p->to_spread.at, p->values.at, p->blame.at,
                    p->cases.gates.at, p->cases.values.at, p->written.at};
  for (size_t at = 0; at < sizeof arrays / sizeof *arrays; at++) free(arrays[at]);
  table_free(&p->assignment);
  graph_free(&p->graph);
}

bool is_spent(Problem *p, uint64_t *limit) {
  if (p->rivals[0] >= 0 && p->work >= p->next_poll) {
    p->next_poll = p->work + WORK_BETWEEN_POLLS;
    struct pollfd rivals[] = {{p->rivals[0], POLLIN, 0}, {p->rivals[1], POLLIN, 0}};
    if (poll(rivals, 2, 0) > 0) *limit = p->next_poll = 0;
  }
  return p->work > *limit;
}

Word conjunct_bit(const Problem *p, int conjunct) {
  int64_t bits = (int64_t)p->graph.thresholds.conjunct_bits, older = p->root_count - bits;
  assert(0 < bits && bits <= 32);
  if (older <= bits) return (Word)1 << conjunct;
  return (Word)1 << (conjunct >= older ? bits + conjunct - older : bits * conjunct / older);
}

void note_change(Problem *p, int at) {
  const Gate *gate = &p->gates.at[at];
  add_reason(&p->states.at[at].reason, p->reason);
  set_add_users(p, p->to_derive, at);
  if (gate->base != NONE && p->read_count) set_add(p->to_spread, gate->base);
}

/* Intersects a gate's range with `more`. Returns NONE if no value is left, or else whether the range shrank. */
static int learn(Problem *p, int at, Range more) {
  Range *range = &p->states.at[at].range, old = *range;
  if (within(old, more, p->gates.at[at].width)) return false;
  if (!meet(range, more, p->gates.at[at].width)) return rely_on(p, at), NONE;
  assert(range->span <= old.span && !(range->zeros & range->ones));
  if (range->span == old.span && range->zeros == old.zeros && range->ones == old.ones) return false;
  note_change(p, at);
  return true;
}

bool narrow(Problem *p, int at, Range more) {
  int is_new = learn(p, at, more);
  if (is_new == true) {
    p->states.at[at].is_constrained = true;
    set_add(p->to_spread, at);
  }
  return is_new != NONE;
}

bool derive(Problem *p, int at, Range more) {
  int is_new = learn(p, at, more);
  if (is_new == true && p->gates.at[at].domain != NONE) set_add(p->to_spread, at);
  return is_new != NONE;
}

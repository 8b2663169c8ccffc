#include "repair.h"

#include "invert.h"

enum { UPDATE_WORK = 20, MOVE_WORK = 60 };

typedef struct {
  Problem *problem;
  GateSet stale;
  Move move;
} Repair;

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
  }
}

/* How many conjuncts are false. One of them, at random, is put in `chosen`. */
static int count_broken(Problem *p, int *chosen) {
  int count = 0;
  for (int at = 0; at < p->root_count; at++) {
    int root = p->roots.at[at];
    if (root != NONE && !p->values.at[root] && !random_below(p, (Word)++count)) *chosen = root;
  }
  p->work += (uint64_t)p->root_count;
  return count;
}

Outcome repair(Problem *p, uint64_t budget) {
  uint64_t limit = p->work + budget;
  Repair r = {.problem = p, .stale.at = calloc(set_words(p), sizeof(Word))};
  if (!r.stale.at) return STUCK;
  int broken = 1, chosen = NONE, fewest = 0;
  for (uint64_t idle = UINT64_MAX; broken && !is_spent(p, &limit); p->work += MOVE_WORK) {
    if (idle >= p->graph.budgets.MOVES_TO_RESTART) {
      try_hints(p);
      fewest = broken = count_broken(p, &chosen);
      idle = 0;
      continue;
    }
    find_move(p, chosen, &r.move);
    exchange(&r);
    int after = count_broken(p, &chosen);
    if (after > broken && random_below(p, 8)) { /* Now and then a step back leads out of a dead end. */
      exchange(&r);
      after = count_broken(p, &chosen);
    }
    broken = after;
    idle = broken < fewest ? 0 : idle + 1;
    fewest = broken < fewest ? broken : fewest;
  }
  free(r.stale.at);
  return broken ? UNDECIDED : SATISFIED;
}

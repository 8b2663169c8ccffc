#include "sweep.h"

#include <stdlib.h>
#include <string.h>

#include "columns.h"
#include "plan.h"
#include "rows.h"

enum { MOST_CHOICES = 1 << 16, MOST_FREE_READS = 8, ROW_WORK = 12, MOST_BYTES = 64 << 20 };

typedef struct {
  Problem *problem;
  Plan plan;
  uint64_t limit; /* of the problem's work */
  Rows *levels;   /* the rows after each level, following the one empty row before the first */
  Rows choices;   /* the values of this level's input that differ in what is needed of them */
  int *carried, *chosen,
      *kept;     /* the gates whose values are in the last rows, in `choices` and in the new rows */
  int free_read; /* a read that has turned out to see a cell that nothing has set, or NONE */
  bool lacks_memory; /* A row was lost, so those that are left prove nothing. */

  /* One block of rows. A column is made when it is first used. */
  Word *storage, **columns;
  size_t stored;
  Word alive[BLOCK];
  Origin origins[BLOCK];
  int count;
} Sweep;

static Word *column_of(Sweep *s, int gate) {
  if (!s->columns[gate]) {
    s->columns[gate] = s->storage + BLOCK * s->stored++;
    column_fill(s->columns[gate], s->problem->facts[gate].low, BLOCK);
  }
  return s->columns[gate];
}

/* Rows that a gate's filter has yet to kill may differ from its one value, but they do not matter. */
static const Word *operand(Sweep *s, const Gate *gate, int arg) {
  return column_of(s, gate->args[gate->args[arg] == NONE ? 0 : arg]);
}

static void read_array(Sweep *s, int at, Word *result) {
  Problem *p = s->problem;
  int index = p->gates[at].args[1];
  const Word *indices = column_of(s, index);
  Word open[BLOCK];
  memcpy(open, s->alive, sizeof open);
  column_fill(result, 0, s->count);
  const Gate *array = &p->gates[p->gates[at].args[0]];
  for (; array->op == STORE; array = &p->gates[array->args[0]], p->work += 3) {
    if (!may_equal(p->facts[array->args[1]], p->facts[index], p->gates[index].width)) continue;
    column_overwrite(result, open, indices, operand(s, array, 1), operand(s, array, 2), s->count);
    p->work += (uint64_t)s->count;
  }
  for (int row = 0; row < s->count; row++) {
    if (!open[row]) continue;
    if (indices[row] >= array->node->cell_count) s->free_read = at;
    result[row] = cell_at(array->node, indices[row]);
  }
}

static void squeeze(Word *column, const Word *alive, int count) {
  for (int row = 0, kept = 0; row < count; row++) {
    column[kept] = column[row];
    kept += (int)alive[row];
  }
}

/* Takes the dead rows out of every column that is needed after `position`. */
static void drop_dead_rows(Sweep *s, int level, int position, int left) {
  const Plan *plan = &s->plan;
  for (size_t at = 0; at < s->levels[level].width; at++)
    if (plan->uses[s->carried[at]].last_user > position)
      squeeze(s->columns[s->carried[at]], s->alive, s->count);
  for (int at = plan->starts[level]; at <= position; at++) {
    int gate = plan->order[at];
    if (plan->uses[gate].last_user > position && s->columns[gate])
      squeeze(s->columns[gate], s->alive, s->count);
  }
  for (int row = 0, kept = 0; row < s->count; row++) {
    s->origins[kept] = s->origins[row];
    kept += (int)s->alive[row];
  }
  s->count = left;
  column_fill(s->alive, 1, left);
}

static void run_block(Sweep *s, int level) {
  Problem *p = s->problem;
  const Plan *plan = &s->plan;
  column_fill(s->alive, 1, s->count);
  for (int position = plan->starts[level] + 1; position < plan->starts[level + 1] && s->count; position++) {
    int at = plan->order[position];
    const Gate *gate = &p->gates[at];
    if (gate->op == MAP || is_array(gate->op)) continue;
    /* A gate with one value keeps its column for that, as its users may be of an earlier level. */
    Word scratch[BLOCK], *result = is_constant(p, at) ? scratch : column_of(s, at);
    if (gate->op == SELECT) read_array(s, at, result);
    else column_apply(gate, result, operand(s, gate, 0), operand(s, gate, 1), operand(s, gate, 2), s->count);
    p->work += 8 + (uint64_t)s->count;
    if (!plan->uses[at].is_checked) continue;
    int left = column_filter(p->facts[at], gate->width, result, s->alive, s->count);
    if (!left) s->count = 0;
    else if (2 * left <= s->count) drop_dead_rows(s, level, position, left);
  }
  Rows *next = &s->levels[level + 1];
  for (int row = 0; row < s->count; row++) {
    if (!s->alive[row]) continue;
    Word *draft = rows_draft(next);
    if (!draft) {
      s->lacks_memory = true;
      break;
    }
    for (size_t at = 0; at < next->width; at++) draft[at] = s->columns[s->kept[at]][row];
    rows_keep(next, s->origins[row]);
    p->work += ROW_WORK + 2 * next->width;
  }
  s->count = 0;
}

/* False if the level's input has too many values. */
static bool list_choices(Sweep *s, int level) {
  Problem *p = s->problem;
  const Plan *plan = &s->plan;
  int input = plan->order[plan->starts[level]];
  const Gate *gate = &p->gates[input];
  Facts facts = p->facts[input];
  Word steps = steps_in(facts), stride = steps ? facts.span / steps : 0;
  if (steps >= MOST_CHOICES) return false;
  rows_free(&s->choices);
  for (int position = plan->starts[level]; position < plan->starts[level + 1]; position++) {
    int at = plan->order[position];
    if ((at == input || p->gates[at].op == MAP) && plan->uses[at].last_user != NONE)
      s->chosen[s->choices.width++] = at;
  }
  for (Word step = 0; step <= steps; step++) {
    Word value = (facts.low + step * stride) & mask_of(gate->width);
    if (!holds(facts, gate->width, value) ||
        (gate->domain != NONE && !domain_has(&p->domains[gate->domain], value)))
      continue;
    Word *draft = rows_draft(&s->choices);
    if (!draft) return false;
    for (size_t at = 0; at < s->choices.width; at++)
      draft[at] = s->chosen[at] == input ? value : p->gates[s->chosen[at]].node->map[value];
    rows_keep(&s->choices, (Origin){0, value});
  }
  p->work += ROW_WORK * steps;
  return true;
}

static void list_kept(Sweep *s, int level) {
  const Plan *plan = &s->plan;
  size_t *width = &s->levels[level + 1].width;
  for (size_t at = 0; at < s->levels[level].width; at++)
    if (plan->uses[s->carried[at]].last_level > level) s->kept[(*width)++] = s->carried[at];
  for (int position = plan->starts[level]; position < plan->starts[level + 1]; position++) {
    int gate = plan->order[position];
    if (plan->uses[gate].last_level > level && !is_array(s->problem->gates[gate].op))
      s->kept[(*width)++] = gate;
  }
}

/* Adds to the block `count` rows: one of the last level's, with each of so many choices. */
static void add_rows(Sweep *s, const Rows *last, size_t parent, size_t first_choice, int count) {
  const Rows *choices = &s->choices;
  for (size_t at = 0; at < last->width; at++)
    column_fill(column_of(s, s->carried[at]) + s->count, rows_at(last, parent)[at], count);
  for (size_t at = 0; at < choices->width; at++) {
    Word *column = column_of(s, s->chosen[at]) + s->count;
    for (int row = 0; row < count; row++) column[row] = rows_at(choices, first_choice + (size_t)row)[at];
  }
  for (int row = 0; row < count; row++)
    s->origins[s->count++] = (Origin){(uint32_t)parent, choices->origins[first_choice + (size_t)row].choice};
  s->problem->work += (uint64_t)count * (2 + last->width + choices->width);
}

/* False if it is given up. */
static bool run_level(Sweep *s, int level) {
  Problem *p = s->problem;
  const Rows *last = &s->levels[level], *next = &s->levels[level + 1];
  if (!list_choices(s, level)) return false;
  list_kept(s, level);
  uint64_t start = p->work;
  size_t earlier_bytes = 0;
  for (int at = 0; at <= level; at++) earlier_bytes += rows_bytes(&s->levels[at]);
  for (size_t parent = 0; parent < last->count; parent++) {
    for (size_t choice = 0; choice < s->choices.count;) {
      int count = (int)least(s->choices.count - choice, (Word)(BLOCK - s->count));
      add_rows(s, last, parent, choice, count);
      choice += (size_t)count;
      if (s->count == BLOCK) run_block(s, level);
    }
    if (next->count && !next->width) break; /* Every other row would be the same. */
    /* The first rows tell what all of them will take. */
    bool is_telling = p->work - start > (s->limit - start) / 32;
    bool is_too_long = is_telling && (p->work - start) / (parent + 1) * last->count > s->limit - start;
    bool is_too_large = s->lacks_memory || earlier_bytes + rows_bytes(next) > MOST_BYTES;
    if (s->free_read != NONE || p->work > s->limit || is_too_long || is_too_large) return false;
  }
  run_block(s, level);
  memcpy(s->carried, s->kept, next->width * sizeof *s->kept);
  return s->free_read == NONE && !s->lacks_memory && p->work <= s->limit;
}

static Outcome run_levels(Sweep *s) {
  Problem *p = s->problem;
  const Plan *plan = &s->plan;
  if (!rows_draft(&s->levels[0])) return UNDECIDED;
  rows_keep(&s->levels[0], (Origin){0, 0});
  for (int level = 0; level < plan->level_count; level++) {
    if (!run_level(s, level)) return UNDECIDED;
    if (!s->levels[level + 1].count) return REFUTED;
  }
  size_t row = 0;
  for (int level = plan->level_count; level > 0; level--) {
    Origin origin = s->levels[level].origins[row];
    p->gates[plan->order[plan->starts[level - 1]]].node->hint = origin.choice;
    row = origin.parent;
  }
  /* Free reads were taken as unrelated, which can make a model that is none. */
  return problem_try(p) == NONE ? SATISFIED : UNDECIDED;
}

static void *zeroed(Sweep *s, int count, size_t size) {
  void *memory = calloc((size_t)count + 2, size);
  if (!memory) s->lacks_memory = true;
  return memory;
}

Outcome sweep(Problem *p, uint64_t budget) {
  static Word *storage; /* Kept, because fresh pages cost more than a small sweep. */
  static size_t storage_room;
  if (!RESERVE(storage, storage_room, (size_t)p->count * BLOCK)) return UNDECIDED;
  Sweep s = {.problem = p, .limit = p->work + budget, .storage = storage};
  int **lists[] = {&s.plan.order, &s.plan.starts, &s.carried, &s.chosen, &s.kept};
  enum { LIST_COUNT = sizeof lists / sizeof *lists };
  for (int at = 0; at < LIST_COUNT; at++) *lists[at] = zeroed(&s, p->count, sizeof(int));
  s.plan.uses = zeroed(&s, p->count, sizeof *s.plan.uses);
  s.columns = zeroed(&s, p->count, sizeof *s.columns);
  s.levels = zeroed(&s, p->input_count + MOST_FREE_READS, sizeof *s.levels);

  Outcome outcome = UNDECIDED;
  for (int attempt = 0; attempt <= MOST_FREE_READS && !s.lacks_memory && p->work < s.limit; attempt++) {
    s.free_read = NONE;
    s.stored = 0;
    s.count = 0;
    memset(s.columns, 0, (size_t)p->count * sizeof *s.columns);
    plan_levels(p, &s.plan);
    outcome = run_levels(&s);
    for (int level = 0; level <= s.plan.level_count; level++) rows_free(&s.levels[level]);
    if (s.free_read == NONE) break;
    s.plan.uses[s.free_read].is_free = true;
  }

  for (int at = 0; at < LIST_COUNT; at++) free(*lists[at]);
  free(s.plan.uses);
  free(s.columns);
  free(s.levels);
  rows_free(&s.choices);
  return outcome;
}

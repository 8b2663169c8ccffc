/* Exhaustive search by dynamic programming over the inputs, as in bucket elimination (Dechter, 1999).

   It takes one input at a time. After each there is a set of tuples: the values of the gates that later gates still
   need. Each tuple is extended by each value of the next input, and dropped if a gate leaves its range. A scanner's
   state or a hash has few values however many bytes went into it, so the sets stay small where the number of
   assignments does not. If it gives up, it leaves the last small set to `branch`, as cases to try one by one.

   It is sound because two assignments with the same tuple give every later gate the same value, so one stands for
   both, and because a range holds every value that its gate has in a model. An empty set means no model. A read at
   a symbolic index of an input array is taken as one more input, which only adds tuples. So a model is evaluated
   before it is believed. */
#include "sweep.h"

#include "assignment.h"
#include "columns.h"
#include "plan.h"

enum { TUPLE_WORK = 12, PLAN_WORK = 30 };

/* A tuple is a key of a table. Its value says how it was first reached: from which tuple of the level before,
   and with which choice, the number of a value of this level's input. */
static Word origin_of(size_t parent, Word choice) { return (Word)parent << 32 | choice; }

/* A gate's value in each lane. If it comes from the last level or from the input, it is copied only when it is used,
   as most lanes die in the first few gates. */
typedef struct {
  Word *values;
  const Table *source; /* or NULL, if the gate is evaluated at this level */
  size_t place;        /* in the source's keys */
  uint64_t layout;     /* of the lanes when it was copied */
} Column;

typedef struct {
  Problem *problem;
  Plan plan;
  uint64_t first_work, limit; /* the problem's work when it began, and when it must end */
  Table *levels;  /* the tuples after each level, following the one empty tuple before the first */
  Table choices;  /* the values of this level's input that differ in what is needed of them */
  Word *tuple;    /* room for one */
  int *carried, *chosen,
      *kept;     /* the gates whose values are in the last tuples, in `choices` and in the new tuples */
  int *case_gates; /* the gates of the last level that had few tuples */
  int free_read; /* a read that has turned out to see a cell that nothing has set, or NONE */
  bool is_stuck; /* An input has too many values, or there is no memory for a tuple. */

  /* One block of tuples, one in each lane. A column is made when it is first used. */
  Word *storage;
  Column *columns;
  uint64_t layout; /* It is counted up whenever the lanes change. */
  size_t stored;
  Word alive[BLOCK];
  Word origins[BLOCK]; /* of each lane: its tuple of the last level, and its place in `choices` */
  int count;
} Sweep;

static Word *column_of(Sweep *s, int gate) {
  Column *column = &s->columns[gate];
  if (!column->values) {
    assert(s->stored < (size_t)s->problem->count);
    column->values = s->storage + BLOCK * s->stored++;
    if (is_constant(s->problem, gate)) column_fill(column->values, rely_on(s->problem, gate).low, BLOCK);
  }
  if (column->source && column->layout != s->layout) {
    const Word *first = column->source->entries + column->place;
    size_t stride = column->source->key_words + 1;
    unsigned shift = column->source == &s->choices ? 0 : 32;
    for (int lane = 0, count = s->count; lane < count; lane++)
      column->values[lane] = first[stride * (uint32_t)(s->origins[lane] >> shift)];
    column->layout = s->layout;
    s->problem->work += (uint64_t)s->count;
  }
  return column->values;
}

/* Notes that the values of these gates are in the keys of that table, in this order, or that they no longer are. */
static void set_source(Sweep *s, const int *gates, const Table *table, bool is_there) {
  for (size_t at = 0; at < table->key_words; at++) {
    s->columns[gates[at]].source = is_there ? table : NULL;
    s->columns[gates[at]].place = at;
  }
}

/* Lanes that a gate's filter has yet to kill may differ from its one value, but they do not matter. */
static const Word *operand(Sweep *s, const Gate *gate, int arg) {
  return column_of(s, gate->args[gate->args[arg] == NONE ? 0 : arg]);
}

static void read_array(Sweep *s, int at, Word *result) {
  Problem *p = s->problem;
  int index = p->gates.at[at].args[1];
  const Word *indices = column_of(s, index);
  Word open[BLOCK];
  memcpy(open, s->alive, sizeof open);
  column_fill(result, 0, s->count);
  const Gate *array = &p->gates.at[p->gates.at[at].args[0]];
  for (; array->op == STORE; array = &p->gates.at[array->args[0]], p->work += 3) {
    if (!may_equal(rely_on(p, array->args[1]), rely_on(p, index), p->gates.at[index].width)) continue;
    column_overwrite(result, open, indices, operand(s, array, 1), operand(s, array, 2), s->count);
    p->work += (uint64_t)s->count;
  }
  for (int lane = 0; lane < s->count; lane++) {
    if (!open[lane]) continue;
    if (indices[lane] >= array->node->cell_count) s->free_read = at;
    result[lane] = cell_at(array->node, indices[lane]);
  }
}

static void squeeze(Word *column, const Word *alive, int count) {
  for (int lane = 0, kept = 0; lane < count; lane++) {
    column[kept] = column[lane];
    kept += (int)alive[lane];
  }
}

/* Takes the dead lanes out of every column that is needed after `position`. */
static void drop_dead_lanes(Sweep *s, int level, int position, int left) {
  const Plan *plan = &s->plan;
  for (int at = plan->starts[level]; at <= position; at++) {
    int gate = plan->order[at];
    const Column *column = &s->columns[gate];
    if (plan->uses[gate].last_user > position && column->values && !column->source)
      squeeze(column->values, s->alive, s->count);
  }
  s->layout++;
  squeeze(s->origins, s->alive, s->count);
  s->count = left;
  column_fill(s->alive, 1, left);
}

/* Kills the lanes where the gate has a value that it may not have, and returns how many are left. */
static int check(Sweep *s, int at, const Word *values) {
  Problem *p = s->problem;
  const Gate *gate = &p->gates.at[at];
  for (int lane = 0; gate->domain != NONE && lane < s->count; lane++)
    s->alive[lane] &= domain_holds(domain_of(p, at), gate->node->map, values[lane]);
  return column_filter(range_of(p, at), gate->width, values, s->alive, s->count);
}

static void run_block(Sweep *s, int level) {
  Problem *p = s->problem;
  const Plan *plan = &s->plan;
  int alive = s->count;
  s->layout++;
  column_fill(s->alive, 1, s->count);
  for (int position = plan->starts[level] + 1; position < plan->starts[level + 1] && s->count; position++) {
    int at = plan->order[position];
    const Gate *gate = &p->gates.at[at];
    if (maps_input(p, plan, at) || is_array(gate->op)) continue;
    /* A gate with one value keeps its column for that, as its users may be of an earlier level. */
    Word scratch[BLOCK], *result = is_constant(p, at) ? scratch : column_of(s, at);
    if (gate->op == SELECT) read_array(s, at, result);
    else column_apply(gate, result, operand(s, gate, 0), operand(s, gate, 1), operand(s, gate, 2), s->count);
    p->work += 8 + (uint64_t)s->count;
    if (!plan->uses[at].is_checked) continue;
    int left = check(s, at, result);
    if (left < alive) rely_on(p, at);
    alive = left;
    if (!left) s->count = 0;
    else if (2 * left <= s->count) drop_dead_lanes(s, level, position, left);
  }
  Table *next = &s->levels[level + 1];
  for (size_t at = 0; s->count && at < next->key_words; at++) column_of(s, s->kept[at]);
  for (int lane = 0; lane < s->count; lane++) {
    if (!s->alive[lane]) continue;
    for (size_t at = 0; at < next->key_words; at++) s->tuple[at] = s->columns[s->kept[at]].values[lane];
    Word choice = table_entry(&s->choices, (uint32_t)s->origins[lane])[s->choices.key_words];
    if (!table_add(next, s->tuple, origin_of(s->origins[lane] >> 32, choice))) s->is_stuck = true;
    p->work += TUPLE_WORK + 2 * next->key_words;
  }
  s->count = 0;
}

static int input_of(const Sweep *s, int level) { return s->plan.order[s->plan.starts[level]]; }

static Word chosen_value(Range range, unsigned width, Word choice) {
  return (range.low + (choice ? choice << known_low_bits(range) : 0)) & mask_of(width);
}

static void list_choices(Sweep *s, int level) {
  Problem *p = s->problem;
  const Plan *plan = &s->plan;
  int input = input_of(s, level);
  const Gate *gate = &p->gates.at[input];
  Range range = rely_on(p, input);
  table_free(&s->choices);
  s->choices.key_words = 0;
  for (int position = plan->starts[level]; position < plan->starts[level + 1]; position++) {
    int at = plan->order[position];
    if ((at == input || maps_input(p, plan, at)) && plan->uses[at].last_user != NONE)
      s->chosen[s->choices.key_words++] = at;
  }
  if (steps_in(range) >= p->graph.thresholds.swept_values) s->is_stuck = true;
  for (Word choice = 0; choice <= steps_in(range) && !s->is_stuck; choice++, p->work += TUPLE_WORK) {
    Word value = chosen_value(range, gate->width, choice);
    if (!holds(range, gate->width, value)) continue;
    if (gate->domain != NONE && !domain_holds(domain_of(p, input), gate->node->map, value)) continue;
    for (size_t at = 0; at < s->choices.key_words; at++)
      s->tuple[at] = s->chosen[at] == input ? value : map_at(p->gates.at[s->chosen[at]].node->map, value);
    if (!table_add(&s->choices, s->tuple, choice)) s->is_stuck = true;
  }
}

static void list_kept(Sweep *s, int level) {
  const Plan *plan = &s->plan;
  size_t *width = &s->levels[level + 1].key_words;
  *width = 0;
  for (size_t at = 0; at < s->levels[level].key_words; at++)
    if (plan->uses[s->carried[at]].last_level > level) s->kept[(*width)++] = s->carried[at];
  for (int position = plan->starts[level]; position < plan->starts[level + 1]; position++) {
    int gate = plan->order[position];
    if (plan->uses[gate].last_level > level && !is_array(s->problem->gates.at[gate].op))
      s->kept[(*width)++] = gate;
  }
}

/* False if it is given up. */
static bool run_level(Sweep *s, int level) {
  Problem *p = s->problem;
  const Table *last = &s->levels[level], *next = &s->levels[level + 1];
  list_choices(s, level);
  list_kept(s, level);
  set_source(s, s->carried, last, true);
  set_source(s, s->chosen, &s->choices, true);
  uint64_t start = p->work;
  size_t earlier_bytes = 0;
  for (int at = 0; at <= level; at++) earlier_bytes += table_bytes(&s->levels[at]);
  for (size_t parent = 0; parent < last->count; parent++) {
    for (size_t choice = 0; choice < s->choices.count;) {
      int count = (int)least(s->choices.count - choice, (Word)(BLOCK - s->count));
      Word *origins = s->origins + s->count;
      for (int lane = 0; lane < count; lane++) origins[lane] = origin_of(parent, choice) + (Word)lane;
      s->count += count;
      choice += (size_t)count;
      p->work += (uint64_t)count;
      if (s->count == BLOCK) run_block(s, level);
    }
    if (next->count && !next->key_words) break; /* Every other tuple would be the same. */
    if (is_spent(p, &s->limit)) return false;
    /* The first tuples tell what all of them will take. */
    bool is_telling = p->work - start > (s->limit - start) / 32;
    uint64_t end = start + (p->work - start) / (parent + 1) * last->count;
    bool is_too_long = is_telling && end > s->limit;
    if (is_too_long) p->sweep_work = end - s->first_work;
    if (earlier_bytes + table_bytes(next) > p->graph.thresholds.search_bytes) s->is_stuck = true;
    if (s->free_read != NONE || is_too_long || s->is_stuck) return false;
  }
  run_block(s, level);
  set_source(s, s->carried, last, false);
  set_source(s, s->chosen, &s->choices, false);
  memcpy(s->carried, s->kept, next->key_words * sizeof *s->kept);
  return s->free_read == NONE && !s->is_stuck;
}

/* Fills `values` with those of the first `level_count` inputs that led to that tuple. */
static void trace_inputs(const Sweep *s, int level_count, size_t tuple, Word *values) {
  for (int level = level_count; level > 0; level--) {
    Word origin = table_entry(&s->levels[level], tuple)[s->levels[level].key_words];
    int input = input_of(s, level - 1);
    values[level - 1] = chosen_value(range_of(s->problem, input), s->problem->gates.at[input].width, (uint32_t)origin);
    tuple = origin >> 32;
  }
}

/* Makes the inputs that led to a tuple of the last level the hints. A free read's cell is known only once its
   index has a value, so those come last. */
static void hint_choices(Sweep *s, bool of_reads) {
  Problem *p = s->problem;
  trace_inputs(s, s->plan.level_count, 0, s->tuple);
  for (int level = s->plan.level_count - 1; level >= 0; level--) {
    int input = input_of(s, level);
    const Gate *gate = &p->gates.at[input];
    if (gate->op == INPUT) hint(&p->graph, input_key(p, input), s->tuple[level]);
    else if (of_reads) hint(&p->graph, key_of(p, gate->base, p->values.at[gate->args[1]]), s->tuple[level]);
  }
}

/* Makes the tuples that enter `level` the problem's cases. Their gates are `case_gates`. */
static void leave_cases(Sweep *s, int level, Word conjuncts) {
  Cases *cases = &s->problem->cases;
  const Table *tuples = &s->levels[level];
  size_t width = tuples->key_words, row_words = width + (size_t)level;
  if (level <= cases->level || !RESERVE(cases->gates, row_words) || !RESERVE(cases->values, tuples->count * row_words))
    return;
  cases->count = (int)tuples->count;
  cases->gate_count = (int)width;
  cases->level = level;
  cases->refuted = 0;
  cases->conjuncts = conjuncts;
  memcpy(cases->gates.at, s->case_gates, width * sizeof(int));
  for (int at = 0; at < level; at++) cases->gates.at[width + (size_t)at] = input_of(s, at);
  for (size_t tuple = 0; tuple < tuples->count; tuple++) {
    Word *row = cases->values.at + tuple * row_words;
    memcpy(row, table_entry(tuples, tuple), width * sizeof(Word));
    trace_inputs(s, level, tuple, row + width);
  }
}

static Outcome run_levels(Sweep *s) {
  Problem *p = s->problem;
  p->reason = (Reason){0};
  if (!table_add(&s->levels[0], s->tuple, 0)) return STUCK;
  int case_level = 0; /* the last that few tuples have entered */
  Word case_reason = 0;
  for (int level = 0; level < s->plan.level_count; level++) {
    const Table *tuples = &s->levels[level];
    /* After one input, its domain says as much as the tuples do. */
    if (level > 1 && tuples->key_words && tuples->count <= p->graph.thresholds.most_cases) {
      case_level = level, case_reason = p->reason.conjuncts;
      memcpy(s->case_gates, s->carried, tuples->key_words * sizeof(int));
    }
    if (!run_level(s, level)) {
      leave_cases(s, case_level, case_reason);
      return s->is_stuck ? STUCK : UNDECIDED;
    }
    if (!s->levels[level + 1].count) return REFUTED;
  }
  hint_choices(s, false);
  if (try_hints(p) == NONE) return SATISFIED;
  hint_choices(s, true);
  /* Free reads were taken as unrelated, which can make a model that is none. */
  return try_hints(p) == NONE ? SATISFIED : STUCK;
}

/* Room for an item for each gate, and two more. */
static void *zeroed(Sweep *s, size_t size) {
  void *memory = calloc((size_t)s->problem->count + 2, size);
  if (!memory) s->is_stuck = true;
  return memory;
}

Outcome sweep(Problem *p, uint64_t budget) {
  if (budget < p->sweep_work) return UNDECIDED;
  static ARRAY_OF(Word) storage; /* Kept, because fresh pages cost more than a small sweep. */
  size_t words = (size_t)p->count * BLOCK;
  if (words * sizeof(Word) > p->graph.thresholds.search_bytes || !RESERVE(storage, words)) return STUCK;
  Sweep s = {.problem = p, .first_work = p->work, .limit = p->work + budget, .storage = storage.at};
  int **lists[] = {&s.plan.order, &s.plan.starts, &s.carried, &s.chosen, &s.kept, &s.case_gates};
  enum { LIST_COUNT = sizeof lists / sizeof *lists };
  for (int at = 0; at < LIST_COUNT; at++) *lists[at] = zeroed(&s, sizeof(int));
  s.plan.uses = zeroed(&s, sizeof *s.plan.uses);
  s.columns = zeroed(&s, sizeof *s.columns);
  s.levels = zeroed(&s, sizeof *s.levels);
  s.tuple = zeroed(&s, sizeof *s.tuple);

  Outcome outcome = STUCK;
  for (uint64_t reads = 0; reads <= p->graph.thresholds.swept_reads && !s.is_stuck; reads++) {
    s.free_read = NONE;
    s.stored = 0;
    s.count = 0;
    memset(s.columns, 0, (size_t)p->count * sizeof *s.columns);
    plan_levels(p, &s.plan);
    p->work += PLAN_WORK * (uint64_t)p->count;
    Outcome found = p->work < s.limit ? run_levels(&s) : UNDECIDED;
    for (int level = 0; level <= s.plan.level_count; level++) table_free(&s.levels[level]);
    if (s.free_read == NONE) {
      outcome = found;
      break;
    }
    s.plan.uses[s.free_read].is_free = true;
  }

  for (int at = 0; at < LIST_COUNT; at++) free(*lists[at]);
  free(s.plan.uses);
  free(s.columns);
  free(s.levels);
  free(s.tuple);
  table_free(&s.choices);
  return outcome;
}

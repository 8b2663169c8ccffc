#include "invert.h"

enum { MOST_GOALS = 128, STEP_WORK = 40, CELL_WORK = 3 };

typedef struct {
  Problem *problem;
  Move *move;
  struct {
    int gate;
    Word value;
  } goals[MOST_GOALS];
  int goal_count;
} Inverter;

static Word value_of(const Inverter *v, int gate) { return v->problem->values.at[gate]; }
static bool one_in(Inverter *v, Word count) { return !random_below(v->problem, count); }

static bool can_be(const Inverter *v, int gate, Word value) {
  return nearest_value(v->problem, gate, value) == (value & mask_of(v->problem->gates.at[gate].width));
}

/* From 0 to `most`, with each order of magnitude as likely as the next. */
static Word some_distance(Inverter *v, Word most) {
  unsigned bits = bit_length(most | 1);
  return random_below(v->problem, (most >> random_below(v->problem, bits)) + 1);
}

static void want(Inverter *v, int gate, Word value) {
  value = nearest_value(v->problem, gate, value);
  if (value == value_of(v, gate) || v->goal_count == MOST_GOALS) return;
  v->goals[v->goal_count].gate = gate;
  v->goals[v->goal_count++].value = value;
}

static void want_another(Inverter *v, int gate) {
  Range range = range_of(v->problem, gate);
  Word mask = mask_of(v->problem->gates.at[gate].width), place = (value_of(v, gate) - range.low) & mask;
  if (is_fixed(range) || place > range.span) return want(v, gate, range.low + random_below(v->problem, range.span + 1));
  place += (1 + some_distance(v, steps_in(range) - 1)) << known_low_bits(range);
  want(v, gate, range.low + (range.span == ~(Word)0 ? place : place % (range.span + 1)));
}

static void change_input(Inverter *v, int reader, Key key, Word value) {
  Move *move = v->move;
  for (int at = 0; at < move->count; at++)
    if (!memcmp(&move->changes[at].key, &key, sizeof key)) return;
  if (move->count < MOST_CHANGES) move->changes[move->count++] = (Change){key, value, reader};
}

/* Another value of `index` at which a MAP or a table has `wanted`, or comes closest to it. */
static void look_up(Inverter *v, const Node *table, int index, Word wanted) {
  Problem *p = v->problem;
  Range range = range_of(p, index);
  const Gate *gate = &p->gates.at[index];
  if (table->op == MAP) {
    Word places[MOST_DOMAIN_WORDS];
    memcpy(places, domain_of(p, index), domain_words(table->map) * sizeof(Word));
    p->work += STEP_WORK * domain_words(table->map);
    if (domain_filter(places, table->map, exactly(table->width, wanted)) != NONE) {
      Word place = domain_next(places, table->map, random_below(p, table->map->size));
      return want(v, index, gate->node->map->values[place]);
    }
  }
  Word steps = steps_in(range), start = random_below(p, steps + 1), best = value_of(v, index), least_miss = ~(Word)0;
  for (Word step = 0; step <= least(steps, p->graph.thresholds.scanned_cells) && least_miss; step++, p->work += CELL_WORK) {
    Word at = start + step > steps ? start + step - steps - 1 : start + step;
    Word place = (range.low + (at ? at << known_low_bits(range) : 0)) & mask_of(gate->width);
    Word cell = table->op == MAP ? map_at(table->map, place) : cell_at(table, place);
    Word miss = greatest(cell, wanted) - least(cell, wanted);
    if (miss < least_miss && place != value_of(v, index) && can_be(v, index, place)) best = place, least_miss = miss;
  }
  want(v, index, best);
}

static void invert_read(Inverter *v, int read, Word wanted) {
  Problem *p = v->problem;
  int index = p->gates.at[read].args[1];
  const Gate *source = &p->gates.at[source_of(p, read)];
  bool index_is_fixed = is_fixed(range_of(p, index));
  if (source->op == TABLE) look_up(v, source->node, index, wanted);
  else if (source->op == ARRAY && (index_is_fixed || !one_in(v, 4)))
    change_input(v, read, key_of(p, source->base, value_of(v, index)), wanted);
  else if (source->op == STORE && can_be(v, source->args[2], wanted) && !one_in(v, 4)) want(v, source->args[2], wanted);
  else want_another(v, source->op == STORE && (index_is_fixed || one_in(v, 2)) ? source->args[1] : index);
}

static void invert_choice(Inverter *v, const Gate *gate, Word wanted) {
  Word truth = value_of(v, gate->args[0]);
  int taken = gate->args[2 - truth], other = gate->args[1 + truth];
  bool stays = can_be(v, taken, wanted) && value_of(v, other) != wanted;
  if (stays && (!can_be(v, gate->args[0], !truth) || !can_be(v, other, wanted) || one_in(v, 2)))
    return want(v, taken, wanted);
  want(v, gate->args[0], !truth);
  want(v, other, wanted);
}

/* Whether the first operand is the one to change. A shallow one is more easily given a value. */
static bool changes_first(Inverter *v, const Gate *gate) {
  Problem *p = v->problem;
  Word weights[2];
  for (int at = 0; at < 2; at++) {
    Range range = range_of(p, gate->args[at]);
    if (is_fixed(range) && range.low == value_of(v, gate->args[at])) return at;
    weights[!at] = 4 + p->gates.at[gate->args[at]].node->depth;
  }
  return random_below(p, weights[0] + weights[1]) < weights[0];
}

static void invert_order(Inverter *v, const Gate *gate, bool is_first, Word wanted) {
  int moved = gate->args[!is_first], fixed = gate->args[is_first];
  unsigned width = gate->inner;
  Word flip = gate->op == SLT ? sign_of(width) : 0;
  Range range = flip ? sign_flipped(range_of(v->problem, moved), width) : range_of(v->problem, moved);
  bool rises = is_first != wanted;
  Wide limit = value_of(v, fixed) ^ flip, gap = wanted;
  Wide room = rises ? highest(range, width) - limit - gap : limit - gap - lowest(range, width);
  if (room < 0) return want_another(v, fixed);
  Word distance = (Word)gap + some_distance(v, (Word)room);
  want(v, moved, value_of(v, fixed) + (rises ? distance : -distance));
}

/* AND needs its ones of both operands and each zero of either. OR is the same with all bits inverted. */
static void invert_bitwise(Inverter *v, Op op, int a, int b, Word wanted) {
  Word flip = op == AND ? 0 : ~(Word)0, ones = wanted ^ flip;
  Word stuck = flip ? range_of(v->problem, a).zeros : range_of(v->problem, a).ones;
  Word second = ((value_of(v, b) ^ flip) | ones) & (ones | ~stuck);
  want(v, a, (((value_of(v, a) ^ flip) | ones) & (ones | ~second)) ^ flip);
  want(v, b, second ^ flip);
}

/* One operand moves as far as its range allows, and the other makes up the difference. */
static void invert_sum(Inverter *v, const Gate *gate, bool is_first, Word wanted) {
  Problem *p = v->problem;
  int a = gate->args[0], b = gate->args[1];
  Word sign = gate->op == SUB ? ~(Word)0 : 1, y = value_of(v, b);
  if (!is_first) y = nearest_value(p, b, gate->op == XOR ? wanted ^ value_of(v, a) : sign * (wanted - value_of(v, a)));
  Word x = nearest_value(p, a, gate->op == XOR ? wanted ^ y : wanted - sign * y);
  want(v, a, x);
  want(v, b, gate->op == XOR ? wanted ^ x : sign * (wanted - x));
}

static void invert_product(Inverter *v, unsigned width, int a, int b, Word wanted) {
  Word factor = value_of(v, b);
  if (!factor) return want_another(v, b);
  unsigned twos = (unsigned)__builtin_ctzll(factor);
  Word wrapped = (wanted >> twos) * inverse_of_odd(factor >> twos) & mask_of(width - twos);
  want(v, a, wanted % factor && can_be(v, a, wrapped) && one_in(v, 2) ? wrapped : wanted / factor);
}

static void invert_binary(Inverter *v, int at, Word wanted) {
  const Gate *gate = &v->problem->gates.at[at];
  Op op = gate->op;
  bool is_first = changes_first(v, gate);
  int moved = gate->args[!is_first], other = gate->args[is_first];
  Word now = value_of(v, at), kept = value_of(v, other);
  if (op == EQ && wanted) {
    want(v, moved, kept);
    want(v, other, nearest_value(v->problem, moved, kept));
  } else if (op == ULT || op == SLT) invert_order(v, gate, is_first, wanted);
  else if (op == AND || op == OR) invert_bitwise(v, op, moved, other, wanted);
  else if (op == XOR || op == ADD || op == SUB) invert_sum(v, gate, is_first, wanted);
  else if (op == MUL) invert_product(v, gate->width, moved, other, wanted);
  else if (op == EQ || !is_first) want_another(v, moved);
  else if (op == UREM || op == SREM) want(v, moved, value_of(v, moved) + wanted - now);
  else if (op == UDIV || op == SDIV) want(v, moved, wanted * kept + random_below(v->problem, kept));
  else if (kept >= gate->width) want_another(v, other);
  else want(v, moved, value_of(v, moved) ^ (op == SHL ? (now ^ wanted) >> kept : (now ^ wanted) << kept));
}

static void invert(Inverter *v, int at, Word wanted) {
  const Gate *gate = &v->problem->gates.at[at];
  int first = gate->args[0];
  switch (gate->op) {
    case INPUT: return change_input(v, at, input_key(v->problem, at), wanted);
    case MAP:
    case LOOKUP: return look_up(v, gate->node, first, wanted);
    case SELECT: return invert_read(v, at, wanted);
    case ITE: return invert_choice(v, gate, wanted);
    case NOT: return want(v, first, ~wanted);
    case EXTRACT: return want(v, first, value_of(v, first) ^ (value_of(v, at) ^ wanted) << gate->node->payload);
    case ZEXT:
    case SEXT: return want(v, first, wanted);
    case LENGTH: {
      Word top_bit = (Word)(((Wide)1 << least(wanted, 64)) / 2);
      return want(v, first, top_bit ? top_bit | random_below(v->problem, top_bit) : 0);
    }
    case CONCAT:
      want(v, first, wanted >> (gate->width - gate->inner));
      return want(v, gate->args[1], wanted);
    default: return invert_binary(v, at, wanted);
  }
}

void find_move(Problem *p, int conjunct, Move *move) {
  Inverter v;
  v.problem = p, v.move = move, v.goal_count = move->count = 0;
  want(&v, conjunct, 1);
  for (uint64_t step = 0; v.goal_count && step < p->graph.thresholds.move_gates; step++, p->work += STEP_WORK) {
    v.goal_count--;
    invert(&v, v.goals[v.goal_count].gate, v.goals[v.goal_count].value);
  }
}

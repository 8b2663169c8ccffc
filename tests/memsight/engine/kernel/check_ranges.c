/* Gives one gate ranges that hold some known values, and checks that those values survive propagation.
   The argument is the number of cases. */
#include <stdio.h>
#include <stdlib.h>

#include "backward.c"
#include "domains.c"
#include "range.c"
#include "forward.c"
#include "graph.c"
#include "problem.c"
#include "table.c"

#define CHECK(condition) ((condition) ? (void)0 : (printf("%s, on line %d\n", #condition, __LINE__), exit(1)))

static Word below(Word count) { return (Word)random() % count; }

static Word number(unsigned width) {
  Word any = (Word)random() << 42 ^ (Word)random() << 21 ^ (Word)random();
  Word edges[] = {0, sign_of(width), (Word)1 << below(width), any, any >> below(64)};
  return (edges[below(5)] + below(7) - 3) & mask_of(width);
}

static Range range_holding(unsigned width, Word value) {
  Word mask = mask_of(width), choices[] = {0, below(4), number(width), mask};
  Word span = choices[below(4)] & mask, steps[] = {0, span, least(number(width), span)};
  Word bits[] = {0, 0, number(width), mask_of((unsigned)below(width))}, known = bits[below(4)];
  Range range = anything(width), stated = {(value - steps[below(3)]) & mask, span, known & ~value, known & value};
  CHECK(meet(&range, stated, width) && holds(range, width, value));
  CHECK(!((range.low | range.span | range.zeros | range.ones) & ~mask));
  return range;
}

static void check_sets(unsigned width) {
  Word x = number(width), y = number(width);
  Range a = range_holding(width, x), same = range_holding(width, x), b = range_holding(width, y);
  CHECK(holds(join(a, b, width), width, x) && holds(join(a, b, width), width, y));
  CHECK(may_equal(a, same, width) && meet(&a, same, width) && holds(a, width, x));
  CHECK(!within(a, b, width) || holds(b, width, x));
  Hull hull = empty_hull();
  hull_add(&hull, width, x);
  hull_add(&hull, width, y);
  CHECK(holds(hull_range(&hull, width), width, x) && holds(hull_range(&hull, width), width, y));
}

static void check_gate(Op op, unsigned width) {
  unsigned part = width == 1 ? 1 : 1 + (unsigned)below(width - 1), widths[] = {width, width, width, width};
  int arity = op == ITE ? 3 : op < AND ? 1 : 2;
  if (width == 1 && (op == EXTRACT || op == ZEXT || op == SEXT || op == CONCAT)) return;
  if (op == EXTRACT) widths[3] = part;
  if (op == ZEXT || op == SEXT || op == CONCAT) widths[0] = part, widths[1] = width - part;
  if (op == EQ || op == ULT || op == SLT) widths[3] = 1;
  if (op == ITE) widths[0] = 1;

  Node node = {.op = op, .width = widths[3], .args = {NONE, NONE, NONE}};
  node.payload = op == EXTRACT ? below(width - part + 1) : 0;
  Gate gates[5] = {[3] = {op, widths[3], widths[0], {NONE, NONE, NONE}, NONE, NONE, 0, &node}};
  Word values[4] = {0}, sets[2];
  State states[4] = {0};
  for (int at = 0; at < arity; at++) {
    gates[at] = (Gate){.width = widths[at], .domain = NONE, .base = NONE};
    node.args[at] = gates[3].args[at] = at;
    values[at] = at && widths[at] == widths[0] && !below(4) ? values[0] : number(widths[at]);
    states[at].range = range_holding(widths[at], values[at]);
  }
  if (op == MUL && values[0] == values[1]) node.args[1] = gates[3].args[1] = 0;
  values[3] = apply(op, &node, widths[0], values[0], values[1], values[2]);
  states[3].range = range_holding(widths[3], values[3]);

  Problem problem = {.gates.at = gates, .states.at = states, .to_derive.at = sets, .to_spread.at = sets + 1};
  Range result = anything(widths[3]), second = states[arity > 1 && node.args[1]].range;
  CHECK(meet(&result, forward(&node, widths[0], states[0].range, second, states[2].range), widths[3]));
  CHECK(holds(result, widths[3], values[3]) && backward(&problem, 3));
  for (int at = 0; at < arity; at++) CHECK(holds(states[at].range, widths[at], values[at]));
}

/* A filter keeps just the places that fit, and a domain's range is the hull of its values. */
static void check_domain(unsigned width) {
  Word size = 1 + below(140), domain[3], varying = below(2) ? ~(Word)0 : number(width), rest = number(width);
  Map *map = calloc(1, sizeof *map + size * sizeof(Word));
  *map = (Map){.size = size, .width = width};
  for (Word place = 0; place < size; place++) map->values[place] = (number(width) & varying) | (rest & ~varying);
  CHECK(map_make_planes(describe(map)));
  Range wanted = range_holding(width, below(4) ? map->values[below(size)] : number(width));
  domain_fill(domain, map);
  int changed = domain_filter(domain, map, wanted);
  Hull hull = empty_hull();
  for (Word place = 0; place < size; place++) {
    CHECK(domain_has(domain, place) == holds(wanted, width, map->values[place]));
    if (domain_has(domain, place)) hull_add(&hull, width, map->values[place]);
  }
  CHECK((changed == NONE) == hull_is_empty(&hull));
  if (changed != NONE) {
    Range found = domain_range(domain, map), expected = hull_range(&hull, width);
    CHECK(!memcmp(&found, &expected, sizeof found) && !changed == (domain_count(domain, map) == size));
  }
  free(map->planes);
  free(map);
}

int main(int count, char **arguments) {
  const unsigned widths[] = {1, 2, 3, 3, 4, 4, 5, 8, 32, 63, 64, 64};
  for (long left = atol(arguments[count - 1]); left; left--) {
    unsigned width = widths[below(sizeof widths / sizeof *widths)];
    Op op = NOT + below(ITE - NOT + 1);
    if (!below(30)) check_domain(width);
    else if (op == LOOKUP) check_sets(width);
    else check_gate(op, width);
  }
}

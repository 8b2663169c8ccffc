/* Gives one gate facts that hold some known values, and checks that those values survive propagation.
   The argument is the number of cases. */
#include <stdio.h>
#include <stdlib.h>

#include "backward.c"
#include "facts.c"
#include "forward.c"
#include "propagate.c"
#include "reads.c"

#define CHECK(condition) ((condition) ? (void)0 : (printf("%s, on line %d\n", #condition, __LINE__), exit(1)))

static Word below(Word count) { return (Word)random() % count; }

static Word number(unsigned width) {
  Word any = (Word)random() << 42 ^ (Word)random() << 21 ^ (Word)random();
  Word edges[] = {0, sign_of(width), (Word)1 << below(width), any, any >> below(64)};
  return (edges[below(5)] + below(7) - 3) & mask_of(width);
}

static Facts facts_holding(unsigned width, Word value) {
  Word mask = mask_of(width), choices[] = {0, below(4), number(width), mask};
  Word span = choices[below(4)] & mask, steps[] = {0, span, least(number(width), span)};
  Word bits[] = {0, 0, number(width), mask_of((unsigned)below(width))}, known = bits[below(4)];
  Facts facts = anything(width), stated = {(value - steps[below(3)]) & mask, span, known & ~value, known & value};
  CHECK(meet(&facts, stated, width) && holds(facts, width, value));
  CHECK(!((facts.low | facts.span | facts.zeros | facts.ones) & ~mask));
  return facts;
}

static void check_sets(unsigned width) {
  Word x = number(width), y = number(width);
  Facts a = facts_holding(width, x), same = facts_holding(width, x), b = facts_holding(width, y);
  CHECK(holds(join(a, b, width), width, x) && holds(join(a, b, width), width, y));
  CHECK(may_equal(a, same, width) && meet(&a, same, width) && holds(a, width, x));
  Hull hull = empty_hull();
  hull_add(&hull, width, x);
  hull_add(&hull, width, y);
  CHECK(holds(hull_facts(&hull, width), width, x) && holds(hull_facts(&hull, width), width, y));
}

static void check_gate(Op op, unsigned width) {
  unsigned part = width == 1 ? 1 : 1 + (unsigned)below(width - 1), widths[] = {width, width, width, width};
  int arity = op == ITE ? 3 : op < AND ? 1 : 2;
  if (width == 1 && (op == EXTRACT || op == ZEXT || op == SEXT || op == CONCAT)) return;
  if (op == EXTRACT) widths[3] = part;
  if (op == ZEXT || op == SEXT || op == CONCAT) widths[0] = part, widths[1] = width - part;
  if (op == EQ || op == ULT || op == SLT) widths[3] = 1;
  if (op == ITE) widths[0] = 1;

  Node node = {.op = op, .width = widths[3], .payload = op == EXTRACT ? below(width - part + 1) : 0};
  Gate gates[4] = {[3] = {op, widths[3], widths[0], {NONE, NONE, NONE}, NONE, &node}};
  Word values[4] = {0};
  Facts facts[4];
  for (int at = 0; at < arity; at++) {
    gates[at].width = widths[at];
    gates[3].args[at] = at;
    values[at] = at && widths[at] == widths[0] && !below(4) ? values[0] : number(widths[at]);
    facts[at] = facts_holding(widths[at], values[at]);
  }
  if (op == MUL && values[0] == values[1]) gates[3].args[1] = 0;
  values[3] = apply(op, &node, widths[0], values[0], values[1], values[2]);
  facts[3] = facts_holding(widths[3], values[3]);

  uint32_t changed[4];
  Problem problem = {.gates = gates, .facts = facts, .changed = changed};
  Facts result = anything(widths[3]);
  CHECK(meet(&result, forward(&problem, &gates[3]), widths[3]) && holds(result, widths[3], values[3]));
  CHECK(backward(&problem, 3));
  for (int at = 0; at < arity; at++) CHECK(holds(facts[at], widths[at], values[at]));
}

int main(int count, char **arguments) {
  const unsigned widths[] = {1, 2, 3, 3, 4, 4, 5, 8, 32, 63, 64, 64};
  for (long left = atol(arguments[count - 1]); left; left--) {
    unsigned width = widths[below(sizeof widths / sizeof *widths)];
    Op op = NOT + below(ITE - NOT + 1);
    if (op == LOOKUP) check_sets(width);
    else check_gate(op, width);
  }
}

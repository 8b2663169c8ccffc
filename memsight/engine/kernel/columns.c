#include "columns.h"

/* The loader picks the copy that the processor can run. */
#if defined(__x86_64__) && defined(__GLIBC__) && (!defined(__clang__) || __clang_major__ >= 15)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

#define LOOP_FOR(op)                                                                                     \
  case op:                                                                                               \
    for (int row = 0; row < count; row++) result[row] = apply(op, &node, inner, a[row], b[row], c[row]); \
    break;

VECTORISED static void apply_to_all(const Gate *gate, Word *restrict result, const Word *a, const Word *b,
                                    const Word *c, int count) {
  const Node node = *gate->node;
  unsigned inner = gate->inner;
  switch (gate->op) {
    OPERATORS(LOOP_FOR)
    default: break;
  }
}

void column_apply(const Gate *gate, Word *restrict result, const Word *a, const Word *b, const Word *c,
                  int count) {
  apply_to_all(gate, result, a, b, c, count);
}

VECTORISED static int filter_all(Facts facts, Word mask, const Word *values, Word *restrict alive,
                                 int count) {
  Word left = 0, known = facts.zeros | facts.ones;
  for (int row = 0; row < count; row++) {
    alive[row] &= (Word)(((values[row] - facts.low) & mask) <= facts.span) &
                  (Word)((values[row] & known) == facts.ones);
    left += alive[row];
  }
  return (int)left;
}

int column_filter(Facts facts, unsigned width, const Word *values, Word *restrict alive, int count) {
  return filter_all(facts, mask_of(width), values, alive, count);
}

void column_fill(Word *column, Word value, int count) {
  for (int row = 0; row < count; row++) column[row] = value;
}

VECTORISED static void overwrite_all(Word *restrict result, Word *restrict open, const Word *index,
                                     const Word *place, const Word *value, int count) {
  for (int row = 0; row < count; row++) {
    Word hit = open[row] & (Word)(index[row] == place[row]);
    result[row] ^= (result[row] ^ value[row]) & -hit;
    open[row] ^= hit;
  }
}

void column_overwrite(Word *restrict result, Word *restrict open, const Word *index, const Word *place,
                      const Word *value, int count) {
  overwrite_all(result, open, index, place, value, count);
}

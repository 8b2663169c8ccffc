#include "columns.h"

/* The loader picks the copy that the processor can run. */
#if defined(__x86_64__) && defined(__GLIBC__) && (!defined(__clang__) || __clang_major__ >= 15)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

#define LOOP_FOR(op)                                                                                            \
  case op:                                                                                                      \
    for (int lane = 0; lane < count; lane++) result[lane] = apply(op, &node, inner, a[lane], b[lane], c[lane]); \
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

VECTORISED static int filter_all(Range range, Word mask, const Word *values, Word *restrict alive,
                                 int count) {
  Word left = 0, known = range.zeros | range.ones;
  for (int lane = 0; lane < count; lane++) {
    alive[lane] &= (Word)(((values[lane] - range.low) & mask) <= range.span) &
                  (Word)((values[lane] & known) == range.ones);
    left += alive[lane];
  }
  return (int)left;
}

int column_filter(Range range, unsigned width, const Word *values, Word *restrict alive, int count) {
  return filter_all(range, mask_of(width), values, alive, count);
}

void column_fill(Word *column, Word value, int count) {
  for (int lane = 0; lane < count; lane++) column[lane] = value;
}

VECTORISED static void overwrite_all(Word *restrict result, Word *restrict open, const Word *index,
                                     const Word *place, const Word *value, int count) {
  for (int lane = 0; lane < count; lane++) {
    Word hit = open[lane] & (Word)(index[lane] == place[lane]);
    result[lane] ^= (result[lane] ^ value[lane]) & -hit;
    open[lane] ^= hit;
  }
}

void column_overwrite(Word *restrict result, Word *restrict open, const Word *index, const Word *place,
                      const Word *value, int count) {
  overwrite_all(result, open, index, place, value, count);
}

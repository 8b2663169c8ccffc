/* Arithmetic on `Facts`. Each result holds at least every value that it should. */
#pragma once
#include "node.h"

typedef __int128 Wide;

static inline Facts anything(unsigned width) { return (Facts){0, mask_of(width), 0, 0}; }
static inline Facts exactly(unsigned width, Word value) {
  return (Facts){value, 0, value ^ mask_of(width), value};
}
static inline Facts with_bits(unsigned width, Word zeros, Word ones) {
  return (Facts){0, mask_of(width), zeros & mask_of(width), ones & mask_of(width)};
}
static inline bool is_fixed(Facts facts) { return !facts.span; }

static inline bool holds(Facts facts, unsigned width, Word value) {
  return ((value - facts.low) & mask_of(width)) <= facts.span &&
         (value & (facts.zeros | facts.ones)) == facts.ones;
}

/* The integers from `low` to `high`, modulo 2 to the width. */
static inline Facts arc(unsigned width, Wide low, Wide high) {
  if (high - low >= (Wide)mask_of(width)) return anything(width);
  return (Facts){(Word)low & mask_of(width), (Word)(high - low), 0, 0};
}

static inline bool wraps(Facts facts, unsigned width) { return facts.span > mask_of(width) - facts.low; }
static inline Word lowest(Facts facts, unsigned width) { return wraps(facts, width) ? 0 : facts.low; }
static inline Word highest(Facts facts, unsigned width) {
  return wraps(facts, width) ? mask_of(width) : facts.low + facts.span;
}

/* Flipping the sign bit turns the signed order into the unsigned one. */
static inline Facts sign_flipped(Facts facts, unsigned width) {
  return (Facts){facts.low ^ sign_of(width), facts.span, 0, 0};
}
static inline Wide signed_lowest(Facts facts, unsigned width) {
  return (Wide)lowest(sign_flipped(facts, width), width) - sign_of(width);
}
static inline Wide signed_highest(Facts facts, unsigned width) {
  return (Wide)highest(sign_flipped(facts, width), width) - sign_of(width);
}

static inline Word trailing_ones(Word bits) { return bits & ~(bits + 1); }

/* How many of the lowest bits are known. The values lie 2 to that power apart. */
static inline unsigned known_low_bits(Facts facts) {
  Word unknown = ~(facts.zeros | facts.ones);
  return unknown ? (unsigned)__builtin_ctzll(unknown) : 64;
}

/* One less than the number of values, or more. */
static inline Word steps_in(Facts facts) { return facts.span ? facts.span >> known_low_bits(facts) : 0; }

/* Whether every value of `a` is one of `b`. */
static inline bool within(Facts a, Facts b, unsigned width) {
  Word start = (a.low - b.low) & mask_of(width);
  bool fits = b.span == mask_of(width) || (start <= b.span && a.span <= b.span - start);
  return fits && !(b.zeros & ~a.zeros) && !(b.ones & ~a.ones);
}

bool meet(Facts *facts, Facts other, unsigned width); /* False if no value is left. */
Facts join(Facts a, Facts b, unsigned width);
Facts inverted(Facts a, unsigned width);
Facts sum(Facts a, Facts b, unsigned width, Word carry);
Facts difference(Facts a, Facts b, unsigned width);
Facts slice(Facts a, unsigned width, unsigned offset);

static inline bool may_equal(Facts a, Facts b, unsigned width) {
  Word mask = mask_of(width);
  bool overlap = ((a.low - b.low) & mask) <= b.span || ((b.low - a.low) & mask) <= a.span;
  return overlap && !((a.zeros & b.ones) | (a.ones & b.zeros));
}

/* The least facts that hold some values, which are added one by one. */
typedef struct {
  Word low, high, flipped_low, flipped_high, some, every;
} Hull;

static inline Hull empty_hull(void) { return (Hull){~(Word)0, 0, ~(Word)0, 0, 0, ~(Word)0}; }
static inline bool hull_is_empty(const Hull *hull) { return hull->low > hull->high; }

static inline void hull_add(Hull *hull, unsigned width, Word value) {
  Word flipped = value ^ sign_of(width);
  hull->low = least(hull->low, value);
  hull->high = greatest(hull->high, value);
  hull->flipped_low = least(hull->flipped_low, flipped);
  hull->flipped_high = greatest(hull->flipped_high, flipped);
  hull->some |= value;
  hull->every &= value;
}

Facts hull_facts(const Hull *hull, unsigned width);

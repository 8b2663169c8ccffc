/* Arithmetic on ranges. Each result holds at least every value that it should. */
#pragma once
#include "node.h"

typedef __int128 Wide;

static inline Range anything(unsigned width) { return (Range){0, mask_of(width), 0, 0}; }
static inline Range exactly(unsigned width, Word value) {
  return (Range){value, 0, value ^ mask_of(width), value};
}
static inline Range with_bits(unsigned width, Word zeros, Word ones) {
  return (Range){0, mask_of(width), zeros & mask_of(width), ones & mask_of(width)};
}
static inline bool is_fixed(Range range) { return !range.span; }

static inline bool holds(Range range, unsigned width, Word value) {
  return ((value - range.low) & mask_of(width)) <= range.span &&
         (value & (range.zeros | range.ones)) == range.ones;
}

/* The integers from `low` to `high`, modulo 2 to the width. */
static inline Range arc(unsigned width, Wide low, Wide high) {
  if (high - low >= (Wide)mask_of(width)) return anything(width);
  return (Range){(Word)low & mask_of(width), (Word)(high - low), 0, 0};
}

static inline bool wraps(Range range, unsigned width) { return range.span > mask_of(width) - range.low; }
static inline Word lowest(Range range, unsigned width) { return wraps(range, width) ? 0 : range.low; }
static inline Word highest(Range range, unsigned width) {
  return wraps(range, width) ? mask_of(width) : range.low + range.span;
}

/* Flipping the sign bit turns the signed order into the unsigned one. */
static inline Range sign_flipped(Range range, unsigned width) {
  return (Range){range.low ^ sign_of(width), range.span, 0, 0};
}
static inline Wide signed_lowest(Range range, unsigned width) {
  return (Wide)lowest(sign_flipped(range, width), width) - sign_of(width);
}
static inline Wide signed_highest(Range range, unsigned width) {
  return (Wide)highest(sign_flipped(range, width), width) - sign_of(width);
}

static inline Word trailing_ones(Word bits) { return bits & ~(bits + 1); }

/* How many of the lowest bits are known. The values lie 2 to that power apart. */
static inline unsigned known_low_bits(Range range) {
  Word unknown = ~(range.zeros | range.ones);
  return unknown ? (unsigned)__builtin_ctzll(unknown) : 64;
}

/* One less than the number of values, or more. */
static inline Word steps_in(Range range) { return range.span ? range.span >> known_low_bits(range) : 0; }

/* Whether every value of `a` is one of `b`. */
static inline bool within(Range a, Range b, unsigned width) {
  Word start = (a.low - b.low) & mask_of(width);
  bool fits = b.span == mask_of(width) || (start <= b.span && a.span <= b.span - start);
  return fits && !(b.zeros & ~a.zeros) && !(b.ones & ~a.ones);
}

bool meet(Range *range, Range other, unsigned width); /* False if no value is left. */
Range join(Range a, Range b, unsigned width);
Range inverted(Range a, unsigned width);
Range sum(Range a, Range b, unsigned width, Word carry);
Range difference(Range a, Range b, unsigned width);
Range slice(Range a, unsigned width, unsigned offset);

static inline bool may_equal(Range a, Range b, unsigned width) {
  Word mask = mask_of(width);
  bool overlap = ((a.low - b.low) & mask) <= b.span || ((b.low - a.low) & mask) <= a.span;
  return overlap && !((a.zeros & b.ones) | (a.ones & b.zeros));
}

/* The least range that holds some values, which are added one by one. */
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

Range hull_range(const Hull *hull, unsigned width);

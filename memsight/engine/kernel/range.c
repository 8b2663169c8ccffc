#include "range.h"

static bool meet_arc(Range *range, Word low, Word span, Word mask) {
  /* Counted from our own low end, we are 0 to `range->span`, and the other arc begins at `start`. */
  Word start = (low - range->low) & mask;
  if (span <= mask - start) {
    if (start > range->span) return false;
    range->span = least(range->span - start, span);
    range->low = low;
  } else if (start > range->span) {
    range->span = least(range->span, (start + span) & mask);
  } else if (span < range->span) { /* They overlap at both ends, and either arc holds both pieces. */
    range->low = low;
    range->span = span;
  }
  return true;
}

bool meet(Range *range, Range other, unsigned width) {
  Word mask = mask_of(width);
  range->zeros |= other.zeros;
  range->ones |= other.ones;
  if ((range->zeros & range->ones) || !meet_arc(range, other.low, other.span, mask)) return false;

  /* The bits bound the arc, and its ends must have the low bits that are known. */
  Word known = range->zeros | range->ones, low_bits = trailing_ones(known);
  if (known && !meet_arc(range, range->ones, mask & ~known, mask)) return false;
  Word skipped = (range->ones - range->low) & low_bits;
  if (skipped > range->span) return false;
  range->low = (range->low + skipped) & mask;
  range->span = (range->span - skipped) & ~low_bits;

  /* The high bits that both ends share are known. */
  if (wraps(*range, width)) return true;
  Word differing = range->low ^ (range->low + range->span);
  Word shared = differing ? mask & ~mask_of(64 - (unsigned)__builtin_clzll(differing)) : mask;
  range->zeros |= shared & ~range->low;
  range->ones |= shared & range->low;
  return !(range->zeros & range->ones);
}

/* The span of the arc that starts where `a` does and holds `b` too. */
static Word span_to_cover(Range a, Range b, Word mask) {
  Word start = (b.low - a.low) & mask;
  return b.span > mask - start ? mask : greatest(a.span, start + b.span);
}

Range join(Range a, Range b, unsigned width) {
  Word from_a = span_to_cover(a, b, mask_of(width)), from_b = span_to_cover(b, a, mask_of(width));
  return (Range){from_a <= from_b ? a.low : b.low, least(from_a, from_b), a.zeros & b.zeros, a.ones & b.ones};
}

Range inverted(Range a, unsigned width) {
  return (Range){~(a.low + a.span) & mask_of(width), a.span, a.ones, a.zeros};
}

Range sum(Range a, Range b, unsigned width, Word carry) {
  Word mask = mask_of(width);
  Wide low = (Wide)a.low + b.low + carry;
  Range result = arc(width, low, low + a.span + b.span);
  /* A bit is known where both operands' bits are, and the carry into it is the same in the least and the
     greatest sum. */
  Word most_a = ~a.zeros, most_b = ~b.zeros;
  Word smallest = a.ones + b.ones + carry, largest = most_a + most_b + carry;
  Word unsure = (smallest ^ a.ones ^ b.ones) ^ (largest ^ most_a ^ most_b);
  Word known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~unsure & mask;
  result.zeros = known & ~smallest;
  result.ones = known & smallest;
  return result;
}

Range difference(Range a, Range b, unsigned width) { return sum(a, inverted(b, width), width, 1); }

Range slice(Range a, unsigned width, unsigned offset) {
  Range result = arc(width, (Wide)a.low >> offset, ((Wide)a.low + a.span) >> offset);
  result.zeros = (a.zeros >> offset) & mask_of(width);
  result.ones = (a.ones >> offset) & mask_of(width);
  return result;
}

Range hull_range(const Hull *hull, unsigned width) {
  Range range = {hull->low, hull->high - hull->low, ~hull->some & mask_of(width), hull->every};
  if (hull->flipped_high - hull->flipped_low < range.span) {
    range.low = hull->flipped_low ^ sign_of(width);
    range.span = hull->flipped_high - hull->flipped_low;
  }
  return range;
}

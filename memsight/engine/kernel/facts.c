#include "facts.h"

static bool meet_arc(Facts *facts, Word low, Word span, Word mask) {
  /* Counted from our own low end, we are 0 to `facts->span`, and the other arc begins at `start`. */
  Word start = (low - facts->low) & mask;
  if (span <= mask - start) {
    if (start > facts->span) return false;
    facts->span = least(facts->span - start, span);
    facts->low = low;
  } else if (start > facts->span) {
    facts->span = least(facts->span, (start + span) & mask);
  } else if (span < facts->span) { /* They overlap at both ends, and either arc holds both pieces. */
    facts->low = low;
    facts->span = span;
  }
  return true;
}

bool meet(Facts *facts, Facts other, unsigned width) {
  Word mask = mask_of(width);
  facts->zeros |= other.zeros;
  facts->ones |= other.ones;
  if ((facts->zeros & facts->ones) || !meet_arc(facts, other.low, other.span, mask)) return false;

  /* The bits bound the arc, and its ends must have the low bits that are known. */
  Word known = facts->zeros | facts->ones, low_bits = trailing_ones(known);
  if (known && !meet_arc(facts, facts->ones, mask & ~known, mask)) return false;
  Word skipped = (facts->ones - facts->low) & low_bits;
  if (skipped > facts->span) return false;
  facts->low = (facts->low + skipped) & mask;
  facts->span = (facts->span - skipped) & ~low_bits;

  /* The high bits that both ends share are known. */
  if (wraps(*facts, width)) return true;
  Word differing = facts->low ^ (facts->low + facts->span);
  Word shared = differing ? mask & ~mask_of(64 - (unsigned)__builtin_clzll(differing)) : mask;
  facts->zeros |= shared & ~facts->low;
  facts->ones |= shared & facts->low;
  return !(facts->zeros & facts->ones);
}

/* The span of the arc that starts where `a` does and holds `b` too. */
static Word span_to_cover(Facts a, Facts b, Word mask) {
  Word start = (b.low - a.low) & mask;
  return b.span > mask - start ? mask : greatest(a.span, start + b.span);
}

Facts join(Facts a, Facts b, unsigned width) {
  Word from_a = span_to_cover(a, b, mask_of(width)), from_b = span_to_cover(b, a, mask_of(width));
  return (Facts){from_a <= from_b ? a.low : b.low, least(from_a, from_b), a.zeros & b.zeros, a.ones & b.ones};
}

Facts inverted(Facts a, unsigned width) {
  return (Facts){~(a.low + a.span) & mask_of(width), a.span, a.ones, a.zeros};
}

Facts sum(Facts a, Facts b, unsigned width, Word carry) {
  Word mask = mask_of(width);
  Wide low = (Wide)a.low + b.low + carry;
  Facts result = arc(width, low, low + a.span + b.span);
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

Facts difference(Facts a, Facts b, unsigned width) { return sum(a, inverted(b, width), width, 1); }

Facts slice(Facts a, unsigned width, unsigned offset) {
  Facts result = arc(width, (Wide)a.low >> offset, ((Wide)a.low + a.span) >> offset);
  result.zeros = (a.zeros >> offset) & mask_of(width);
  result.ones = (a.ones >> offset) & mask_of(width);
  return result;
}

Facts hull_facts(const Hull *hull, unsigned width) {
  Facts facts = {hull->low, hull->high - hull->low, ~hull->some & mask_of(width), hull->every};
  if (hull->flipped_high - hull->flipped_low < facts.span) {
    facts.low = hull->flipped_low ^ sign_of(width);
    facts.span = hull->flipped_high - hull->flipped_low;
  }
  return facts;
}

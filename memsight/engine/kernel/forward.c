#include "forward.h"

static Range both(Range a, Range b, unsigned width) {
  Range met = a;
  return meet(&met, b, width) ? met : a;
}

static unsigned trailing_zeros(Range a) { return known_low_bits((Range){0, 0, a.zeros, 0}); }

/* With a = a₀ + 2ʲα and b = b₀ + 2ᵏβ, the product differs from a₀b₀ by multiples of 2ʲb and of 2ᵏa.
   In a square those two terms are equal, which gives one more bit. */
static Range product_bits(Range a, Range b, unsigned width, bool is_square) {
  Word known = least(known_low_bits(a) + trailing_zeros(b), known_low_bits(b) + trailing_zeros(a));
  if (is_square) known = least(known + 1, 2 * known_low_bits(a));
  Word bits = a.ones * b.ones, mask = mask_of((unsigned)known);
  return with_bits(width, mask & ~bits, mask & bits);
}

static Range product(Range a, Range b, unsigned width, bool is_square) {
  Range result = product_bits(a, b, width, is_square);
  Word highest_product;
  if (!__builtin_mul_overflow(highest(a, width), highest(b, width), &highest_product))
    result = both(result, arc(width, lowest(a, width) * lowest(b, width), highest_product), width);
  Wide ends_a[] = {signed_lowest(a, width), signed_highest(a, width)};
  Wide ends_b[] = {signed_lowest(b, width), signed_highest(b, width)};
  Wide low = ends_a[0] * ends_b[0], high = low;
  for (int corner = 1; corner < 4; corner++) {
    Wide value = ends_a[corner / 2] * ends_b[corner % 2];
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  return both(result, arc(width, low, high), width);
}

static Range division(Op op, Range a, Range b, unsigned width) {
  bool is_signed = op == SDIV || op == SREM;
  Wide low = is_signed ? signed_lowest(a, width) : lowest(a, width);
  Wide high = is_signed ? signed_highest(a, width) : highest(a, width);
  Wide smallest = is_signed ? signed_lowest(b, width) : lowest(b, width);
  Wide largest = is_signed ? signed_highest(b, width) : highest(b, width);
  if (smallest <= 0) return op == UREM ? arc(width, 0, high) : anything(width);
  if (op == UDIV || op == SDIV)
    return arc(width, low / (low < 0 ? smallest : largest), high / (high < 0 ? largest : smallest));
  if (smallest == largest && low / smallest == high / smallest)
    return arc(width, low % smallest, high % smallest);
  /* A remainder has the dividend's sign, and is smaller than either operand. */
  Wide below = low < 1 - largest ? 1 - largest : low, above = high > largest - 1 ? largest - 1 : high;
  return arc(width, low < 0 ? below : 0, high > 0 ? above : 0);
}

static Range shift(Op op, Range a, Range b, unsigned width) {
  Word limit = op == ASHR ? width - 1 : width;
  unsigned fewest = (unsigned)least(lowest(b, width), limit),
           most = (unsigned)least(highest(b, width), limit);
  if (fewest == width) return exactly(width, 0);
  if (op == ASHR) {
    Wide low = signed_lowest(a, width), high = signed_highest(a, width);
    return arc(width, low >> (low < 0 ? fewest : most), high >> (high < 0 ? most : fewest));
  }
  Wide low = lowest(a, width), high = highest(a, width);
  Word zeros = fewest == most ? a.zeros : 0, ones = fewest == most ? a.ones : 0;
  if (op == LSHR)
    return both(arc(width, low >> most, high >> fewest), with_bits(width, zeros >> fewest, ones >> fewest),
                width);
  Range bits = with_bits(width, (zeros << fewest) | mask_of(fewest), ones << fewest);
  return most < 63 ? both(bits, arc(width, low << fewest, high << most), width) : bits;
}

static Range bitwise(Op op, Range a, Range b, unsigned width) {
  if (op == AND)
    return (Range){0, least(highest(a, width), highest(b, width)), a.zeros | b.zeros, a.ones & b.ones};
  if (op == OR) return inverted(bitwise(AND, inverted(a, width), inverted(b, width), width), width);
  return with_bits(width, (a.zeros & b.zeros) | (a.ones & b.ones), (a.zeros & b.ones) | (a.ones & b.zeros));
}

static Range less(Range a, Range b, unsigned width) {
  if (highest(a, width) < lowest(b, width)) return exactly(1, 1);
  return lowest(a, width) >= highest(b, width) ? exactly(1, 0) : anything(1);
}

static Range concatenation(Range a, Range b, unsigned width, unsigned low_width) {
  Wide start = (Wide)a.low << low_width, end = ((Wide)a.low + a.span) << low_width;
  Range result = arc(width, start + lowest(b, low_width), end + highest(b, low_width));
  result.zeros = (a.zeros << low_width) | b.zeros;
  result.ones = (a.ones << low_width) | b.ones;
  return result;
}

static Range extension(Op op, Range a, unsigned width, unsigned inner) {
  Range result = op == ZEXT ? arc(width, lowest(a, inner), highest(a, inner))
                            : arc(width, signed_lowest(a, inner), signed_highest(a, inner));
  result.zeros = a.zeros;
  result.ones = a.ones;
  return result;
}

Range forward(const Node *node, unsigned inner, Range a, Range b, Range c) {
  unsigned width = node->width;
  if (node->op == ITE) return !is_fixed(a) ? join(b, c, width) : a.low ? b : c;
  if (is_fixed(a) && (node->args[1] == NONE || is_fixed(b)))
    return exactly(width, apply(node->op, node, inner, a.low, b.low, 0));
  switch (node->op) {
    case NOT: return inverted(a, width);
    case EXTRACT: return slice(a, width, (unsigned)node->payload);
    case ZEXT:
    case SEXT: return extension(node->op, a, width, inner);
    case AND:
    case OR:
    case XOR: return bitwise(node->op, a, b, width);
    case ADD: return sum(a, b, width, 0);
    case SUB: return difference(a, b, width);
    case MUL: return product(a, b, width, node->args[0] == node->args[1]);
    case SHL:
    case LSHR:
    case ASHR: return shift(node->op, a, b, width);
    case CONCAT: return concatenation(a, b, width, width - inner);
    case LENGTH: return arc(width, bit_length(lowest(a, inner)), bit_length(highest(a, inner)));
    case EQ: return may_equal(a, b, inner) ? anything(1) : exactly(1, 0);
    case ULT: return less(a, b, inner);
    case SLT: return less(sign_flipped(a, inner), sign_flipped(b, inner), inner);
    default: return division(node->op, a, b, width);
  }
}

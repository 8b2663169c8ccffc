#include "backward.h"

/* Narrows a gate to the integers from `low` to `high`, as far as they fit its width, signed or not. */
static bool narrow_between(Problem *p, int gate, bool is_signed, Wide low, Wide high) {
  unsigned width = p->gates.at[gate].width;
  Wide floor = is_signed ? -(Wide)sign_of(width) : 0, ceiling = floor + mask_of(width);
  low = low > floor ? low : floor;
  high = high < ceiling ? high : ceiling;
  return low <= high && narrow(p, gate, arc(width, low, high));
}

/* `small` + `gap` is at most `large`. */
static bool order(Problem *p, int small, int large, bool is_signed, int gap) {
  unsigned width = p->gates.at[small].width;
  Wide low = is_signed ? signed_lowest(range_of(p, small), width) : lowest(range_of(p, small), width);
  Wide high = is_signed ? signed_highest(range_of(p, large), width) : highest(range_of(p, large), width);
  return narrow_between(p, small, is_signed, low, high - gap) &&
         narrow_between(p, large, is_signed, low + gap, high);
}

static bool differ(Problem *p, int gate, Range other) {
  unsigned width = p->gates.at[gate].width;
  Range own = range_of(p, gate);
  bool is_an_end = other.low == own.low || other.low == ((own.low + own.span) & mask_of(width));
  if (!is_fixed(other) || !is_an_end) return true;
  return narrow(p, gate, (Range){(other.low + 1) & mask_of(width), mask_of(width) - 1, 0, 0});
}

/* `gate` times `other` is `result`. */
static bool factor(Problem *p, int gate, Range other, Range result) {
  unsigned width = p->gates.at[gate].width;
  if ((result.ones & 1) && !narrow(p, gate, with_bits(width, 0, 1))) return false;
  if (other.ones & 1) {
    Word known = mask_of((unsigned)least(known_low_bits(other), known_low_bits(result)));
    Word bits = result.ones * inverse_of_odd(other.ones);
    if (!narrow(p, gate, with_bits(width, known & ~bits, known & bits))) return false;
  }
  Word largest_product, smallest = lowest(other, width), largest = highest(other, width);
  bool overflows = __builtin_mul_overflow(highest(range_of(p, gate), width), largest, &largest_product);
  if (overflows || largest_product > mask_of(width) || !smallest) return true;
  Word low = lowest(result, width);
  return narrow_between(p, gate, false, low / largest + (low % largest != 0),
                        highest(result, width) / smallest);
}

static bool dividend(Problem *p, const Gate *gate, Range divisor, Range quotient) {
  unsigned width = gate->width;
  bool is_signed = gate->op == SDIV;
  Wide by = signed_lowest(divisor, width);
  if (!is_fixed(divisor) || by <= 0) return true;
  Wide low = is_signed ? signed_lowest(quotient, width) : lowest(quotient, width);
  Wide high = is_signed ? signed_highest(quotient, width) : highest(quotient, width);
  /* A quotient is rounded towards zero. */
  return narrow_between(p, gate->args[0], is_signed, low * by - (low <= 0 ? by - 1 : 0),
                        high * by + (high >= 0 ? by - 1 : 0));
}

static bool sliced(Problem *p, const Gate *gate, Range whole, Range part) {
  unsigned offset = (unsigned)gate->node->payload;
  Range result = with_bits(gate->inner, part.zeros << offset, part.ones << offset);
  /* Where the whole's arc passes each value of the part at most once, the part's ends trim it. */
  Wide first = (Wide)whole.low >> offset, last = ((Wide)whole.low + whole.span) >> offset;
  Wide start = first + ((part.low - (Word)first) & mask_of(gate->width)), end = start + part.span;
  if (last - first <= (Wide)mask_of(gate->width) && end <= last) {
    Range trimmed = arc(gate->inner, start << offset, ((end + 1) << offset) - 1);
    result.low = trimmed.low;
    result.span = trimmed.span;
  }
  return narrow(p, gate->args[0], result);
}

/* `gate` op `other` is `result`. */
static bool bitwise_operand(Problem *p, Op op, int gate, Range other, Range result) {
  unsigned width = p->gates.at[gate].width;
  if (op == AND) return narrow(p, gate, with_bits(width, result.zeros & other.ones, result.ones));
  if (op == OR) return narrow(p, gate, with_bits(width, result.zeros, result.ones & other.zeros));
  Word known = (other.zeros | other.ones) & (result.zeros | result.ones), bits = other.ones ^ result.ones;
  return narrow(p, gate, with_bits(width, known & ~bits, known & bits));
}

static bool summands(Problem *p, const Gate *gate, Range a, Range b, Range result) {
  unsigned width = gate->width;
  int first = gate->args[0], second = gate->args[1];
  bool has_no_carries = (a.zeros | b.zeros) == mask_of(width);
  if (has_no_carries && !(bitwise_operand(p, XOR, first, b, result) && bitwise_operand(p, XOR, second, a, result)))
    return false;
  return narrow(p, first, difference(result, b, width)) && narrow(p, second, difference(result, a, width));
}

static bool shifted(Problem *p, const Gate *gate, Range amount, Range result) {
  unsigned width = gate->width, by = (unsigned)amount.low;
  if (!is_fixed(amount) || amount.low >= width) return true;
  if (gate->op == SHL) return narrow(p, gate->args[0], with_bits(width, result.zeros >> by, result.ones >> by));
  Range bits = with_bits(width, result.zeros << by, result.ones << by);
  Wide low = (Wide)lowest(result, width) << by, high = ((Wide)highest(result, width) << by) | mask_of(by);
  return narrow(p, gate->args[0], bits) && (gate->op == ASHR || narrow_between(p, gate->args[0], false, low, high));
}

static bool choice(Problem *p, const Gate *gate, Range result) {
  int test = gate->args[0];
  for (int truth = 0; truth < 2 && !is_fixed(range_of(p, test)); truth++) {
    bool fits = may_equal(rely_on(p, gate->args[2 - truth]), result, gate->width);
    if (!fits && !narrow(p, test, exactly(1, !truth))) return false;
  }
  Range truth = range_of(p, test);
  return !is_fixed(truth) || narrow(p, gate->args[2 - truth.low], result);
}

bool backward(Problem *p, int at) {
  const Gate *gate = &p->gates.at[at];
  Op op = gate->op;
  unsigned width = gate->width, inner = gate->inner;
  int first = gate->args[0], second = gate->args[1];
  Range result = rely_on(p, at), a = rely_on(p, first);
  if (result.span == mask_of(width) && !(result.zeros | result.ones)) return true;
  if (op == ITE) return choice(p, gate, result);
  Range b = second == NONE ? a : rely_on(p, second);
  switch (op) {
    case NOT: return narrow(p, first, inverted(result, width));
    case EXTRACT: return sliced(p, gate, a, result);
    case ZEXT:
    case SEXT: return narrow(p, first, slice(result, inner, 0));
    case AND:
    case OR:
    case XOR: return bitwise_operand(p, op, first, b, result) && bitwise_operand(p, op, second, a, result);
    case ADD: return summands(p, gate, a, b, result);
    case SUB:
      return narrow(p, first, sum(result, b, width, 0)) && narrow(p, second, difference(a, result, width));
    case MUL: return factor(p, first, b, result) && factor(p, second, a, result);
    case UDIV:
    case SDIV: return dividend(p, gate, b, result);
    case SHL:
    case LSHR:
    case ASHR: return shifted(p, gate, b, result);
    case CONCAT:
      return narrow(p, first, slice(result, inner, width - inner)) &&
             narrow(p, second, slice(result, width - inner, 0));
    case LENGTH: {
      Word shortest = lowest(result, width), longest = least(highest(result, width), inner);
      if (shortest > longest) return false;
      return narrow_between(p, first, false, ((Wide)1 << shortest) / 2, ((Wide)1 << longest) - 1);
    }
    case EQ:
      if (result.low) return narrow(p, first, b) && narrow(p, second, a);
      return differ(p, first, b) && differ(p, second, a);
    case ULT:
    case SLT:
      return result.low ? order(p, first, second, op == SLT, 1) : order(p, second, first, op == SLT, 0);
    default: return true;
  }
}

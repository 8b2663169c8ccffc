#include "backward.h"

#include "propagate.h"

/* Narrows a gate to the integers from `low` to `high`, as far as they fit its width, signed or not. */
static bool narrow_between(Problem *p, int gate, bool is_signed, Wide low, Wide high) {
  unsigned width = p->gates[gate].width;
  Wide floor = is_signed ? -(Wide)sign_of(width) : 0, ceiling = floor + mask_of(width);
  low = low > floor ? low : floor;
  high = high < ceiling ? high : ceiling;
  return low <= high && narrow(p, gate, arc(width, low, high));
}

/* `small` + `gap` is at most `large`. */
static bool order(Problem *p, int small, int large, bool is_signed, int gap) {
  unsigned width = p->gates[small].width;
  Wide low = is_signed ? signed_lowest(p->facts[small], width) : lowest(p->facts[small], width);
  Wide high = is_signed ? signed_highest(p->facts[large], width) : highest(p->facts[large], width);
  return narrow_between(p, small, is_signed, low, high - gap) &&
         narrow_between(p, large, is_signed, low + gap, high);
}

static bool differ(Problem *p, int gate, Facts other) {
  unsigned width = p->gates[gate].width;
  Facts own = p->facts[gate];
  bool is_an_end = other.low == own.low || other.low == ((own.low + own.span) & mask_of(width));
  if (!is_fixed(other) || !is_an_end) return true;
  return narrow(p, gate, (Facts){(other.low + 1) & mask_of(width), mask_of(width) - 1, 0, 0});
}

static Word inverse_of_odd(Word odd) {
  Word inverse = odd; /* Right in 3 bits; each of Newton's steps doubles that. */
  for (int step = 0; step < 5; step++) inverse *= 2 - odd * inverse;
  return inverse;
}

/* `gate` times `other` is `result`. */
static bool factor(Problem *p, int gate, Facts other, Facts result) {
  unsigned width = p->gates[gate].width;
  if ((result.ones & 1) && !narrow(p, gate, with_bits(width, 0, 1))) return false;
  if (other.ones & 1) {
    Word known = mask_of((unsigned)least(known_low_bits(other), known_low_bits(result)));
    Word bits = result.ones * inverse_of_odd(other.ones);
    if (!narrow(p, gate, with_bits(width, known & ~bits, known & bits))) return false;
  }
  Word largest_product, smallest = lowest(other, width), largest = highest(other, width);
  bool overflows = __builtin_mul_overflow(highest(p->facts[gate], width), largest, &largest_product);
  if (overflows || largest_product > mask_of(width) || !smallest) return true;
  Word low = lowest(result, width);
  return narrow_between(p, gate, false, low / largest + (low % largest != 0),
                        highest(result, width) / smallest);
}

static bool dividend(Problem *p, const Gate *gate, Facts divisor, Facts quotient) {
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

static bool sliced(Problem *p, const Gate *gate, Facts whole, Facts part) {
  unsigned offset = (unsigned)gate->node->payload;
  Facts result = with_bits(gate->inner, part.zeros << offset, part.ones << offset);
  /* Where the whole's arc passes each value of the part at most once, the part's ends trim it. */
  Wide first = (Wide)whole.low >> offset, last = ((Wide)whole.low + whole.span) >> offset;
  Wide start = first + ((part.low - (Word)first) & mask_of(gate->width)), end = start + part.span;
  if (last - first <= (Wide)mask_of(gate->width) && end <= last) {
    Facts trimmed = arc(gate->inner, start << offset, ((end + 1) << offset) - 1);
    result.low = trimmed.low;
    result.span = trimmed.span;
  }
  return narrow(p, gate->args[0], result);
}

/* `gate` op `other` is `result`. */
static bool bitwise_operand(Problem *p, Op op, int gate, Facts other, Facts result) {
  unsigned width = p->gates[gate].width;
  if (op == AND) return narrow(p, gate, with_bits(width, result.zeros & other.ones, result.ones));
  if (op == OR) return narrow(p, gate, with_bits(width, result.zeros, result.ones & other.zeros));
  Word known = (other.zeros | other.ones) & (result.zeros | result.ones), bits = other.ones ^ result.ones;
  return narrow(p, gate, with_bits(width, known & ~bits, known & bits));
}

static bool choice(Problem *p, const Gate *gate, Facts result) {
  int test = gate->args[0];
  for (int truth = 0; truth < 2; truth++) {
    bool fits = may_equal(p->facts[gate->args[2 - truth]], result, gate->width);
    if (!fits && !narrow(p, test, exactly(1, !truth))) return false;
  }
  return !is_fixed(p->facts[test]) || narrow(p, gate->args[2 - p->facts[test].low], result);
}

bool backward(Problem *p, int at) {
  const Gate *gate = &p->gates[at];
  Op op = gate->op;
  unsigned width = gate->width, inner = gate->inner;
  int first = gate->args[0], second = gate->args[1];
  Facts result = p->facts[at], a = p->facts[first], b = second == NONE ? a : p->facts[second];
  if (result.span == mask_of(width) && !(result.zeros | result.ones)) return true;
  switch (op) {
    case NOT: return narrow(p, first, inverted(result, width));
    case EXTRACT: return sliced(p, gate, a, result);
    case ZEXT:
    case SEXT: return narrow(p, first, slice(result, inner, 0));
    case AND:
    case OR:
    case XOR: return bitwise_operand(p, op, first, b, result) && bitwise_operand(p, op, second, a, result);
    case ADD:
      return narrow(p, first, difference(result, b, width)) &&
             narrow(p, second, difference(result, a, width));
    case SUB:
      return narrow(p, first, sum(result, b, width, 0)) && narrow(p, second, difference(a, result, width));
    case MUL: return factor(p, first, b, result) && factor(p, second, a, result);
    case UDIV:
    case SDIV: return dividend(p, gate, b, result);
    case CONCAT:
      return narrow(p, first, slice(result, inner, width - inner)) &&
             narrow(p, second, slice(result, width - inner, 0));
    case EQ:
      if (result.low) return narrow(p, first, b) && narrow(p, second, a);
      return differ(p, first, b) && differ(p, second, a);
    case ULT:
    case SLT:
      return result.low ? order(p, first, second, op == SLT, 1) : order(p, second, first, op == SLT, 0);
    case ITE: return choice(p, gate, result);
    default: return true;
  }
}

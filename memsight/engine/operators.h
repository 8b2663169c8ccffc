/* What each operator on bit-vectors computes, as SMT-LIB defines it. The kernel uses it on 64 bits, and the
   shim (memsight/live/shim/evaluate.c) on 128.

   Whoever includes it first defines the types `Word`, `SignedWord` and `Op`, and the macro `OP(name)`, which
   gives its own enumerator for an operator. A value's bits above its width are always 0. */
#pragma once
#include <stdbool.h>

static inline Word mask_of(unsigned width) {
  return width >= 8 * sizeof(Word) ? ~(Word)0 : ((Word)1 << width) - 1;
}

static inline Word sign_of(unsigned width) { return (Word)1 << (width - 1); }

static inline SignedWord as_signed(Word value, unsigned width) {
  return (SignedWord)((value ^ sign_of(width)) - sign_of(width));
}

static inline Word signed_division(Op op, unsigned width, Word a, Word b) {
  Word mask = mask_of(width);
  bool a_negative = a & sign_of(width), b_negative = b & sign_of(width);
  Word dividend = a_negative ? -a & mask : a, divisor = b_negative ? -b & mask : b;
  if (op == OP(SREM)) {
    Word remainder = divisor ? dividend % divisor : dividend;
    return (a_negative ? -remainder : remainder) & mask;
  }
  Word quotient = divisor ? dividend / divisor : mask;
  return (a_negative != b_negative ? -quotient : quotient) & mask;
}

/* The result has `width` bits, and the first operand `inner` bits. `payload` is an extract's lowest bit, or a
   constant's value. It is always inlined, so that a caller's loop can be compiled for one operator. */
__attribute__((always_inline)) static inline Word operate(Op op, unsigned width, unsigned inner, Word payload,
                                                          Word a, Word b, Word c) {
  Word mask = mask_of(width);
  switch (op) {
    case OP(NOT): return a ^ mask;
    case OP(EXTRACT): return (a >> payload) & mask;
    case OP(ZEXT): return a;
    case OP(SEXT): return (Word)as_signed(a, inner) & mask;
    case OP(AND): return a & b;
    case OP(OR): return a | b;
    case OP(XOR): return a ^ b;
    case OP(ADD): return (a + b) & mask;
    case OP(SUB): return (a - b) & mask;
    case OP(MUL): return (a * b) & mask;
    case OP(UDIV): return b ? a / b : mask;
    case OP(UREM): return b ? a % b : a;
    case OP(SDIV):
    case OP(SREM): return signed_division(op, width, a, b);
    case OP(SHL): return b < width ? (a << b) & mask : 0;
    case OP(LSHR): return b < width ? a >> b : 0;
    case OP(ASHR): return (Word)(as_signed(a, width) >> (b < width - 1 ? b : width - 1)) & mask;
    case OP(CONCAT): return (a << (width - inner)) | b;
    case OP(EQ): return a == b;
    case OP(ULT): return a < b;
    case OP(SLT): return as_signed(a, inner) < as_signed(b, inner);
    case OP(ITE): return a ? b : c;
    default: return payload;
  }
}

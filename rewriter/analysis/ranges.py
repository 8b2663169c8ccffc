"""Ranges: an unsigned interval and known bits, carried through each operator with no solver."""

from __future__ import annotations

from typing import Final, NamedTuple

from rewriter.terms import ops
from rewriter.terms.range import Range

_WHOLE: Final = [Range(0, (1 << width) - 1, 0, 0) for width in range(65)]  # Most terms share one of these.


def exactly(width: int, value: int) -> Range:
    return Range(value, value, ((1 << width) - 1) ^ value, value)


def anything(width: int) -> Range:
    return _WHOLE[width] if width < len(_WHOLE) else Range(0, (1 << width) - 1, 0, 0)


def tightened(width: int, low: int, high: int, zeros: int, ones: int) -> Range:
    """The range with its interval narrowed by the known bits, and more bits known from the interval."""
    mask = (1 << width) - 1
    low = max(low, ones)
    high = min(high, mask & ~zeros)
    known = zeros | ones
    if not known and not low and high == mask:
        return anything(width)
    step = (known + 1) & ~known  # The low bits are known, so the values lie `step` apart.
    if step > 1:
        low += (ones - low) & (step - 1)
        high -= (high - ones) & (step - 1)
    if low > high:
        return Range(low, high, zeros, ones)
    free = (low ^ high).bit_length()
    shared = (mask >> free) << free
    return Range(low, high, zeros | (shared & ~low), ones | (shared & low))


def between(width: int, low: int, high: int) -> Range:
    return tightened(width, low, high, 0, 0)


def join(left: Range, right: Range) -> Range:
    low, high = min(left.low, right.low), max(left.high, right.high)
    return Range(low, high, left.zeros & right.zeros, left.ones & right.ones)


def meet(width: int, left: Range, right: Range) -> Range:
    low, high = max(left.low, right.low), min(left.high, right.high)
    return tightened(width, low, high, left.zeros | right.zeros, left.ones | right.ones)


def spanning(width: int, values: set[int]) -> Range:
    """The least range that holds `values`, of which there is at least one."""
    some, every = 0, (1 << width) - 1
    for value in values:
        some |= value
        every &= value
    return Range(min(values), max(values), ((1 << width) - 1) ^ some, every)


def may_alias(left: Range, right: Range) -> bool:
    """False only if no value lies in both ranges; a wrong False would drop a write."""
    overlap = left.low <= right.high and right.low <= left.high
    return overlap and not (left.zeros & right.ones or left.ones & right.zeros)


def stride(range_: Range) -> int:
    """A power of two that divides the distance between any two values of the range."""
    known = range_.zeros | range_.ones
    return (known + 1) & ~known


def progression(range_: Range) -> tuple[int, int]:
    """(first, step) such that every value of the range is `first` plus a multiple of `step`."""
    step = stride(range_)
    return range_.low + ((range_.ones - range_.low) & (step - 1)), step


class Stretch(NamedTuple):
    """The cells of a table that an index can reach."""

    table_number: int
    width: int
    first: int
    last: int
    step: int


def stretch_of(table_number: int, width: int, index: Range) -> Stretch:
    first, step = progression(index)
    return Stretch(table_number, width, first, index.high, step)


def count(range_: Range) -> int:
    """An upper bound on the number of values in the range."""
    return (range_.high - range_.low) // stride(range_) + 1


def _wrapped(width: int, low: int, high: int, zeros: int, ones: int) -> Range:
    """The range of [low, high] modulo 2**width; the interval survives only if it does not wrap."""
    mask = (1 << width) - 1
    if (low >> width) == (high >> width):
        return tightened(width, low & mask, high & mask, zeros & mask, ones & mask)
    return tightened(width, 0, mask, zeros & mask, ones & mask)


def _inverted(width: int, a: Range) -> Range:
    mask = (1 << width) - 1
    return Range(mask - a.high, mask - a.low, a.ones, a.zeros)


def _sum(width: int, a: Range, b: Range, carry: int) -> Range:
    # A bit of the sum is known where both operands' bits are, and the carry into it is the same in the
    # least and the greatest sum.
    mask = (1 << width) - 1
    most_a, most_b = mask ^ a.zeros, mask ^ b.zeros
    least, most = a.ones + b.ones + carry, most_a + most_b + carry
    unsure = (least ^ a.ones ^ b.ones) ^ (most ^ most_a ^ most_b)
    known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~unsure
    return _wrapped(width, a.low + b.low + carry, a.high + b.high + carry, known & ~least, known & least)


def _product(width: int, a: Range, b: Range) -> Range:
    trailing = ((a.zeros + 1) & ~a.zeros) * ((b.zeros + 1) & ~b.zeros) - 1
    known = min(stride(a), stride(b)) - 1
    bits = a.ones * b.ones
    return _wrapped(width, a.low * b.low, a.high * b.high, trailing | (known & ~bits), known & bits)


def _division(op: int, width: int, a: Range, b: Range) -> Range:
    if op in (ops.SDIV, ops.SREM) and (a.high | b.high) >> (width - 1):
        return anything(width)
    if op in (ops.UDIV, ops.SDIV):
        return between(width, a.low // b.high, a.high // b.low) if b.low else anything(width)
    if a.high < b.low:
        return a
    return between(width, 0, min(a.high, b.high - 1) if b.low else a.high)


def _shift(op: int, width: int, a: Range, b: Range) -> Range:
    mask = (1 << width) - 1
    least, most = min(b.low, width), min(b.high, width)
    if op == ops.SHL:
        zeros, ones = (a.zeros << least, a.ones << least) if least == most else (0, 0)
        return _wrapped(width, a.low << least, a.high << most, zeros | ((1 << least) - 1), ones)
    if op == ops.ASHR and a.high >> (width - 1):
        return anything(width)
    zeros, ones = (a.zeros >> least, a.ones >> least) if least == most else (0, 0)
    return tightened(width, a.low >> most, a.high >> least, zeros & mask, ones)


def _signed_bounds(width: int, a: Range) -> tuple[int, int]:
    half = 1 << (width - 1)
    if a.high < half:
        return a.low, a.high
    if a.low >= half:
        return a.low - 2 * half, a.high - 2 * half
    return -half, half - 1


def _comparison(op: int, width: int, a: Range, b: Range) -> Range:
    if op == ops.EQ:
        if not may_alias(a, b):
            return exactly(1, 0)
        return exactly(1, 1) if a.low == a.high == b.low == b.high else anything(1)
    signed = op in (ops.SLT, ops.SLE)
    a_low, a_high = _signed_bounds(width, a) if signed else (a.low, a.high)
    b_low, b_high = _signed_bounds(width, b) if signed else (b.low, b.high)
    gap = 1 if op in (ops.ULT, ops.SLT) else 0
    if a_high + gap <= b_low:
        return exactly(1, 1)
    return exactly(1, 0) if a_low + gap > b_high else anything(1)


def unary(op: int, width: int, inner: int, offset: int, a: Range) -> Range:
    """The range of NOT, EXTRACT (from bit `offset`), ZEXT or SEXT of an operand `inner` bits wide."""
    if op == ops.NOT:
        return _inverted(width, a)
    if op == ops.EXTRACT:
        return _wrapped(width, a.low >> offset, a.high >> offset, a.zeros >> offset, a.ones >> offset)
    added = (1 << width) - (1 << inner)
    if op == ops.ZEXT or not (a.high >> (inner - 1)):
        return Range(a.low, a.high, a.zeros | added, a.ones)
    if a.low >> (inner - 1):
        return Range(a.low | added, a.high | added, a.zeros, a.ones | added)
    return Range(a.low, a.high | added, a.zeros, a.ones)


def binary(op: int, width: int, inner: int, a: Range, b: Range) -> Range:
    """The range of a binary operator's result of `width` bits, whose second operand has `inner` bits."""
    if ops.is_comparison(op):
        return _comparison(op, inner, a, b)
    if op == ops.ADD:
        return _sum(width, a, b, 0)
    if op == ops.SUB:
        return _sum(width, a, _inverted(width, b), 1)
    if op == ops.MUL:
        return _product(width, a, b)
    if op == ops.AND:
        return tightened(width, 0, min(a.high, b.high), a.zeros | b.zeros, a.ones & b.ones)
    if op == ops.OR:
        return tightened(width, max(a.low, b.low), a.high + b.high, a.zeros & b.zeros, a.ones | b.ones)
    if op == ops.XOR:
        zeros, ones = (a.zeros & b.zeros) | (a.ones & b.ones), (a.zeros & b.ones) | (a.ones & b.zeros)
        return tightened(width, 0, a.high + b.high, zeros, ones)
    if op == ops.CONCAT:
        low, high = (a.low << inner) | b.low, (a.high << inner) | b.high
        return Range(low, high, (a.zeros << inner) | b.zeros, (a.ones << inner) | b.ones)
    return _shift(op, width, a, b) if ops.is_shift(op) else _division(op, width, a, b)


def choice(condition: Range, then: Range, otherwise: Range) -> Range:
    if condition.low == condition.high:
        return then if condition.low else otherwise
    return join(then, otherwise)

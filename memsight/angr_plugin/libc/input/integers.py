"""Reads an integer as `strtol` and `scanf` do."""

from __future__ import annotations

from math import ceil, log2
from typing import Any

from angr import claripy

from memsight.angr_plugin.libc.input.sources import Packets, Source
from memsight.angr_plugin.libc.scan import word
from memsight.angr_plugin.terms import Term


def is_space(byte: Term) -> Term:
    return (byte == ord(" ")) | claripy.ULE(byte - ord("\t"), 4)


class Integer:
    """Takes white space, a sign, a prefix and digits from `source`, for the inputs that meet `wanted`."""

    def __init__(self, source: Source, base: int, wanted: Term, width: int | None = None) -> None:
        self._base, self._wanted = base, wanted
        self._radix = claripy.BVV(base or 10, 8)
        self._blank = self._at_start = claripy.true()
        self._after_zero = self._negative = claripy.false()
        self._digits: list[tuple[Term, Term]] = []  # For each byte: whether it is a digit, and which.
        state: Any = source.state
        most = state.libc.max_strtol_len + (3 if base in (0, 16) else 1)  # With a sign and a prefix.
        length, taken = source.take(self._accepts, width, "max_strtol_len", most)
        del self._digits[len(taken) :]
        self.end = word(state, 0)  # Just after the last digit, or 0 if there is none.
        for index, (is_digit, _) in enumerate(self._digits):
            self.end = claripy.If(is_digit & claripy.UGT(length, index), word(state, index + 1), self.end)
        bits = max(8, ((base or 16) ** len(taken)).bit_length())  # Too wide to overflow.
        others = [] if base else [(self._radix == radix, self._sum(radix, length, bits)) for radix in (8, 16)]
        self._magnitude = claripy.ite_cases(others, self._sum(base or 10, length, bits))

    def _sum(self, radix: int, length: Term, bits: int) -> Term:
        total = result = claripy.BVV(0, bits)
        for index, (is_digit, digit) in enumerate(self._digits):
            total = total * radix + claripy.If(is_digit, digit, 0).zero_extend(bits - 8)
            result = claripy.If(length == index + 1, total, result)
        return result

    def _accepts(self, byte: Term) -> Term:
        digit, lower = byte - ord("0"), byte | 32
        if not 0 < self._base <= 10:
            letter = claripy.If(claripy.UGE(lower, ord("a")), lower - ord("a") + 10, 255)
            digit = claripy.If(claripy.ULE(digit, 9), digit, letter)
        is_digit = claripy.ULT(digit, self._radix)
        self._digits.append((is_digit, digit))
        space, minus = self._blank & is_space(byte), self._blank & (byte == ord("-"))
        sign = minus | (self._blank & (byte == ord("+")))
        prefix = self._after_zero & (lower == ord("x"))
        if self._base in (0, 16):
            self._after_zero = self._at_start & (byte == ord("0"))
        if not self._base:
            self._radix = claripy.If(prefix, 16, claripy.If(self._after_zero, 8, self._radix))
        self._blank, self._at_start, self._negative = space, space | sign, self._negative | minus
        return self._wanted & (space | sign | prefix | is_digit)

    def value(self, bits: int, signed: bool) -> tuple[Term, Term]:
        """The nearest value of the type, and whether the number is out of its range."""
        magnitude, negative = self._magnitude.zero_extend(bits), self._negative
        limit = claripy.BVV((1 << bits - signed) - 1, len(magnitude))
        if signed:
            limit = claripy.If(negative, limit + 1, limit)
        over = claripy.UGT(magnitude, limit) if len(self._magnitude) >= bits else claripy.false()
        low = magnitude[bits - 1 : 0]
        return claripy.If(over, limit[bits - 1 : 0], claripy.If(negative, -low, low)), over


def any_integer(packets: Packets, base: int, bits: int, signed: bool) -> tuple[Term, Term]:
    """A free value, and whether the input spells it. Its digits are terms, and add no constraint."""
    state, radix = packets.state, base or 8  # With no base, a leading 0 means octal.
    value = state.solver.BVS("scanf_integer", bits)
    negative = value.SLT(0) if signed else claripy.false()
    magnitude = claripy.If(negative, -value, value)
    places = [(magnitude // radix**place % radix)[7:0] for place in range(ceil(bits / log2(radix)))]
    digits = [
        digit + claripy.If(claripy.ULE(digit, 9), ord("0"), claripy.BVV(87, 8)) for digit in places[::-1]
    ]
    sign, after = packets.peek(0, claripy.true())[0], packets.peek(1, claripy.true())[0]
    state.add_constraints(
        *(after != digit for digit in b"0123456789abcdefABCDEF"[: 22 if radix > 10 else radix])
    )
    packets.ahead = [sign, *([] if base else [claripy.BVV(b"0")]), *digits, after]
    packets.advance(word(state, len(packets.ahead) - 1))
    return value, sign == claripy.If(negative, ord("-"), claripy.BVV(b"0"))

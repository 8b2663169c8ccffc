"""Text of a symbolic length, as one term. Making it asks the solver nothing and adds no constraint."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from angr import claripy

from memsight.angr_plugin.terms import Term, resized

_NUL: Final = claripy.BVV(0, 8)


def number(value: int) -> Term:
    """A length, a width or a precision, as a C `int`."""
    return claripy.BVV(value, 32)


def _shifted(value: Term, amount: Term, most: int) -> Term:
    """`value` moved right by `amount` bytes, at most `most`. claripy folds shifts of over 64 bits wrongly."""
    for bit in range(most.bit_length()):
        step = 8 << bit
        moved = value[:step].zero_extend(step) if step < len(value) else claripy.BVV(0, len(value))
        value = claripy.If(amount[bit] == 1, moved, value)
    return value


@dataclass(frozen=True)
class Text:
    data: Term  # The bytes, the first one highest, and then one or more NULs.
    length: Term

    @staticmethod
    def of(*parts: bytes | Term) -> Text:
        terms = [claripy.BVV(part) if isinstance(part, bytes) else part for part in parts if len(part)]
        data = claripy.Concat(*terms, _NUL)
        return Text(data, number(len(data) // 8 - 1))

    @property
    def longest(self) -> int:
        return len(self.data) // 8 - 1

    def cut(self, length: Term) -> Text:
        """The first `length` bytes, which must be there."""
        bits = len(self.data)
        if not length.symbolic or not self.longest:
            kept = 8 * length.concrete_value if self.longest else 0
            return Text.of(self.data[bits - 1 : bits - kept] if kept else b"")
        dropped = _shifted(claripy.BVV(b"\xff" * (bits // 8)), length, self.longest)
        return Text(self.data & ~dropped, resized(length, 32))

    def only_if(self, condition: Term) -> Text:
        return self if condition.is_true() else self.cut(claripy.If(condition, self.length, number(0)))

    def __add__(self, other: Text) -> Text:
        if not self.longest or not other.longest:
            return self if self.longest else other
        if not self.length.symbolic:  # Known bytes stay known.
            head = self.cut(self.length).data
            data = claripy.Concat(head[:8], other.data) if len(head) > 8 else other.data
        else:
            head = claripy.Concat(self.data, claripy.BVV(0, 8 * other.longest))
            tail = claripy.Concat(other.data, claripy.BVV(0, 8 * self.longest))
            data = head | _shifted(tail, self.length, self.longest)
        return Text(data, self.length + other.length)


def padding(character: bytes, length: Term, wanted: Term, most: int) -> Text:
    """What takes `length` bytes up to `wanted`, which is at most `most`."""
    if most <= 0:
        return Text.of()
    return Text.of(character * most).cut(claripy.If(wanted.SGT(length), wanted - length, number(0)))


def digits(value: Term, style: str) -> Text:
    """An unsigned number in the `style` d, o, x or X. Its length takes no division, which is costly."""
    if not value.symbolic:
        return Text.of(format(value.concrete_value, style).encode())
    base = {"d": 10, "o": 8}.get(style, 16)
    places = len(format((1 << len(value)) - 1, style))
    value = resized(value, (base**places).bit_length())
    rest, characters, data, length = value, [], _NUL, number(1)
    for place in range(places):
        digit = resized(resized(rest % base, 4), 8)
        letter = digit + (ord("A" if style == "X" else "a") - 10)
        characters.append(claripy.If(digit.UGT(9), letter, digit | 48) if base > 10 else digit | 48)
        rest = resized(rest // base, max(5, (base ** (places - place - 1)).bit_length()))
        longer = value.UGE(base**place) if place else claripy.true()
        data = claripy.If(longer, Text.of(*reversed(characters)).data, claripy.Concat(data, _NUL))
        length = claripy.If(longer, number(place + 1), length)
    return Text(data, length)

"""An address as `base + offset` with a range, so that most aliasing is settled with no solver."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Generic, TypeVar

from memsight.symbolic_memory.terms import Terms, combined
from rewriter.analysis import ranges
from rewriter.terms import ops
from rewriter.terms.range import Range

T = TypeVar("T")

MOST_SUMMANDS: Final = 8  # A sum that shares its operands would unfold exponentially.


@dataclass(slots=True, eq=False)
class Address(Generic[T]):
    """`base + offset`, or just `offset` if `base` is None. Sizes take this form too."""

    width: int
    base: T | None
    identity: int | None  # Of the base. Two addresses with the same identity lie a constant apart.
    offset: int
    range: Range

    def plus(self, distance: int) -> Address[T]:
        """The address `distance` further on; concrete if its range holds one value."""
        mask = (1 << self.width) - 1
        if self.range.low == self.range.high:
            return concrete(self.width, (self.range.low + distance) & mask)
        moved = shifted(self.width, self.range, distance)
        return Address(self.width, self.base, self.identity, (self.offset + distance) & mask, moved)

    def term(self, terms: Terms[T]) -> T:
        if self.base is not None and not self.offset:
            return self.base
        offset = terms.constant(self.offset, self.width)
        return offset if self.base is None else terms.apply("bvadd", self.base, offset)


def concrete(width: int, value: int) -> Address[T]:
    return Address(width, None, None, value, ranges.exactly(width, value))


def shifted(width: int, range_: Range, distance: int) -> Range:
    if not distance:
        return range_
    return ranges.binary(ops.ADD, width, width, range_, ranges.exactly(width, distance % (1 << width)))


def _made(terms: Terms[T], width: int, base: T | None, offset: int, range_: Range) -> Address[T]:
    offset %= 1 << width
    if base is None:
        return concrete(width, offset)
    return Address(width, base, terms.identity(base), offset, range_)


def shape(terms: Terms[T], term: T, range_: Range) -> Address[T]:
    """Split the constants off a sum. What remains is ordered, so `(a + 1) + b` and `b + a` share a base."""
    offset = 0
    summands: list[T] = []
    pending = [term]
    while pending:
        summand = pending.pop()
        operator, value, operands = terms.parts(summand)
        if operator == "constant":
            offset += value
        elif operator == "bvadd" and len(summands) + len(pending) < MOST_SUMMANDS:
            pending.extend(operands)
        elif operator == "bvsub" and (subtrahend := _constant_subtrahend(terms, operands)) is not None:
            offset -= subtrahend
            pending.append(operands[0])
        else:
            summands.append(summand)
    base = combined(terms, "bvadd", sorted(summands, key=terms.identity)) if summands else None
    return _made(terms, terms.width(term), base, offset, range_)


def _constant_subtrahend(terms: Terms[T], operands: Sequence[T]) -> int | None:
    if len(operands) != 2:
        return None
    operator, value, _ = terms.parts(operands[1])
    return value if operator == "constant" else None


def difference(terms: Terms[T], left: Address[T], right: Address[T]) -> Address[T]:
    width = left.width
    if left.identity == right.identity:
        base = None
    elif right.base is None:
        base = left.base
    else:
        base = terms.apply("bvsub", terms.constant(0, width) if left.base is None else left.base, right.base)
    range_ = ranges.binary(ops.SUB, width, width, left.range, right.range)
    return _made(terms, width, base, left.offset - right.offset, range_)


def total(terms: Terms[T], left: Address[T], right: Address[T]) -> Address[T]:
    bases = [base for base in (left.base, right.base) if base is not None]
    base = combined(terms, "bvadd", sorted(bases, key=terms.identity)) if bases else None
    range_ = ranges.binary(ops.ADD, left.width, left.width, left.range, right.range)
    return _made(terms, left.width, base, left.offset + right.offset, range_)


def either(terms: Terms[T], condition: T, then: Address[T], otherwise: Address[T]) -> Address[T]:
    base = terms.apply("ite", condition, then.term(terms), otherwise.term(terms))
    return _made(terms, then.width, base, 0, ranges.join(then.range, otherwise.range))


def equal(terms: Terms[T], left: Address[T], right: Address[T]) -> T:
    """`left = right`, with the offsets on one side so that all the bytes of a word share one condition."""
    if left.base is None:
        left, right = right, left
    assert left.base is not None, "two concrete addresses are compared by their offsets"
    offset = (right.offset - left.offset) % (1 << left.width)
    moved = Address(right.width, right.base, right.identity, offset, right.range)
    return terms.apply("=", left.base, moved.term(terms))


def extent(start: Address[T], size: int) -> Range:
    """The range of all the bytes of a block of at most `size` bytes."""
    last = start.range.high + max(size, 1) - 1
    wraps = last >= (1 << start.width)
    if wraps:
        return ranges.anything(start.width)
    return ranges.between(start.width, start.range.low, last)

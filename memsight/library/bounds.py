"""Bounds read off a path constraint's top-level comparisons."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, TypeVar

from memsight.library.static import StaticRanges
from memsight.library.terms import Terms

T = TypeVar("T")

_ORDERS: Final = {f"bv{sign}{order}" for sign in "us" for order in ("lt", "le", "gt", "ge")}
_NEGATED: Final = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}


def comparisons(terms: Terms[T], condition: T) -> Iterator[tuple[str, T, T]]:
    """Equalities and orders between bit-vectors that hold wherever `condition` does."""
    pending = [(condition, True)]
    seen: set[tuple[int, bool]] = set()
    while pending:
        term, holds = pending.pop()
        if (terms.identity(term), holds) in seen:
            continue
        seen.add((terms.identity(term), holds))
        operator, _, operands = terms.parts(term)
        if operator == "not":
            pending.append((operands[0], not holds))
        elif operator == ("and" if holds else "or"):
            pending.extend((operand, holds) for operand in reversed(operands))
        elif operator in _ORDERS:
            yield operator if holds else operator[:3] + _NEGATED[operator[3:]], operands[0], operands[1]
        elif operator == ("=" if holds else "distinct") and len(operands) == 2 and terms.width(operands[0]):
            yield "=", operands[0], operands[1]


def narrowed(static: StaticRanges[T], operator: str, left: T, right: T) -> StaticRanges[T]:
    """The static ranges, given one of `comparisons`."""
    if operator[3:] in ("gt", "ge"):
        left, right = right, left
    lesser, greater = static.of(left), static.of(right)
    if operator == "=":
        return static.bounded(left, greater.low, greater.high).bounded(right, lesser.low, lesser.high)
    gap = int(operator.endswith("t"))
    top = (1 << static.terms.width(left)) - 1
    if operator.startswith("bvs"):
        top >>= 1
        if lesser.high > top:
            return static  # It may be negative, and a range is unsigned.
        static = static.bounded(right, lesser.low + gap, top)
        return static.bounded(left, 0, min(greater.high, top) - gap)
    return static.bounded(left, 0, greater.high - gap).bounded(right, lesser.low + gap, top)

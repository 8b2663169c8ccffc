"""Bounds read off a path constraint's top-level comparisons."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, Generic, TypeVar

from memsight.symbolic_memory.static import StaticRanges
from memsight.symbolic_memory.terms import Terms

T = TypeVar("T")

_NEGATED: Final = {
    "bvult": "bvuge", "bvule": "bvugt", "bvugt": "bvule", "bvuge": "bvult",
    "bvslt": "bvsge", "bvsle": "bvsgt", "bvsgt": "bvsle", "bvsge": "bvslt",
}  # fmt: skip


@dataclass(slots=True, eq=False)
class Comparison(Generic[T]):
    operator: str  # `=`, or one of SMT-LIB's orders on bit-vectors
    left: T
    right: T


def comparisons(terms: Terms[T], condition: T) -> Iterator[Comparison[T]]:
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
        elif operator in _NEGATED:
            yield Comparison(operator if holds else _NEGATED[operator], operands[0], operands[1])
        elif operator == ("=" if holds else "distinct") and len(operands) == 2 and terms.width(operands[0]):
            yield Comparison("=", operands[0], operands[1])


def narrowed(static: StaticRanges[T], comparison: Comparison[T]) -> StaticRanges[T]:
    """The static ranges, given that `comparison` holds."""
    operator, left, right = comparison.operator, comparison.left, comparison.right
    if operator.endswith(("gt", "ge")):
        left, right = right, left
    lesser, greater = static.of(left), static.of(right)
    if operator == "=":
        return static.bounded(left, greater.low, greater.high).bounded(right, lesser.low, lesser.high)
    gap = 1 if operator.endswith(("lt", "gt")) else 0  # A strict order keeps them this far apart.
    top = (1 << static.terms.width(left)) - 1
    if operator.startswith("bvs"):
        top >>= 1
        if lesser.high > top:
            return static  # It may be negative, and a range is unsigned.
        static = static.bounded(right, lesser.low + gap, top)
        return static.bounded(left, 0, min(greater.high, top) - gap)
    return static.bounded(left, 0, greater.high - gap).bounded(right, lesser.low + gap, top)

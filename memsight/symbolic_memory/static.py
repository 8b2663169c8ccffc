"""Static ranges: what a term's operators, and the simple bounds among the path constraints, say of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Generic, TypeVar

from memsight.symbolic_memory.terms import Terms
from rewriter.analysis import ranges
from rewriter.memory.intervals import Node, find, insert
from rewriter.terms import ops
from rewriter.terms.range import Range

T = TypeVar("T")

DEEPEST: Final = 48  # Below this a term counts as unknown, which keeps the walk off Python's stack limit.
MOST_MEMOS: Final = 100_000

_UNARY: Final = {"bvnot": ops.NOT, "extract": ops.EXTRACT, "zero_extend": ops.ZEXT, "sign_extend": ops.SEXT}
_BINARY: Final = {name: op for name, op in ops.SMTLIB.items() if not ops.is_ordering(op)}
_BINARY["concat"] = ops.CONCAT


@dataclass(slots=True, eq=False)
class Bound(Generic[T]):
    term: T  # Kept alive, since a dead term's identity may be given to another.
    range: Range


def tree_key(identity: int) -> tuple[int, int, int]:
    """The key under which the persistent interval tree serves as a plain map from identities."""
    return identity, 0, 0


class StaticRanges(Generic[T]):
    """The ranges of terms under one set of bounds, which never changes."""

    def __init__(self, terms: Terms[T], bounds: Node[Bound[T]] | None = None) -> None:
        self.terms = terms
        self.bounds = bounds
        self._memo: dict[int, Bound[T]] = {}

    def of(self, term: T) -> Range:
        if len(self._memo) > MOST_MEMOS:
            self._memo.clear()
        return self._walk(term, DEEPEST)

    def bounded(self, term: T, low: int, high: int) -> StaticRanges[T]:
        """These ranges, given that `term` lies in [low, high]."""
        old, width = self.of(term), self.terms.width(term)
        new = ranges.tightened(width, max(low, old.low), min(high, old.high), old.zeros, old.ones)
        if new.is_empty() or (new.low, new.high) == (old.low, old.high):
            return self  # Contradictory constraints allow any range, so the old one will do.
        bounds = insert(self.bounds, tree_key(self.terms.identity(term)), Bound(term, new))
        result = StaticRanges(self.terms, bounds)
        operator, _, operands = self.terms.parts(term)
        return result.bounded(operands[0], new.low, new.high) if operator == "zero_extend" else result

    def _walk(self, term: T, depth: int) -> Range:
        identity = self.terms.identity(term)
        if identity in self._memo:
            return self._memo[identity].range
        width = self.terms.width(term)
        range_ = self._computed(term, width, depth - 1) if depth else ranges.anything(width)
        bound = find(self.bounds, tree_key(identity))
        range_ = ranges.meet(width, range_, range_ if bound is None else bound.range)
        if range_.is_empty():
            range_ = ranges.anything(width)
        self._memo[identity] = Bound(term, range_)
        return range_

    def _computed(self, term: T, width: int, depth: int) -> Range:
        operator, number, operands = self.terms.parts(term)
        if operator == "constant":
            return ranges.exactly(width, number)
        if operator == "ite":
            then = self._walk(operands[1], depth)
            is_unknown = not (then.zeros or then.ones or then.low) and then.high == (1 << width) - 1
            if is_unknown:  # The other arm, which may be the rest of a long table, cannot change that.
                return then
            return ranges.join(then, self._walk(operands[2], depth))
        if operator == "bvneg":
            zero = ranges.exactly(width, 0)
            return ranges.binary(ops.SUB, width, width, zero, self._walk(operands[0], depth))
        if operator in _UNARY:
            inner = self.terms.width(operands[0])
            return ranges.unary(_UNARY[operator], width, inner, number, self._walk(operands[0], depth))
        if operator in _BINARY:
            return self._folded(_BINARY[operator], operands, depth)
        return ranges.anything(width)

    def _folded(self, op: int, operands: Sequence[T], depth: int) -> Range:
        range_, width = self._walk(operands[0], depth), self.terms.width(operands[0])
        for operand in operands[1:]:
            inner = self.terms.width(operand)
            width += inner if op == ops.CONCAT else 0
            range_ = ranges.binary(op, width, inner, range_, self._walk(operand, depth))
        return range_

"""Static ranges: what a term's operators, and the simple bounds among the path constraints, say of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, Generic, TypeVar

from memsight.library.terms import Terms
from rewriter.analysis import ranges
from rewriter.memory.intervals import Node, find, insert
from rewriter.terms import ops
from rewriter.terms.range import Range

T = TypeVar("T")

DEEPEST: Final = 48  # Below this a term counts as unknown, which keeps the walk off Python's stack limit.
MOST_MEMOS: Final = 100_000

_UNARY: Final = {"bvnot": ops.NOT, "extract": ops.EXTRACT, "zero_extend": ops.ZEXT, "sign_extend": ops.SEXT}
_BINARY: Final = {
    "bvadd": ops.ADD, "bvsub": ops.SUB, "bvmul": ops.MUL, "bvand": ops.AND, "bvor": ops.OR, "bvxor": ops.XOR,
    "bvudiv": ops.UDIV, "bvurem": ops.UREM, "bvsdiv": ops.SDIV, "bvsrem": ops.SREM, "bvshl": ops.SHL,
    "bvlshr": ops.LSHR, "bvashr": ops.ASHR, "concat": ops.CONCAT,
}  # fmt: skip


class StaticRanges(Generic[T]):
    """The ranges of terms under one set of bounds, which never changes."""

    def __init__(self, terms: Terms[T], bounds: Node[tuple[T, Range]] | None = None) -> None:
        self.terms = terms
        # Both hold on to the term, since a dead term's identity may be given to another.
        self.bounds = bounds
        self._memo: dict[int, tuple[T, Range]] = {}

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
        result = StaticRanges(self.terms, insert(self.bounds, (self.terms.identity(term), 0, 0), (term, new)))
        operator, _, operands = self.terms.parts(term)
        return result.bounded(operands[0], new.low, new.high) if operator == "zero_extend" else result

    def _walk(self, term: T, depth: int) -> Range:
        identity = self.terms.identity(term)
        if identity in self._memo:
            return self._memo[identity][1]
        width = self.terms.width(term)
        facts = self._computed(term, width, depth - 1) if depth else ranges.anything(width)
        bound = find(self.bounds, (identity, 0, 0))
        facts = ranges.meet(width, facts, facts if bound is None else bound[1])
        if facts.is_empty():
            facts = ranges.anything(width)
        self._memo[identity] = term, facts
        return facts

    def _computed(self, term: T, width: int, depth: int) -> Range:
        operator, number, operands = self.terms.parts(term)
        if operator == "constant":
            return ranges.exactly(width, number)
        if operator == "ite":
            then = self._walk(operands[1], depth)
            if not (then.zeros | then.ones | then.low) and then.high == (1 << width) - 1:
                return then  # Spares the walk over the rest of a table.
            return ranges.join(then, self._walk(operands[2], depth))
        if operator == "bvneg":
            return ranges.binary(
                ops.SUB, width, width, ranges.exactly(width, 0), self._walk(operands[0], depth)
            )
        if operator in _UNARY:
            inner = self.terms.width(operands[0])
            return ranges.unary(_UNARY[operator], width, inner, number, self._walk(operands[0], depth))
        if operator in _BINARY:
            return self._folded(_BINARY[operator], operands, depth)
        return ranges.anything(width)

    def _folded(self, op: int, operands: Sequence[T], depth: int) -> Range:
        facts, width = self._walk(operands[0], depth), self.terms.width(operands[0])
        for operand in operands[1:]:
            inner = self.terms.width(operand)
            width += inner if op == ops.CONCAT else 0
            facts = ranges.binary(op, width, inner, facts, self._walk(operand, depth))
        return facts

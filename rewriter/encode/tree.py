"""The encoding `tree`: a choice among cells branches on the bits of the index."""

from __future__ import annotations

from bisect import bisect_right

from rewriter.analysis import ranges
from rewriter.encode.chain import Chain
from rewriter.encode.encoding import Encoding
from rewriter.encode.runs import Runs
from rewriter.terms.range import Range
from rewriter.terms.table import Maker
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS


class Tree(Encoding):
    def __init__(self) -> None:
        super().__init__("tree")
        self._chain = Chain()

    def choose(self, maker: Maker, index: Term, index_range: Range, runs: Runs) -> Term:
        if index.width > THRESHOLDS.deepest_tree:
            return self._chain.choose(maker, index, index_range, runs)
        return _Branches(maker, index, index_range, runs).between(runs.starts[0], index_range.high)

    def overlay(self, maker: Maker, index: Term, runs: Runs, older: Term, writes: int) -> Term:
        if writes <= THRESHOLDS.few_writes:
            return self._chain.overlay(maker, index, runs, older, writes)
        return self.choose(maker, index, index.range, runs)


class _Branches:
    def __init__(self, maker: Maker, index: Term, index_range: Range, runs: Runs) -> None:
        self.maker = maker
        self.index = index
        self.index_range = index_range
        self.runs = runs
        self.offset = index_range.ones & (ranges.stride(index_range) - 1)
        self.bits: dict[int, Term] = {}

    def between(self, low: int, high: int) -> Term:
        """The value for indices in [low, high], whose bits above the first that differs are settled."""
        starts = self.runs.starts
        after = bisect_right(starts, low)
        if after == len(starts) or starts[after] > high:
            return self.runs.values[after - 1]
        bit = (low ^ high).bit_length() - 1
        middle = (high >> bit) << bit
        if (self.index_range.zeros >> bit) & 1:
            return self.between(low, middle - 1)
        upper = self.between(middle | self.offset, high)
        if (self.index_range.ones >> bit) & 1:
            return upper
        lower = self.between(low, middle - 1)
        if upper is lower:
            return upper
        test = self.bits.get(bit)
        if test is None:
            test = self.bits[bit] = self.maker.extract(self.index, 1, bit)
        return self.maker.ite(test, upper, lower)

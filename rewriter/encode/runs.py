"""A choice among runs of cells by an index, as a chain of range tests or as a tree over its bits."""

from __future__ import annotations

from bisect import bisect_right
from typing import Final

from rewriter import ops, ranges
from rewriter.ranges import Range
from rewriter.terms import Cells, Maker, Term

DEEPEST_TREE: Final = 128  # bits of index; the tree is built by recursion


class Runs:
    """Run n has `values[n]` from `starts[n]` up to the next start. Together they cover an index's range."""

    __slots__ = ("starts", "values")

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.values: list[Term] = []

    def add(self, start: int, value: Term) -> None:
        if not self.values or self.values[-1] is not value:
            self.starts.append(start)
            self.values.append(value)


def table_runs(maker: Maker, width: int, cells: Cells, index: Range) -> Runs:
    """The runs of `cells`, with zeros past their end."""
    runs = Runs()
    address, step = ranges.progression(index)
    constants: dict[int, Term] = {}
    for value in cells[address : index.high + 1 : step]:
        constant = constants.get(value)
        if constant is None:
            constant = constants[value] = maker.const(width, value)
        runs.add(address, constant)
        address += step
    if address <= index.high or not runs.values:
        runs.add(address, maker.const(width, 0))
    return runs


def sparse_runs(cells: dict[int, Term], otherwise: Term, index: Range) -> Runs:
    """The runs of `cells`, whose addresses the index can all take, with `otherwise` in the gaps."""
    runs = Runs()
    expected, step = ranges.progression(index)
    for address in sorted(cells):
        if address > expected:
            runs.add(expected, otherwise)
        runs.add(address, cells[address])
        expected = address + step
    if expected <= index.high:
        runs.add(expected, otherwise)
    return runs


def chain(maker: Maker, index: Term, facts: Range, runs: Runs, otherwise: Term) -> Term:
    """The paper's load: one test for each run whose value is not `otherwise`."""
    result = otherwise
    step = ranges.stride(facts)
    for number, value in enumerate(runs.values):
        if value is otherwise:
            continue
        low = runs.starts[number]
        high = runs.starts[number + 1] - step if number + 1 < len(runs.starts) else facts.high
        start = maker.const(index.width, low)
        if high - low < step:
            test = maker.binary(ops.EQ, start, index)
        else:
            below = maker.binary(ops.ULE, index, maker.const(index.width, high))
            test = maker.binary(ops.AND, maker.binary(ops.ULE, start, index), below)
        result = maker.ite(test, value, result)
    return result


def tree(maker: Maker, index: Term, facts: Range, runs: Runs) -> Term:
    if index.width > DEEPEST_TREE:
        return chain(maker, index, facts, runs, runs.values[-1])
    return _Tree(maker, index, facts, runs).between(runs.starts[0], facts.high)


class _Tree:
    def __init__(self, maker: Maker, index: Term, facts: Range, runs: Runs) -> None:
        self.maker = maker
        self.index = index
        self.facts = facts
        self.runs = runs
        self.offset = facts.ones & ranges.stride(facts) - 1
        self.bits: dict[int, Term] = {}

    def between(self, low: int, high: int) -> Term:
        """The value for indices in [low, high], whose bits above the first that differs are settled."""
        starts = self.runs.starts
        after = bisect_right(starts, low)
        if after == len(starts) or starts[after] > high:
            return self.runs.values[after - 1]
        bit = (low ^ high).bit_length() - 1
        middle = high >> bit << bit
        if self.facts.zeros >> bit & 1:
            return self.between(low, middle - 1)
        upper = self.between(middle | self.offset, high)
        if self.facts.ones >> bit & 1:
            return upper
        lower = self.between(low, middle - 1)
        if upper is lower:
            return upper
        test = self.bits.get(bit)
        if test is None:
            test = self.bits[bit] = self.maker.extract(self.index, 1, bit)
        return self.maker.ite(test, upper, lower)

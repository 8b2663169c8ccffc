"""The encoding `chain`: the paper's load, with one test for each run of cells."""

from __future__ import annotations

from rewriter.analysis import ranges
from rewriter.encode.encoding import Encoding
from rewriter.encode.runs import Runs
from rewriter.terms import ops
from rewriter.terms.range import Range
from rewriter.terms.table import Maker
from rewriter.terms.term import Term


class Chain(Encoding):
    def __init__(self) -> None:
        super().__init__("chain")

    def choose(self, maker: Maker, index: Term, index_range: Range, runs: Runs) -> Term:
        return chain(maker, index, index_range, runs, runs.values[-1])

    def overlay(self, maker: Maker, index: Term, runs: Runs, older: Term, writes: int) -> Term:
        return chain(maker, index, index.range, runs, older if older in runs.values else runs.values[-1])


def chain(maker: Maker, index: Term, index_range: Range, runs: Runs, otherwise: Term) -> Term:
    """One test for each run whose value is not `otherwise`."""
    result = otherwise
    step = ranges.stride(index_range)
    for number, value in enumerate(runs.values):
        if value is otherwise:
            continue
        low = runs.starts[number]
        high = runs.starts[number + 1] - step if number + 1 < len(runs.starts) else index_range.high
        start = maker.const(index.width, low)
        if high - low < step:
            test = maker.binary(ops.EQ, start, index)
        else:
            below = maker.binary(ops.ULE, index, maker.const(index.width, high))
            test = maker.binary(ops.AND, maker.binary(ops.ULE, start, index), below)
        result = maker.ite(test, value, result)
    return result

"""The cells that an index can reach, as runs of equal values."""

from __future__ import annotations

from rewriter.analysis import ranges
from rewriter.terms.range import Range
from rewriter.terms.table import Maker
from rewriter.terms.term import Cells, Term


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

"""A lookup in many cells at once: compaction into runs, under a tree on the bits of the index."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from memsight.symbolic_memory.address import Address
from memsight.symbolic_memory.terms import Terms
from memsight.symbolic_memory.values import Byte, choose, key
from rewriter.analysis import ranges

T = TypeVar("T")


@dataclass(slots=True, eq=False)
class Run(Generic[T]):
    """Cells with one value. `first` and `last` are the outermost that the index can reach."""

    first: int
    last: int
    value: Byte[T]


def compacted(runs: Iterable[Run[T]], stride: int) -> list[Run[T]]:
    """Ordered runs, with equal neighbours joined."""
    result: list[Run[T]] = []
    for run in runs:
        if result and result[-1].last + stride == run.first and key(result[-1].value) == key(run.value):
            result[-1] = Run(result[-1].first, run.last, run.value)
        else:
            result.append(run)
    return result


def covers(index: Address[T], runs: list[Run[T]]) -> bool:
    """Whether every value of `index` falls in some run."""
    stride = ranges.stride(index.range)
    covered = sum(run.last - run.first + stride for run in runs)
    return covered == index.range.high - index.range.low + stride


def lookup(terms: Terms[T], index: Address[T], runs: list[Run[T]], older: Byte[T]) -> Byte[T]:
    """The value of the run that `index` falls in, or else `older`.

    The paper chains its cases. A chain is as deep as the table is long, which solvers take badly.
    """
    low, high = index.range.low, index.range.high
    # Branching on the base's bits spares the solver an adder, if the base's own range does not wrap.
    shift = (low - index.offset) % (1 << index.width) - low
    base_wraps = high + shift >= (1 << index.width)
    if index.base is None or base_wraps:
        term, shift = index.term(terms), 0
    else:
        term = index.base
    moved = [Run(run.first + shift, run.last + shift, run.value) for run in runs]
    return _Tree(terms, term, ranges.stride(index.range), moved, older).within(low + shift, high + shift)


class _Tree(Generic[T]):
    def __init__(self, terms: Terms[T], index: T, stride: int, runs: list[Run[T]], older: Byte[T]) -> None:
        self._terms = terms
        self._index = index
        self._stride = stride
        self._runs = runs
        self._firsts = [run.first for run in runs]
        self._lasts = [run.last for run in runs]
        self._older = older
        self._bits: dict[int, T] = {}
        self._nodes: dict[Hashable, Byte[T]] = {}

    def within(self, low: int, high: int) -> Byte[T]:
        """The lookup, given that the index is in [low, high]."""
        start, stop = bisect_left(self._lasts, low), bisect_right(self._firsts, high)
        if start >= stop:
            return self._older
        if self._firsts[start] <= low and high <= self._lasts[start]:
            return self._runs[start].value
        if stop - start <= 2 and high - low > self._stride:
            return self._range_tests(self._runs[start:stop], low, high)
        bit = (low ^ high).bit_length() - 1
        middle = ((high >> bit) << bit) + low % self._stride
        return self._branch(bit, self.within(middle, high), self.within(low, middle - self._stride))

    def _branch(self, bit: int, one: Byte[T], zero: Byte[T]) -> Byte[T]:
        terms = self._terms
        if bit not in self._bits:
            self._bits[bit] = terms.apply("=", terms.extract(self._index, bit, 1), terms.constant(1, 1))
        node = bit, key(one), key(zero)
        if node not in self._nodes:
            self._nodes[node] = choose(terms, self._bits[bit], one, zero)
        return self._nodes[node]

    def _range_tests(self, runs: list[Run[T]], low: int, high: int) -> Byte[T]:
        result = self._older
        without_gap = runs[0].last + self._stride == runs[-1].first
        if without_gap and runs[0].first <= low and high <= runs[-1].last:
            result = runs.pop().value  # It applies wherever the other does not, so it needs no test.
        for run in runs:
            inside = self._between(max(run.first, low), min(run.last, high), low, high)
            result = choose(self._terms, inside, run.value, result)
        return result

    def _between(self, first: int, last: int, low: int, high: int) -> T:
        terms = self._terms
        width = (low ^ high).bit_length()  # The bits above are settled already.
        index = terms.extract(self._index, 0, width)
        lower, upper = (terms.constant(end % (1 << width), width) for end in (first, last))
        if first == last:
            return terms.apply("=", index, lower)
        if first == low:
            return terms.apply("bvule", index, upper)
        if last == high:
            return terms.apply("bvule", lower, index)
        return terms.apply("and", terms.apply("bvule", lower, index), terms.apply("bvule", index, upper))

"""A lookup in many cells at once: compaction into runs, under a tree on the bits of the index."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable
from typing import Generic, TypeAlias, TypeVar

from memsight.library.address import Address
from memsight.library.terms import Terms
from memsight.library.values import Byte, choose, key
from rewriter.analysis import ranges

T = TypeVar("T")

Run: TypeAlias = tuple[
    int, int, Byte[T]
]  # The first and last cell that the index can reach, and their value.


def compacted(runs: Iterable[Run[T]], stride: int) -> list[Run[T]]:
    """Ordered runs, with equal neighbours joined."""
    result: list[Run[T]] = []
    for run in runs:
        if result and result[-1][1] + stride == run[0] and key(result[-1][2]) == key(run[2]):
            result[-1] = result[-1][0], run[1], run[2]
        else:
            result.append(run)
    return result


def covers(index: Address[T], runs: list[Run[T]]) -> bool:
    stride = ranges.stride(index.range)
    return (
        sum(last - first + stride for first, last, _ in runs) == index.range.high - index.range.low + stride
    )


def lookup(terms: Terms[T], index: Address[T], runs: list[Run[T]], older: Byte[T]) -> Byte[T]:
    """The value of the run that `index` falls in, or else `older`.

    The paper chains its cases. A chain is as deep as the table is long, which solvers take badly.
    """
    low, high = index.range.low, index.range.high
    # Branching on the base's bits spares the solver an adder, if the base's own range does not wrap.
    shift = (low - index.offset) % (1 << index.width) - low
    if index.base is None or (high + shift) >> index.width:
        term, shift = index.term(terms), 0
    else:
        term = index.base
    moved = [(first + shift, last + shift, value) for first, last, value in runs]
    return _Tree(terms, term, ranges.stride(index.range), moved, older).within(low + shift, high + shift)


class _Tree(Generic[T]):
    def __init__(self, terms: Terms[T], index: T, stride: int, runs: list[Run[T]], older: Byte[T]) -> None:
        self._terms = terms
        self._index = index
        self._stride = stride
        self._runs = runs
        self._firsts = [run[0] for run in runs]
        self._lasts = [run[1] for run in runs]
        self._older = older
        self._bits: dict[int, T] = {}
        self._nodes: dict[Hashable, Byte[T]] = {}

    def within(self, low: int, high: int) -> Byte[T]:
        """The lookup, given that the index is in [low, high]."""
        start, stop = bisect_left(self._lasts, low), bisect_right(self._firsts, high)
        if start >= stop:
            return self._older
        if self._firsts[start] <= low and high <= self._lasts[start]:
            return self._runs[start][2]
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
        if runs[0][0] <= low and high <= runs[-1][1] and runs[0][1] + self._stride == runs[-1][0]:
            result = runs.pop()[2]
        for first, last, value in runs:
            result = choose(
                self._terms, self._between(max(first, low), min(last, high), low, high), value, result
            )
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

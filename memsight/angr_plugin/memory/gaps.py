"""The gaps in the range of a write's pointer, where a concrete load need not look at the write."""

from __future__ import annotations

from typing import Final

from angr import claripy

from memsight.angr_plugin.terms import ClaripyTerms, Term
from memsight.symbolic_memory.address import Address
from memsight.symbolic_memory.writes import Record, Writes
from rewriter.analysis import ranges

MOST_HITS: Final = 64  # Values found in one load, at a solver call each, before the search for gaps stops.
DEEPEST: Final = 12  # How far `_is_even` looks into a term.

# With constants for the other operands, these leave only gaps that the known bits of a range describe.
_EVEN: Final = {"extract", "zero_extend", "sign_extend", "bvadd", "bvsub", "bvneg", "bvand", "bvor", "bvxor",
                "bvnot", "bvshl", "bvlshr", "bvashr", "bvudiv", "bvurem", "concat"}  # fmt: skip


class Gaps:
    """For one load of the addresses `loaded`. `seen` holds values that each pointer is known to take."""

    def __init__(
        self, terms: ClaripyTerms, writes: Writes[Term], loaded: range, seen: dict[int, set[int]]
    ) -> None:
        self._terms = terms
        self._writes = writes
        self._loaded = loaded
        self._seen = seen
        self._found: dict[int, tuple[Address[Term], list[range]]] = {}  # for each base, a pointer's gaps

    def misses(self, record: Record[Term], address: int) -> bool:
        """True only if no input makes `record` cover `address`."""
        base = record.address.identity
        if base is None:
            return False
        if base not in self._found:
            is_even = _is_even(self._terms, record.address.base, DEEPEST)
            self._found[base] = record.address, [] if is_even else self._search(record)
        pointer, gaps = self._found[base]
        if not gaps:
            return False
        hits = _hitting(pointer, record, range(address, address + 1))
        return any(gap.start <= hits.start and hits.stop <= gap.stop for gap in gaps)

    def _search(self, record: Record[Term]) -> list[range]:
        """The gaps of the record's pointer, among the values at which a write through it meets the load."""
        pointer, loaded = record.address, self._loaded
        near = self._writes.overlapping(loaded.start, loaded.stop - 1)
        alike = [other for other in near if other.address.identity == pointer.identity]
        spans = [_hitting(pointer, other, loaded) for other in (record, *alike)]
        low, stop = min(span.start for span in spans), max(span.stop for span in spans)
        pending = [range(max(low, 0), min(stop, 1 << pointer.width))]
        gaps: list[range] = []
        hits = 0
        while pending and hits < MOST_HITS:
            window = pending.pop()
            first, step = ranges.progression(pointer.range)
            if window.start + (first - window.start) % step >= window.stop:
                continue  # The known bits rule it out already.
            value = self._value_in(pointer.term(self._terms), window)
            if value is None:
                gaps.append(window)
            else:
                hits += 1
                pending += [range(value + 1, window.stop), range(window.start, value)]
        return gaps

    def _value_in(self, pointer: Term, window: range) -> int | None:
        seen = self._seen.setdefault(self._terms.identity(pointer), set())
        value = next((value for value in seen if value in window), None)
        if value is None:
            inside = claripy.ULE(pointer - window.start, window.stop - 1 - window.start)
            try:
                value = self._terms.witness(pointer, (), inside)
            except TimeoutError:
                value = window.start
            if value is not None:
                seen.add(value)
        return value


def _hitting(pointer: Address[Term], record: Record[Term], addresses: range) -> range:
    """The values of `pointer` at which a record with the same base may cover one of `addresses`."""
    half = 1 << (pointer.width - 1)
    distance = (record.address.offset - pointer.offset + half) % (2 * half) - half  # signed
    size = 1 if record.size is None else record.size.range.high
    return range(addresses.start - distance - size + 1, addresses.stop - distance)


def _is_even(terms: ClaripyTerms, term: Term, depth: int) -> bool:
    """Whether the term is a plain index, whose values fill its range. It spares the usual write a search."""
    if term.is_leaf():
        return True
    operator, _, operands = terms.parts(term)
    if operator == "bvmul":
        factors = [operand.concrete_value for operand in operands if not operand.symbolic]
        if any(factor.bit_count() != 1 for factor in factors):
            return False
    elif operator not in _EVEN:
        return False
    varying = [operand for operand in operands if operand.symbolic]
    if not depth or (len(varying) > 1 and operator != "concat"):
        return False
    return all(_is_even(terms, operand, depth - 1) for operand in varying)

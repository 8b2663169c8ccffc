"""Terms that depend on one input byte, as tables with an entry for each value of that byte."""

from __future__ import annotations

from itertools import compress
from typing import Final

from rewriter.analysis import ranges
from rewriter.terms import evaluate, ops
from rewriter.terms.range import Range
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder

_IDENTITIES: Final = [list(range(1 << width)) for width in range(9)]  # an input's own table, by its width


def apply(term: Term, args: list[list[int]]) -> list[int]:
    """The values of a term that reads no array, from lists of its arguments' values."""
    op, first = term.op, args[0]
    mask = (1 << term.width) - 1
    if len(args) == 1:
        if op == ops.ZEXT:
            return first
        if op == ops.NOT:
            return [a ^ mask for a in first]
        if op == ops.EXTRACT:
            offset = term.offset
            return [(a >> offset) & mask for a in first]
        return [evaluate.unary(term, a) for a in first]
    second = args[1]
    if op == ops.ITE:
        return [b if a else c for a, b, c in zip(first, second, args[2])]  # noqa: B905
    if op == ops.WINDOW:
        return [evaluate.ternary(op, a, b, c) for a, b, c in zip(first, second, args[2])]  # noqa: B905
    return _binary(op, term.args[1].width, mask, first, second)


def _binary(op: int, width: int, mask: int, first: list[int], second: list[int]) -> list[int]:
    # The common operators are spelt out, as a call for each entry would cost more than the work.
    places = range(len(first))
    if op == ops.EQ:
        return [1 if first[n] == second[n] else 0 for n in places]
    if op == ops.ULT:
        return [1 if first[n] < second[n] else 0 for n in places]
    if op == ops.ADD:
        return [(first[n] + second[n]) & mask for n in places]
    if op == ops.AND:
        return [first[n] & second[n] for n in places]
    if op == ops.OR:
        return [first[n] | second[n] for n in places]
    if op == ops.CONCAT:
        return [(first[n] << width) | second[n] for n in places]
    return [evaluate.binary(op, width, first[n], second[n]) for n in places]


class ByteFunctions:
    """Terms that depend on one input of at most 8 bits, tabulated over all its values.

    A *domain* is a set of such values, as an integer with a byte per value: 1 if it is in the set.
    """

    def __init__(self) -> None:
        self._tables: list[dict[Term, list[int]]] = [{} for _ in range(9)]  # by the input's width
        # A table takes 2 KB, so the same function of another input shares it. Tables are never dropped,
        # which lets their `id` stand for them.
        self._shared: dict[tuple[int, ...], list[int]] = {}
        self._domains: dict[int, int] = {}  # by the `id` of a condition's table
        self._ranges: dict[tuple[Term, int], Range] = {}

    def size(self) -> int:
        """In terms that would take as much memory."""
        entries = sum([len(known) for known in self._tables])
        return 8 * len(self._shared) + entries // 4 + len(self._ranges)

    def values(self, term: Term) -> list[int]:
        leaf = term.leaf
        assert leaf is not None
        known = self._tables[leaf.width]
        if leaf not in known:
            known[leaf] = _IDENTITIES[leaf.width]
        if term not in known:
            for part in postorder([term], known):
                known[part] = self._tabulate(part, [known[arg] for arg in part.args], 1 << leaf.width)
        return known[term]

    def _tabulate(self, term: Term, args: list[list[int]], size: int) -> list[int]:
        widths, tables = [arg.width for arg in term.args], [id(table) for table in args]
        key = (term.op, term.width, term.payload, size, *widths, *tables)
        table = self._shared.get(key)
        if table is None:
            table = self._shared[key] = apply(term, args) if args else [term.value] * size
        return table

    def domain(self, condition: Term) -> int:
        """The values for which `condition` holds."""
        table = self.values(condition)
        domain = self._domains.get(id(table))
        if domain is None:
            domain = self._domains[id(table)] = int.from_bytes(bytes(table), "little")
        return domain

    def domains(self, conjuncts: list[Term]) -> dict[Term, int]:
        """What the conjuncts that depend on one input leave of each input."""
        found: dict[Term, int] = {}
        for conjunct in conjuncts:
            leaf = conjunct.leaf
            if leaf is not None:
                domain = self.domain(conjunct)
                found[leaf] = found[leaf] & domain if leaf in found else domain
        return found

    def span(self, term: Term, domain: int) -> Range:
        """The least range of `term` over a domain that is not empty; -1 stands for every value."""
        range_ = self._ranges.get((term, domain))
        if range_ is None:
            values = self.values(term)
            kept = set(values) if domain < 0 else set(compress(values, domain.to_bytes(256, "little")))
            range_ = self._ranges[term, domain] = ranges.spanning(term.width, kept)
        return range_

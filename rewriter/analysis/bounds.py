"""Ranges that hold in every model of one query, from its top-level conjuncts."""

from __future__ import annotations

from rewriter.analysis import ranges
from rewriter.analysis.byte_functions import ByteFunctions
from rewriter.simplify.rules.arithmetic import split_offset
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.range import Range
from rewriter.terms.term import Term


class Bounds:
    """What follows from `conjuncts`. None of them may be dropped or simplified on that account."""

    def __init__(self, simplifier: Simplifier, functions: ByteFunctions, conjuncts: list[Term]) -> None:
        self._simplifier = simplifier
        self._functions = functions
        self._domains = functions.domains(conjuncts)
        self._stated: dict[Term, Range] = {}
        self._ranges: dict[Term, Range] = {}
        self.contradictory = 0 in self._domains.values()
        signed: list[tuple[Term, bool]] = []
        for conjunct in conjuncts:
            holds = conjunct.op != ops.NOT
            atom = conjunct if holds else conjunct.args[0]
            if conjunct.leaf is not None:
                continue
            self._state(atom, int(holds), int(holds))
            if atom.op == ops.EQ and holds and atom.args[0].op == ops.CONST:
                self._state(atom.args[1], atom.args[0].value, atom.args[0].value)
            elif atom.op == ops.ULT and atom.args[1].op == ops.CONST:
                self._order(atom, holds)
            elif atom.op == ops.SLT and atom.args[1].op == ops.CONST:
                signed.append((atom, holds))
        for atom, holds in sorted(signed, key=_upper_last):
            self._signed_order(atom, holds)

    def _order(self, atom: Term, holds: bool) -> None:
        term, limit = atom.args
        if holds:
            self._state(term, 0, limit.value - 1)
        else:
            self._state(term, limit.value, term.range.high)

    def _signed_order(self, atom: Term, holds: bool) -> None:
        # Only between numbers that are not negative is a signed order an unsigned one.
        term, limit = atom.args
        half = 1 << (term.width - 1)
        if limit.value < half:
            if not holds:
                self._state(term, limit.value, half - 1)
            elif self._stated.get(term, term.range).high < half:
                self._order(atom, holds)

    def _state(self, term: Term, low: int, high: int) -> None:
        while True:
            facts = ranges.meet(term.width, self._stated.get(term, term.range), Range(low, high, 0, 0))
            if facts.is_empty():
                self.contradictory = True
                return
            self._stated[term] = facts
            offset, inner = split_offset(term)
            mask = (1 << term.width) - 1
            low, high = (facts.low - offset) & mask, (facts.high - offset) & mask
            if not offset or low > high:
                return
            term = inner

    def range(self, root: Term) -> Range:
        """The range of a simplified term. It means nothing once `contradictory` is set."""
        known = self._ranges
        stack = [root]
        while stack and not self.contradictory:
            term = stack[-1]
            if term in known:
                stack.pop()
                continue
            if term.index_width or not term.support:
                facts = term.range
            elif term.leaf is not None:
                facts = self._functions.span(term, self._domains.get(term.leaf, -1))
            else:
                args = [known[arg] for arg in term.args if arg in known]
                if len(args) < len(term.args):
                    stack.extend(term.args)
                    continue
                facts = self._simplifier.range_of(term, args)
            stated = self._stated.get(term)
            if stated is not None:
                facts = ranges.meet(term.width, facts, stated)
            self.contradictory = facts.is_empty()
            known[term] = facts
        return known.get(root, root.range)


def _upper_last(bound: tuple[Term, bool]) -> bool:
    return bound[1]

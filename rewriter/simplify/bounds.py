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
        signed_limits: list[Term] = []
        for conjunct in conjuncts:
            if conjunct.leaf is None:
                self._learn(conjunct, signed_limits)
        for atom in signed_limits:
            self._signed_below(atom)

    def _learn(self, conjunct: Term, signed_limits: list[Term]) -> None:
        """A signed upper limit waits in `signed_limits`: it needs a bound that rules out negative values."""
        holds = conjunct.op != ops.NOT
        atom = conjunct if holds else conjunct.args[0]
        self._state(atom, int(holds), int(holds))
        if atom.op == ops.EQ and holds and atom.args[0].op == ops.CONST:
            constant, term = atom.args
            self._state(term, constant.value, constant.value)
        elif atom.op in (ops.ULT, ops.SLT) and atom.args[1].op == ops.CONST:
            term, limit = atom.args
            if atom.op == ops.ULT and holds:
                self._state(term, 0, limit.value - 1)
            elif atom.op == ops.ULT:
                self._state(term, limit.value, term.range.high)
            elif limit.value <= _largest_signed(limit):  # Only then is it the same number in both orders.
                if holds:
                    signed_limits.append(atom)
                else:
                    self._state(term, limit.value, _largest_signed(term))

    def _signed_below(self, atom: Term) -> None:
        term, limit = atom.args
        may_be_negative = self._stated.get(term, term.range).high > _largest_signed(term)
        if not may_be_negative:
            self._state(term, 0, limit.value - 1)

    def _state(self, term: Term, low: int, high: int) -> None:
        """Records that `term` is in [low, high] and, if it is k + x, what follows for x."""
        mask = (1 << term.width) - 1
        while True:
            range_ = ranges.meet(term.width, self._stated.get(term, term.range), Range(low, high, 0, 0))
            if range_.is_empty():
                self.contradictory = True
                return
            self._stated[term] = range_
            offset, term = split_offset(term)
            low = (range_.low - offset) & mask
            high = (range_.high - offset) & mask
            in_two_pieces = low > high  # A range cannot say that.
            if offset == 0 or in_two_pieces:
                return

    def range(self, root: Term) -> Range:
        """The range of a simplified term. It means nothing once `contradictory` is set."""
        known = self._ranges
        stack = [root]
        while stack and not self.contradictory:
            term = stack[-1]
            if term in known:
                stack.pop()
                continue
            if term.index_width or term.op == ops.CONST:
                range_ = term.range
            elif term.leaf is not None:
                range_ = self._functions.span(term, self._domains.get(term.leaf, -1))
            else:
                args = [known[arg] for arg in term.args if arg in known]
                if len(args) < len(term.args):
                    stack.extend(term.args)
                    continue
                range_ = self._simplifier.range_of(term, args)
            stated = self._stated.get(term)
            if stated is not None:
                range_ = ranges.meet(term.width, range_, stated)
            self.contradictory = range_.is_empty()
            known[term] = range_
        return known.get(root, root.range)


def _largest_signed(term: Term) -> int:
    return (1 << (term.width - 1)) - 1

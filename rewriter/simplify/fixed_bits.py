"""Puts the input bits that a path has fixed into its later conjuncts.

A loop that halves a number fixes one more of its low bits in each round. With those put in, the number's
signed quotients and remainders become plain slices of it, and the next test shows the next bit.
"""

from __future__ import annotations

from rewriter.analysis import ranges
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.range import Range
from rewriter.terms.term import Term, is_cell
from rewriter.terms.walks import substitute_with_memo


class FixedBits:
    """What follows from `reasons`. All paths that begin alike share one of these, and its memo."""

    def __init__(self, simplifier: Simplifier, known: dict[Term, Range], reasons: list[Term]) -> None:
        self.reasons = reasons
        self._s = simplifier
        self._known = known  # by input
        self._memo = {term: self._spelt_out(term, bits) for term, bits in known.items()}
        self._next: dict[Term, FixedBits] = {}

    def put_into(self, term: Term) -> Term:
        """A simplified term that equals `term` wherever the reasons hold."""
        if not self._known:
            return term
        size = len(self._memo)
        [result] = substitute_with_memo(self._s, [term], self._memo)
        self._s.terms.charge(32 * (len(self._memo) - size))
        return result

    def after(self, conjunct: Term) -> FixedBits:
        following = self._next.get(conjunct)
        if following is None:
            known = self._with(self.put_into(conjunct))
            following = self if known is None else FixedBits(self._s, known, [*self.reasons, conjunct])
            self._next[conjunct] = following
        return following

    def _with(self, conjunct: Term) -> dict[Term, Range] | None:
        """None if the conjunct fixes nothing new."""
        changed: dict[Term, Range] = {}
        facts, seen = [(conjunct, 0, 1)], {conjunct}
        while facts:
            term, zeros, ones = facts.pop()
            if term.op == ops.VAR or is_cell(term):
                old = changed.get(term) or self._known.get(term, term.range)
                new = ranges.tightened(term.width, 0, old.high, old.zeros | zeros, old.ones | ones)
                if not new.is_empty() and (new.zeros, new.ones) != (old.zeros, old.ones):
                    changed[term] = new
            for fact in _of_operands(term, zeros, ones):
                if (fact[1] or fact[2]) and (fact[0].width > 1 or fact[0] not in seen):
                    seen.add(fact[0])
                    facts.append(fact)
        return self._known | changed if changed else None

    def _spelt_out(self, term: Term, bits: Range) -> Term:
        """The input with constants for its fixed bits at either end."""
        s, width = self._s, term.width
        unknown = ((1 << width) - 1) & ~(bits.zeros | bits.ones)
        if not unknown:
            return s.const(width, bits.ones)
        low, high = (unknown & -unknown).bit_length() - 1, unknown.bit_length()
        spelt = s.extract(term, high - low, low)
        if high < width:
            spelt = s.binary(ops.CONCAT, s.const(width - high, bits.ones >> high), spelt)
        return s.binary(ops.CONCAT, spelt, s.const(low, bits.ones)) if low else spelt


def _of_operands(term: Term, zeros: int, ones: int) -> list[tuple[Term, int, int]]:
    """Operands with their bits that are 0 and that are 1, given those of `term`."""
    if not term.args:
        return []
    op, a, b = term.op, term.args[0], term.args[-1]
    mask = (1 << b.width) - 1
    if op == ops.NOT:
        return [(a, ones, zeros)]
    if op == ops.EXTRACT:
        return [(a, zeros << term.offset, ones << term.offset)]
    if op == ops.ZEXT or op == ops.SEXT:
        return [(a, zeros & mask, ones & mask)]
    if op == ops.CONCAT:
        return [(a, zeros >> b.width, ones >> b.width), (b, zeros & mask, ones & mask)]
    if op == ops.AND and term.width == 1:
        return [(a, 0, ones), (b, 0, ones)]
    if op == ops.EQ and ones and a.op == ops.CONST:
        return [(b, mask ^ a.value, a.value)]
    if op == ops.ULT and b.op == ops.CONST:
        bits = ranges.between(b.width, 0, b.value - 1) if ones else ranges.between(b.width, b.value, mask)
    elif op == ops.SLT and zeros and b.op == ops.CONST and b.value <= mask >> 1:
        bits = ranges.between(b.width, b.value, mask >> 1)
    else:
        return []
    return [(a, bits.zeros, bits.ones)]

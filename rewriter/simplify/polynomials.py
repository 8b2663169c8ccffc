"""Multiplies terms out into polynomials modulo a power of two.

An *atom* is a term that is not taken apart, and stands for its unsigned value. A sum or a product is taken
apart only if it cannot overflow, or if the bits that overflow fall outside the modulus anyway.
"""

from __future__ import annotations

import heapq

from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.term import Term, is_cell
from rewriter.thresholds import THRESHOLDS

Monomial = tuple[Term, ...]  # a product of atoms, the oldest first; the empty one is 1
Polynomial = dict[Monomial, int]  # No coefficient is 0.


class TooLargeError(Exception):
    """A product has too many monomials, or too high a degree."""


class _TooDeepError(Exception):
    """A factor lies under too many products to be reached by recursion."""


def add_to(total: Polynomial, monomial: Monomial, coefficient: int, bits: int) -> None:
    coefficient = (total.pop(monomial, 0) + coefficient) & ((1 << bits) - 1)
    if coefficient:
        total[monomial] = coefficient


def product(left: Polynomial, right: Polynomial, bits: int) -> Polynomial:
    if len(left) * len(right) > THRESHOLDS.monomial_products:
        raise TooLargeError
    total: Polynomial = {}
    mask = (1 << bits) - 1
    for first, a in left.items():
        for second, b in right.items():
            if a * b & mask:
                add_to(total, _merged(first, second), a * b, bits)
    return total


def _merged(first: Monomial, second: Monomial) -> Monomial:
    if len(first) + len(second) > THRESHOLDS.monomial_products:
        raise TooLargeError
    if not first or not second or first[-1].id <= second[0].id:
        return first + second
    if second[-1].id <= first[0].id:
        return second + first
    return tuple(sorted(first + second, key=lambda atom: atom.id))


class Expander:
    """With `is_linear`, a product of unknowns is an atom. With `keeps_words`, so is a word made of bytes.

    It keeps each factor's polynomial, since a loop's next round multiplies the last round's.
    """

    def __init__(self, simplifier: Simplifier, is_linear: bool, keeps_words: bool) -> None:
        self.simplifier = simplifier
        self.is_linear = is_linear
        self.keeps_words = keeps_words
        self._factors: dict[tuple[Term, int], Polynomial] = {}
        self._open: list[tuple[Term, int]] = []  # the factors that are being expanded, the innermost last
        self._depth = 0  # of the recursion

    def expand(self, plus: Term, minus: Term | None, bits: int) -> Polynomial:
        """The difference of the terms' unsigned values, modulo 2 to the `bits`."""
        self._open.clear()
        while True:
            self._depth = 0
            try:
                if not self._open:
                    return self._difference(plus, minus, bits)
                self._factor(*self._open.pop())
            except _TooDeepError:
                continue  # The innermost open factor goes first.

    def multiply(self, a: Term, b: Term, bits: int) -> Polynomial:
        return product(self._factor(a, bits), self._factor(b, bits), bits)

    def _difference(self, plus: Term, minus: Term | None, bits: int) -> Polynomial:
        expansion = _Expansion(self, bits)
        expansion.add(plus, 1)
        if minus is not None:
            expansion.add(minus, -1)
        return expansion.finish()

    def _factor(self, term: Term, bits: int) -> Polynomial:
        polynomial = self._factors.get((term, bits))
        if polynomial is None:
            self._open.append((term, bits))
            if self._depth >= THRESHOLDS.nested_products:
                raise _TooDeepError
            self._depth += 1
            polynomial = self._factors[term, bits] = self._difference(term, None, bits)
            self._depth -= 1
            self._open.pop()
            self.simplifier.terms.charge(sum([64 + 4 * len(monomial) for monomial in polynomial]))
        return polynomial


class _Expansion:
    """Goes from the root down, so a sum of any length is read once."""

    def __init__(self, expander: Expander, bits: int) -> None:
        self._expander = expander
        self._bits = bits
        self._total: Polynomial = {}
        self._factors: dict[Term, int] = {}  # of the terms that have yet to be read
        self._queue: list[tuple[int, int, Term]] = []

    def add(self, term: Term, factor: int) -> None:
        if term.op == ops.CONST:
            add_to(self._total, (), factor * term.value, self._bits)
            return
        if term not in self._factors:
            heapq.heappush(self._queue, (-term.depth, term.id, term))  # Its users come first.
        self._factors[term] = self._factors.get(term, 0) + factor

    def finish(self) -> Polynomial:
        while self._queue:
            term = heapq.heappop(self._queue)[2]
            factor = self._factors.pop(term) & ((1 << self._bits) - 1)
            if factor and not self._take_apart(term, factor):
                add_to(self._total, (term,), factor, self._bits)
        return self._total

    def _take_apart(self, term: Term, factor: int) -> bool:
        if not term.args:
            return False
        op, a, b = term.op, term.args[0], term.args[-1]
        is_linear, s = self._expander.is_linear, self._expander.simplifier
        needed = self._bits + 1 - (factor & -factor).bit_length()  # of the term's low bits
        if needed > term.width and _may_overflow(term):
            return False
        if op == ops.ADD or op == ops.SUB:
            self.add(a, factor)
            self.add(b, factor if op == ops.ADD else -factor)
        elif op == ops.NOT:
            self.add(s.const(term.width, -1), factor)
            self.add(a, -factor)
        elif op == ops.SEXT and needed > a.width:
            self._add_signed(a, factor)
        elif op == ops.ZEXT or op == ops.SEXT or (op == ops.EXTRACT and not term.offset):
            self.add(a, factor)
        elif op == ops.CONCAT and not (self._expander.keeps_words and _is_word(term)):
            self.add(a, factor << b.width)
            self.add(b, factor)
        elif op == ops.MUL and a.op == ops.CONST:
            self.add(b, factor * a.value)
        elif op == ops.MUL and not is_linear:
            for monomial, coefficient in self._expander.multiply(a, b, needed).items():
                add_to(self._total, monomial, factor * coefficient, self._bits)
        elif (op == ops.UREM or op == ops.SREM) and not is_linear:
            quotient = s.binary(ops.UDIV if op == ops.UREM else ops.SDIV, a, b)
            self.add(a, factor)
            for monomial, coefficient in self._expander.multiply(b, quotient, needed).items():
                add_to(self._total, monomial, -factor * coefficient, self._bits)
        else:
            return False
        return True

    def _add_signed(self, term: Term, factor: int) -> None:
        s, half = self._expander.simplifier, 1 << (term.width - 1)
        if self._expander.is_linear:  # With its sign flipped it is still one unknown, of the same range.
            self.add(s.binary(ops.XOR, s.const(term.width, half), term), factor)
            self.add(s.const(term.width, half), -factor)
        else:
            self.add(term, factor)
            self.add(s.extract(term, 1, term.width - 1), -2 * half * factor)


def _is_word(term: Term) -> bool:
    """Whether it is put together from inputs, or from slices of them."""
    pieces = [term]
    while pieces:
        piece = pieces.pop()
        if piece.op == ops.CONCAT or piece.op == ops.EXTRACT:
            pieces += piece.args
        elif piece.op != ops.VAR and not is_cell(piece):
            return False
    return True


def _may_overflow(term: Term) -> bool:
    """Whether its unsigned value may differ from what taking it apart gives, by a multiple of its modulus."""
    op, a, b = term.op, term.args[0].range, term.args[-1].range
    if op == ops.ADD:
        return (a.high + b.high) >> term.width > 0
    if op == ops.MUL:
        return (a.high * b.high) >> term.width > 0
    if op == ops.SUB:
        return a.low < b.high
    if op == ops.EXTRACT:
        return a.high >> term.width > 0
    return op == ops.SEXT or op == ops.SREM

"""Relaxes a query to linear arithmetic over the integers, where a check of lengths is easy.

A SAT solver needs seconds to see that n ≤ size - at implies at + n ≤ size. Here each compared term gets a
variable for its unsigned value. A sum is tied to its summands, less a multiple of its modulus, and a quotient
by a constant to its dividend. A product that cannot overflow grows with its factors. Of any other term only
the range is kept. So every model of the query gives one of the relaxation, and if that has none, the query
has none.

The result is made of ordinary terms, so wide that nothing overflows. A solver may read them as integers.
"""

from __future__ import annotations

from itertools import permutations
from typing import Final

from rewriter.analysis.byte_functions import ByteFunctions
from rewriter.simplify.bounds import Bounds
from rewriter.simplify.polynomials import Expander
from rewriter.simplify.rules.sums import uncast
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import evaluate, ops
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder
from rewriter.thresholds import THRESHOLDS

WIDEST: Final = 64  # bits of a term that is compared
INTEGER_BITS: Final = 4 * WIDEST  # room for a long sum of such terms, each times such a factor
_ARITHMETIC: Final = (ops.ADD, ops.SUB, ops.MUL, ops.UDIV, ops.SDIV, ops.ZEXT, ops.SEXT, ops.EXTRACT)
Sum = list[tuple[int, Term]]  # factors, each with its variable


def compares_sums(conjunct: Term) -> bool:
    """Whether it compares the result of wide arithmetic, with two unknowns in that or beside it."""
    comparison = conjunct.args[0] if conjunct.op == ops.NOT else conjunct
    if not _is_comparison(comparison):
        return False
    are_both_unknown = all(side.op != ops.CONST for side in comparison.args)
    near = list(comparison.args)
    for term in near:  # The loop appends to this list.
        if term.width < THRESHOLDS.wide_sum or term.op not in _ARITHMETIC:
            continue
        unknowns = [arg for arg in term.args if arg.op != ops.CONST]
        if len(unknowns) == 2 or (len(term.args) == 2 and are_both_unknown):
            return True
        near += unknowns
    return False


def _is_comparison(term: Term) -> bool:
    return ops.is_comparison(term.op) and not term.args[0].index_width and term.args[0].width <= WIDEST


def _is_product(term: Term) -> bool:
    return term.op == ops.MUL and term.args[0].op != ops.CONST and term.width <= WIDEST


class _Operands:
    """All but the Boolean connectives, as a container at which a walk stops."""

    def __contains__(self, term: object) -> bool:
        return isinstance(term, Term) and term.op not in (ops.NOT, ops.AND, ops.OR)


class _Piece:
    """Formulas over the variables of some terms, whose own definitions must be asserted too."""

    def __init__(self) -> None:
        self.formulas: list[Term] = []
        self.terms: list[Term] = []


class Integers:
    def __init__(self, simplifier: Simplifier, functions: ByteFunctions) -> None:
        self._functions = functions
        self._s, self._terms = simplifier, simplifier.terms
        self._expander = Expander(simplifier, is_linear=True, keeps_words=True)
        self._variables: dict[Term, Term] = {}
        self._conjuncts: dict[Term, _Piece] = {}
        self._definitions: dict[Term, _Piece] = {}
        self._piece = _Piece()  # that is being made

    def relaxed(self, conjuncts: list[Term]) -> list[Term] | None:
        """Of simplified conjuncts. None if it is too large, as when each of many compares a longer sum."""
        if len(conjuncts) > THRESHOLDS.integer_summands:
            return None
        pieces = [self._conjuncts.get(conjunct) or self._translate(conjunct) for conjunct in conjuncts]
        defined: dict[Term, None] = {}
        summands = 0
        for piece in pieces:  # The loop appends to this list.
            for term in piece.terms:
                if term not in defined:
                    defined[term] = None
                    pieces.append(self._definitions.get(term) or self._define(term))
                    summands += 1 + len(pieces[-1].terms)
                    if summands > THRESHOLDS.integer_summands:
                        return None
        if products := [term for term in defined if _is_product(term)]:
            pieces.append(self._relate(products[: THRESHOLDS.related_products], conjuncts))
        return [formula for piece in pieces for formula in piece.formulas]

    def _translate(self, conjunct: Term) -> _Piece:
        piece = self._piece = self._conjuncts[conjunct] = _Piece()
        done: dict[Term, Term] = {}
        for term in postorder([conjunct], _Operands()):
            done[term] = self._terms.make(
                term.op, 1, tuple([done.get(a) or self._test(a) for a in term.args])
            )
        piece.formulas.append(done.get(conjunct) or self._test(conjunct))
        return piece

    def _test(self, term: Term) -> Term:
        if not _is_comparison(term):
            return self._terms.binary(ops.EQ, self._number(1), self._value(term))
        a, b = [self._signed(arg) if ops.is_signed(term.op) else self._value(arg) for arg in term.args]
        op = term.op if term.op == ops.EQ else ops.SLT if term.op in (ops.ULT, ops.SLT) else ops.SLE
        return self._terms.binary(op, a, b)

    def _signed(self, term: Term) -> Term:
        """Flipping the sign bit adds half the modulus to the signed value, and gives an unsigned one."""
        half = 1 << (term.width - 1)
        flipped = self._s.binary(ops.XOR, self._s.const(term.width, half), term)
        return self._terms.binary(ops.ADD, self._number(-half), self._value(flipped))

    def _number(self, value: int) -> Term:
        return self._terms.const(INTEGER_BITS, value)

    def _value(self, term: Term) -> Term:
        if term.op == ops.CONST:
            return self._number(term.value)
        if term not in self._variables:
            self._variables[term] = self._terms.fresh("integer", INTEGER_BITS)
        self._piece.terms.append(term)
        return self._variables[term]

    def _total(self, parts: Sum) -> Term:
        terms, total = self._terms, self._number(0)
        for factor, variable in parts:
            total = terms.binary(ops.ADD, total, terms.binary(ops.MUL, self._number(factor), variable))
        return total

    def _between(self, low: int, value: Term, high: int) -> Term:
        terms = self._terms
        if low == high:
            return terms.binary(ops.EQ, self._number(low), value)
        above, below = (
            terms.binary(ops.SLE, self._number(low), value),
            terms.binary(ops.SLE, value, self._number(high)),
        )
        return terms.binary(ops.AND, above, below)

    def _require(self, low: int, parts: Sum, high: int) -> None:
        self._piece.formulas.append(self._between(low, self._total(parts), high))

    def _helper(self, low: int, high: int) -> Term:
        variable = self._terms.fresh("integer", INTEGER_BITS)
        self._piece.formulas.append(self._between(low, variable, high))
        return variable

    def _define(self, term: Term) -> _Piece:
        piece = self._piece = self._definitions[term] = _Piece()
        own = self._variables[term]
        piece.formulas.append(self._between(term.range.low, own, term.range.high))
        if not term.args or term.args[0].index_width or max(term.width, term.args[0].width) > WIDEST:
            return piece
        op, a, b = term.op, term.args[0], term.args[-1]
        if op == ops.CONCAT and self._expander.expand(term, None, term.width) == {(term,): 1}:
            self._require(0, [(1 << b.width, self._value(a)), (1, self._value(b)), (-1, own)], 0)
        elif op == ops.EXTRACT and term.offset:
            top = term.offset + term.width
            above = self._helper(a.range.low >> top, a.range.high >> top)
            parts = [(1, self._value(a)), (-1 << top, above), (-1 << term.offset, own)]
            self._require(0, parts, (1 << term.offset) - 1)
        elif op == ops.AND and a.op == ops.CONST:
            self._require(0, [(1, self._value(b)), (-1, own)], a.value ^ ((1 << term.width) - 1))
        elif _is_product(term):
            self._value(uncast(a))  # What ties the three depends on the query's bounds.
            self._value(uncast(b))
        elif op == ops.UDIV and b.value:
            self._require(0, [(1, self._value(a)), (-b.value, own)], b.value - 1)
        elif op == ops.UREM and b.value:
            quotient = self._value(self._s.binary(ops.UDIV, a, b))
            self._require(0, [(1, self._value(a)), (-b.value, quotient), (-1, own)], 0)
        elif (op == ops.SDIV or op == ops.SREM) and evaluate.signed(b.value, b.width) > 0:
            self._define_signed_division(a, b)
        elif op == ops.XOR and a.value == 1 << (term.width - 1):
            self._define_sum(term, b, a.value)
        else:
            self._define_sum(term, term, 0)
        return piece

    def _relate(self, products: list[Term], conjuncts: list[Term]) -> _Piece:
        """Bounds each product that cannot overflow under the conjuncts, and orders those with one factor."""
        piece = self._piece = _Piece()
        bounds, terms, value = Bounds(self._s, self._functions, conjuncts), self._terms, self._value
        multiples: dict[Term, list[tuple[Term, Term]]] = {}  # by factor: the other factor, and the product
        for product in products:
            a, b = [uncast(factor) for factor in product.args]
            of_a, of_b = bounds.range(a), bounds.range(b)
            if of_a.high * of_b.high >> product.width:
                continue
            # McCormick's envelope: (a - end) * (b - end) has a known sign at each corner of their ranges.
            for a_sign, a_end in ((1, of_a.low), (-1, of_a.high)):
                for b_sign, b_end in ((1, of_b.low), (-1, of_b.high)):
                    parts = [(1, value(product)), (-b_end, value(a)), (-a_end, value(b))]
                    corner = self._total([*parts, (a_end * b_end, self._number(1))])
                    self._require(0, [(a_sign * b_sign, corner)], 1 << product.width)
            for factor, other in ((a, b), (b, a)):
                multiples.setdefault(factor, []).append((value(other), value(product)))
        for factor, pairs in multiples.items():
            for (x, x_times), (y, y_times) in permutations(pairs, 2):
                one_more = terms.binary(ops.ADD, x_times, value(factor))
                piece.formulas += [
                    terms.implies(terms.binary(ops.SLT, x, y), terms.binary(ops.SLE, one_more, y_times)),
                    terms.implies(terms.binary(ops.EQ, x, y), terms.binary(ops.EQ, x_times, y_times)),
                ]
        return piece

    def _define_signed_division(self, a: Term, b: Term) -> None:
        """The remainder is what the quotient leaves, and has the dividend's sign."""
        terms, divisor, dividend = self._terms, b.value, self._signed(a)
        quotient, rest = [self._signed(self._s.binary(op, a, b)) for op in (ops.SDIV, ops.SREM)]
        self._require(0, [(1, dividend), (-divisor, quotient), (-1, rest)], 0)
        is_negative = terms.binary(ops.SLT, dividend, self._number(0))
        below, above = self._between(1 - divisor, rest, 0), self._between(0, rest, divisor - 1)
        self._piece.formulas.append(terms.ite(is_negative, below, above))

    def _define_sum(self, term: Term, summands: Term, more: int) -> None:
        """`term` is `summands` plus `more`, modulo 2 to its width."""
        width = term.width
        polynomial = self._expander.expand(summands, None, width)
        if (term,) in polynomial or any(atom.width > WIDEST for atoms in polynomial for atom in atoms):
            return
        low = high = constant = polynomial.pop((), 0) + more
        parts = [(constant, self._number(1)), (-1, self._variables[term])]
        for (atom,), unsigned_factor in polynomial.items():
            factor = evaluate.signed(unsigned_factor, width)
            parts.append((factor, self._value(atom)))
            ends = factor * atom.range.low, factor * atom.range.high
            low, high = low + min(ends), high + max(ends)
        fewest, most = low >> width, high >> width  # times that the modulus is taken off
        if most - fewest >= THRESHOLDS.wrapping_cases:
            self._require(0, [*parts, (-1 << width, self._helper(fewest, most))], 0)
            return
        total, either = self._total(parts), self._terms.const(1, 0)
        for times in range(fewest, most + 1):
            either = self._terms.binary(ops.OR, either, self._between(times << width, total, times << width))
        self._piece.formulas.append(either)

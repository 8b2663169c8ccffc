"""Finds the shapes of `backends.shapes` in a query."""

from __future__ import annotations

from typing import Final

from backends import shapes
from rewriter.terms import ops
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder
from rewriter.thresholds import THRESHOLDS


class _Polynomial:
    """The size of a term once it is multiplied out. The counts stop just past their limits."""

    def __init__(self, shape: int, monomials: int, degree: int, multiples: int) -> None:
        self.shape = shape
        self.monomials = min(monomials, THRESHOLDS.most_monomials + 1)
        self.degree = min(degree, THRESHOLDS.highest_degree + 1)
        self.multiples = min(multiples, THRESHOLDS.long_sum)


_CONSTANT: Final = _Polynomial(0, 1, 0, 0)
_PLAIN: Final = _Polynomial(0, 1, 1, 0)


class ShapeFinder:
    def __init__(self) -> None:
        self._polynomials: dict[Term, _Polynomial] = {}

    def of(self, conjuncts: list[Term]) -> int:
        known = self._polynomials
        for term in postorder(conjuncts, known):
            known[term] = _polynomial_of(term, [known[arg] for arg in term.args])
        shape = 0
        for conjunct in conjuncts:
            shape |= known[conjunct].shape
        return shape


def _polynomial_of(term: Term, args: list[_Polynomial]) -> _Polynomial:
    op = term.op
    if op == ops.CONST:
        return _CONSTANT
    shape = 0
    for arg in args:
        shape |= arg.shape
    if op in (ops.ADD, ops.SUB):
        a, b = args
        return _Polynomial(
            shape, a.monomials + b.monomials, max(a.degree, b.degree), a.multiples + b.multiples
        )
    if op == ops.MUL:
        a, b = args
        if not a.degree or not b.degree:
            return _Polynomial(
                shape, a.monomials * b.monomials, a.degree + b.degree, a.multiples + b.multiples + 1
            )
        product = _Polynomial(shape | shapes.PRODUCT, a.monomials * b.monomials, a.degree + b.degree, 0)
        if product.monomials > THRESHOLDS.most_monomials or product.degree > THRESHOLDS.highest_degree:
            product.shape |= shapes.POLYNOMIAL
        return product
    if ops.is_division(op) and term.width >= THRESHOLDS.wide_division:
        shape |= shapes.WIDE_DIVISION
    elif op == ops.EQ and args[0].multiples + args[1].multiples >= THRESHOLDS.long_sum:
        shape |= shapes.LINEAR_EQUATION
    return _Polynomial(shape, 1, 1, 0) if shape else _PLAIN

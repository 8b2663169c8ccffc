"""The bit-vector functions that have no operator of their own, from the standard and from solvers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final

from rewriter.terms import ops
from rewriter.terms.table import Maker
from rewriter.terms.term import Term


def _equals(terms: Maker, a: Term, value: int) -> Term:
    return terms.binary(ops.EQ, a, terms.const(a.width, value))


def _most_negative(a: Term) -> int:
    return 1 << (a.width - 1)


def _parity(terms: Maker, a: Term) -> Term:
    result = terms.extract(a, 1)
    for place in range(1, a.width):
        result = terms.binary(ops.XOR, result, terms.extract(a, 1, place))
    return result


def _modulus(terms: Maker, a: Term, b: Term) -> Term:
    """The remainder with the divisor's sign."""
    remainder = terms.binary(ops.SREM, a, b)
    signs_differ = terms.binary(ops.SLT, terms.binary(ops.XOR, a, b), terms.const(a.width, 0))
    has_wrong_sign = terms.binary(ops.AND, signs_differ, terms.invert(_equals(terms, remainder, 0)))
    return terms.ite(has_wrong_sign, terms.binary(ops.ADD, remainder, b), remainder)


def rotate_left_by(terms: Maker, a: Term, count: int) -> Term:
    count %= a.width
    if not count:
        return a
    rest = a.width - count
    return terms.binary(ops.CONCAT, terms.extract(a, rest), terms.extract(a, count, rest))


def _rotate(shift: int, shift_back: int, terms: Maker, a: Term, b: Term) -> Term:
    width = terms.const(a.width, a.width)
    count = terms.binary(ops.UREM, b, width)
    wrapped_bits = terms.binary(shift_back, a, terms.binary(ops.SUB, width, count))
    return terms.binary(ops.OR, terms.binary(shift, a, count), wrapped_bits)


def _exact(op: int, extension: int, terms: Maker, a: Term, b: Term) -> Term:
    """The result at a width at which it cannot overflow."""
    width = 2 * a.width if op == ops.MUL else a.width + 1
    return terms.binary(op, terms.resize(a, width, extension), terms.resize(b, width, extension))


def _fits(op: int, extension: int, terms: Maker, a: Term, b: Term) -> Term:
    exact = _exact(op, extension, terms, a, b)
    return terms.binary(ops.EQ, exact, terms.resize(terms.extract(exact, a.width), exact.width, extension))


def _overflows(op: int, extension: int, terms: Maker, a: Term, b: Term) -> Term:
    return terms.invert(_fits(op, extension, terms, a, b))


def _quotient_overflows(terms: Maker, a: Term, b: Term) -> Term:
    return terms.binary(ops.AND, _equals(terms, a, _most_negative(a)), _equals(terms, b, -1))


def _product_not_too_high(terms: Maker, a: Term, b: Term) -> Term:
    product = _exact(ops.MUL, ops.SEXT, terms, a, b)
    return terms.binary(ops.SLE, product, terms.const(product.width, _most_negative(a) - 1))


def _product_not_too_low(terms: Maker, a: Term, b: Term) -> Term:
    product = _exact(ops.MUL, ops.SEXT, terms, a, b)
    return terms.binary(ops.SLE, terms.const(product.width, -_most_negative(a)), product)


UNARY: Final[dict[str, Callable[[Maker, Term], Term]]] = {
    "bvnot": lambda terms, a: terms.invert(a),
    "bvneg": lambda terms, a: terms.binary(ops.SUB, terms.const(a.width, 0), a),
    "bvnego": lambda terms, a: _equals(terms, a, _most_negative(a)),
    # Z3, Bitwuzla and cvc5
    "bvredor": lambda terms, a: terms.invert(_equals(terms, a, 0)),
    "bvredand": lambda terms, a: _equals(terms, a, -1),
    # Bitwuzla
    "bvredxor": _parity,
    "bvinc": lambda terms, a: terms.binary(ops.ADD, a, terms.const(a.width, 1)),
    "bvdec": lambda terms, a: terms.binary(ops.SUB, a, terms.const(a.width, 1)),
}
_BINARY_PREDICATES: Final[dict[str, Callable[[Maker, Term, Term], Term]]] = {
    "bvuaddo": partial(_overflows, ops.ADD, ops.ZEXT),
    "bvsaddo": partial(_overflows, ops.ADD, ops.SEXT),
    "bvusubo": partial(_overflows, ops.SUB, ops.ZEXT),
    "bvssubo": partial(_overflows, ops.SUB, ops.SEXT),
    "bvumulo": partial(_overflows, ops.MUL, ops.ZEXT),
    "bvsmulo": partial(_overflows, ops.MUL, ops.SEXT),
    "bvsdivo": _quotient_overflows,
    # Z3
    "bvumul_noovfl": partial(_fits, ops.MUL, ops.ZEXT),
    "bvsmul_noovfl": _product_not_too_high,
    "bvsmul_noudfl": _product_not_too_low,
}
BINARY: Final[dict[str, Callable[[Maker, Term, Term], Term]]] = {
    **_BINARY_PREDICATES,
    "bvcomp": lambda terms, a, b: terms.binary(ops.EQ, a, b),
    "bvsmod": _modulus,
    # Bitwuzla, and Z3 under other names
    "bvrol": partial(_rotate, ops.SHL, ops.LSHR),
    "bvror": partial(_rotate, ops.LSHR, ops.SHL),
}
PREDICATES: Final = ("bvnego", *_BINARY_PREDICATES)

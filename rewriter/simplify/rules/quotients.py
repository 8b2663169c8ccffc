"""Rules for quotients with a constant, by which programs take a number's digits and test for overflow."""

from __future__ import annotations

from rewriter.simplify.rules.sums import uncast
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import evaluate, ops
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS


def _divisor(term: Term, op: int) -> int:
    """d if `term` is x `op` d with a positive constant d, and otherwise 0."""
    if term.op != op:
        return 0
    d = term.args[1].value
    return d if op == ops.UDIV or not d >> (term.width - 1) else 0


def divide_twice(s: Simplifier, t: Term) -> Term | None:
    # x / c / k → x / (c * k)
    inner = uncast(t.args[0]) if t.op == ops.UDIV else t.args[0]
    both = _divisor(inner, t.op) * _divisor(t, t.op)
    if not both or both >> (inner.width if t.op == ops.UDIV else inner.width - 1):
        return None
    return s.resize(s.binary(t.op, inner.args[0], s.const(inner.width, both)), t.width)


def _quotient_below(s: Simplifier, quotient: Term, c: int) -> Term:
    x, d, signed = quotient.args[0], quotient.args[1].value, quotient.op == ops.SDIV
    bound = c * d if c > 0 else (c - 1) * d + 1  # Division rounds towards zero.
    least = -(1 << (x.width - 1)) if signed else 0
    if not least < bound < least + (1 << x.width):
        return s.const(1, int(bound > least))
    return s.binary(ops.SLT if signed else ops.ULT, x, s.const(x.width, bound))


def compare_quotient(s: Simplifier, t: Term) -> Term | None:
    # x / d < c → x < c * d; c = x / d → c * d ≤ x < (c + 1) * d
    c, quotient = t.args if t.op == ops.EQ else (t.args[1], t.args[0])
    if c.op != ops.CONST:
        return None
    if t.op != ops.ULT and _divisor(quotient, ops.SDIV):
        value = evaluate.signed(c.value, c.width)
    elif t.op != ops.SLT and _divisor(uncast(quotient), ops.UDIV):
        value, quotient = c.value, uncast(quotient)
    else:
        return None
    below = _quotient_below(s, quotient, value)
    if t.op != ops.EQ:
        return below
    return s.binary(ops.AND, s.invert(below), _quotient_below(s, quotient, value + 1))


def overflow_test(s: Simplifier, t: Term) -> Term | None:
    # c / y < x → c < x * y; x < c / y → (x + 1) * y ≤ c, where y is not 0 and the product is wide enough
    is_first = uncast(t.args[0]).op == ops.UDIV
    cast, x = t.args if is_first else t.args[::-1]
    quotient = uncast(cast)
    if quotient.op != ops.UDIV or quotient.args[0].op != ops.CONST:
        return None
    c, y = quotient.args[0].value, quotient.args[1]
    width = max(c, (x.range.high + 1) * y.range.high).bit_length()
    if width > THRESHOLDS.widest_product or (t.op == ops.SLT and (c | x.range.high) >> (x.width - 1)):
        return None
    factor = s.binary(ops.ADD, s.const(width, 0 if is_first else 1), s.resize(x, width))
    exceeds = s.binary(ops.ULT, s.const(width, c), s.binary(ops.MUL, factor, s.resize(y, width)))
    ones = s.resize(s.const(y.width, -1), x.width)
    by_zero = s.binary(t.op, ones, x) if is_first else s.binary(t.op, x, ones)
    return s.ite(
        s.binary(ops.EQ, s.const(y.width, 0), y), by_zero, exceeds if is_first else s.invert(exceeds)
    )


def signed_digit(s: Simplifier, t: Term) -> Term | None:
    # c + x %s d → ite(x < 0, c - |x| % d, c + |x| % d): a range cannot hold -9…9, but it can hold 39…57
    c, rest = t.args
    rest = rest.args[0] if rest.op == ops.EXTRACT and not rest.offset else rest
    if not 0 < _divisor(rest, ops.SREM) <= c.value < 1 << (t.width - 1):
        return None
    x, d = rest.args
    zero = s.const(x.width, 0)
    negative = s.binary(ops.SLT, x, zero)
    digit = s.extract(s.binary(ops.UREM, s.ite(negative, s.binary(ops.SUB, zero, x), x), d), t.width)
    return s.ite(negative, s.binary(ops.SUB, c, digit), s.binary(ops.ADD, c, digit))

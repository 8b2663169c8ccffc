"""What C programs spell out becomes the very term that the plain spelling gives."""

import pytest
from idioms import shifts_and_adds

from rewriter.simplify.rules import RULES
from rewriter.simplify.rules.sums import uncast
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.walks import postorder

each_division = pytest.mark.parametrize(("div", "rem"), [(ops.UDIV, ops.UREM), (ops.SDIV, ops.SREM)])


class Words:
    def __init__(self, width):
        self.terms = TermTable()
        self.simplify = Simplifier(self.terms, RULES).simplify
        self.x, self.y = self.terms.variable("x", width), self.terms.variable("y", width)

    def __call__(self, op, a, b):
        return self.terms.binary(op, a, self.terms.const(a.width, b) if isinstance(b, int) else b)

    def same(self, a, b):
        return self.simplify(a) is self.simplify(b)


@pytest.fixture(params=[32, 64])
def w(request):
    return Words(request.param)


@each_division
@pytest.mark.parametrize("d", [3, 7, 10, 36, 1000])
@pytest.mark.parametrize("bits", [8, 32])
def test_a_remainder_however_it_is_spelt(w, div, rem, d, bits):
    number = w.x
    for _ in range(3):
        quotient = w(div, number, d)
        x, q, r = [w.terms.extract(term, bits) for term in (number, quotient, w(rem, number, d))]
        for product in (w(ops.MUL, q, d), shifts_and_adds(w.terms, d, q)):
            if d >> bits == 0 or number is w.x:
                assert w.same(w(ops.SUB, x, product), r) and w.same(w(ops.ADD, product, r), x)
        if d >> bits == 0:
            assert w.same(w(ops.ADD, x, shifts_and_adds(w.terms, -d % (1 << bits), q)), r)
        number = quotient


@each_division
def test_quotients(w, div, rem):
    x, y, q = w.x, w.y, w(div, w.x, 11)
    assert w.same(w(ops.SUB, x, w(ops.MUL, w(div, x, y), y)), w(rem, x, y))
    assert w.same(w(div, w(ops.MUL, q, 11), 11), q)
    assert w.same(w(div, shifts_and_adds(w.terms, 11, q), 11), q)
    assert w.same(w(div, q, 10), w(div, x, 110))
    less = ops.ULT if div == ops.UDIV else ops.SLT
    assert w.same(w(less, q, 5), w(less, x, 55))
    digit = w.simplify(w(ops.ADD, w.terms.extract(w(rem, x, 10), 8), 48)).range
    assert (digit.low, digit.high) == (48 if div == ops.UDIV else 39, 57)


def test_sums(w):
    x, y = w.x, w.y
    only_x = w(ops.AND, x, w.terms.invert(y))
    assert w.same(w(ops.SUB, w(ops.ADD, x, y), y), x)
    assert w.same(w(ops.ADD, w(ops.AND, x, y), only_x), x)
    assert w.same(w(ops.SUB, w(ops.OR, x, y), only_x), y)
    assert w.same(w(ops.ADD, w(ops.OR, x, y), w(ops.AND, x, y)), w(ops.ADD, x, y))


@pytest.mark.parametrize("order", [ops.ULT, ops.SLT])
def test_a_three_way_comparison(w, order):
    less, more = w(order, w.x, w.y), w(order, w.y, w.x)
    sign = w(ops.SUB, w.terms.resize(more, 32), w.terms.resize(less, 32))
    assert w.same(w(ops.SLT, sign, 0), less)
    assert w.same(w(ops.SLE, sign, 0), w.terms.invert(more))
    assert w.same(w(ops.EQ, sign, 0), w(ops.EQ, w.x, w.y))
    assert w.same(w(ops.EQ, sign, 1), more)


@each_division
def test_a_test_for_overflow_has_the_product_that_it_guards(w, div, rem):
    a, b = [w.terms.resize(w.terms.extract(term, 16), term.width) for term in (w.x, w.y)]
    most = w(div, w.terms.const(a.width, 2**31 - 1), b)
    terms = postorder([w.simplify(w(ops.ULT if div == ops.UDIV else ops.SLT, most, a))])
    assert uncast(w.simplify(w(ops.MUL, a, b))) in terms
    assert not any(ops.is_division(term.op) for term in terms)

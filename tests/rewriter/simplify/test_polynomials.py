"""A term's polynomial has the term's value, under every assignment."""

import math
import random

import pytest
from harness import ROUNDS
from small_terms import arithmetic, every_evaluator
from small_thresholds import replaced

from rewriter.pipeline import Rewriter
from rewriter.simplify.polynomials import Expander, TooLargeError
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.table import TermTable


@pytest.mark.parametrize("has_rules", [True, False])
@pytest.mark.parametrize(("is_linear", "keeps_words"), [(True, True), (False, True), (False, False)])
def test_a_polynomial_has_the_value_of_its_terms(is_linear, keeps_words, has_rules):
    rng, terms = random.Random(1), TermTable()
    simplifier = Rewriter(terms, "auto").simplifier if has_rules else Simplifier(terms, {})
    inputs = [terms.variable("x", 3), terms.variable("y", 2)]
    evaluators, expander = every_evaluator(inputs), Expander(simplifier, is_linear, keeps_words)
    for _ in range(600 * ROUNDS):
        a, b = [simplifier.simplify(arithmetic(rng, terms, inputs, rng.randint(1, 7), 3)) for _ in "ab"]
        bits = rng.randint(1, 9)
        with replaced(nested_products=rng.choice([1, 2, 16])):
            polynomial = expander.expand(a, b, bits)
        assert all(0 < factor < 1 << bits for factor in polynomial.values())
        assert not is_linear or all(len(monomial) <= 1 for monomial in polynomial)
        for value in [evaluator.value for evaluator in evaluators]:
            total = sum(factor * math.prod(map(value, atoms)) for atoms, factor in polynomial.items())
            assert (total - value(a) + value(b)) % (1 << bits) == 0


def test_a_deep_product_is_multiplied_out_unless_its_degree_is_too_high():
    terms = TermTable()
    simplifier = Rewriter(terms, "auto").simplifier
    expander = Expander(simplifier, is_linear=False, keeps_words=True)
    power = squares = x = simplifier.simplify(terms.variable("x", 8))
    for _ in range(999):
        power, squares = simplifier.binary(ops.MUL, power, x), simplifier.binary(ops.MUL, squares, squares)
    with pytest.raises(TooLargeError):
        expander.expand(squares, None, 8)
    assert expander.expand(power, None, 8) == {(x,) * 1000: 1}

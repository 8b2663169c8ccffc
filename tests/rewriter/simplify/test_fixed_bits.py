"""Putting in fixed bits changes no value wherever their reasons hold."""

import random

import pytest
from harness import ROUNDS
from small_terms import arithmetic, every_evaluator

from rewriter.pipeline import Rewriter
from rewriter.simplify.fixed_bits import FixedBits
from rewriter.terms import ops
from rewriter.terms.table import TermTable


def condition(rng, terms, inputs):
    if rng.random() < 0.15:
        both = terms.binary(ops.AND, condition(rng, terms, inputs), condition(rng, terms, inputs))
        return rng.choice([both, terms.invert(both)])
    word = rng.choice([*inputs, terms.binary(ops.CONCAT, *inputs), arithmetic(rng, terms, inputs, 5, 1)])
    low = rng.choice([0, rng.randrange(word.width)])
    word = terms.extract(word, rng.choice([word.width - low, rng.randint(1, word.width - low)]), low)
    word = terms.resize(word, word.width + rng.choice([0, 0, 2]), rng.choice([ops.ZEXT, ops.SEXT]))
    constant = terms.const(word.width, rng.getrandbits(word.width))
    unknown = terms.resize(rng.choice(inputs), word.width, ops.SEXT)
    if rng.random() < 0.2:
        word = terms.binary(rng.choice([ops.AND, ops.OR, ops.XOR]), word, unknown)
    operands = [word, unknown if rng.random() < 0.25 else constant]
    test = terms.binary(rng.choice([ops.EQ, ops.ULT, ops.SLT]), *rng.sample(operands, 2))
    return rng.choice([test, terms.invert(test)])


@pytest.mark.parametrize(
    ("op", "constant", "holds", "zeros", "ones"),
    [
        (ops.EQ, 0b0110, True, 0b1001, 0b0110),
        (ops.ULT, 4, True, 0b1100, 0),
        (ops.ULT, 12, False, 0, 0b1100),
        (ops.SLT, 6, False, 0b1000, 0b0110),
    ],
)
def test_a_comparison_with_a_constant_fixes_bits(op, constant, holds, zeros, ones):
    s = Rewriter(TermTable(), "auto").simplifier
    x = s.simplify(s.terms.variable("x", 4))
    test = s.binary(op, x, s.const(4, constant))
    bits = FixedBits(s, {}, []).after(test if holds else s.invert(test)).put_into(x).range
    assert (bits.zeros, bits.ones) == (zeros, ones)


def test_inputs_keep_their_values():
    rng, terms = random.Random(1), TermTable()
    simplifier = Rewriter(terms, "auto").simplifier
    inputs = [simplifier.simplify(terms.variable(name, width)) for name, width in (("x", 4), ("y", 2))]
    evaluators, nothing, changes = every_evaluator(inputs), FixedBits(simplifier, {}, []), 0
    for _ in range(4000 * ROUNDS):
        fixed = nothing
        for _ in range(rng.randint(1, 3)):
            fixed = fixed.after(simplifier.simplify(condition(rng, terms, inputs)))
        spelt = [fixed.put_into(term) for term in inputs]
        assert [term.width for term in spelt] == [4, 2]
        changes += spelt != inputs
        for evaluator in evaluators:
            if evaluator.satisfies(fixed.reasons):
                assert list(map(evaluator.value, spelt)) == list(map(evaluator.value, inputs))
    assert changes > 500 * ROUNDS

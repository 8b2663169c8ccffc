"""Putting in fixed bits changes no value wherever their reasons hold."""

import random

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
    test = terms.binary(rng.choice([ops.EQ, ops.ULT, ops.SLT]), word, constant)
    return rng.choice([test, terms.invert(test)])


def test_inputs_keep_their_values():
    rng, terms = random.Random(1), TermTable()
    simplifier = Rewriter(terms, "auto").simplifier
    inputs = [simplifier.simplify(terms.variable(name, width)) for name, width in (("x", 4), ("y", 2))]
    evaluators, nothing, changes = every_evaluator(inputs), FixedBits(simplifier, {}, []), 0
    for _ in range(1500 * ROUNDS):
        fixed = nothing
        for _ in range(rng.randint(1, 3)):
            fixed = fixed.after(simplifier.simplify(condition(rng, terms, inputs)))
        spelt = [fixed.put_into(term) for term in inputs]
        changes += spelt != inputs
        for evaluator in evaluators:
            if evaluator.satisfies(fixed.reasons):
                assert list(map(evaluator.value, spelt)) == list(map(evaluator.value, inputs))
    assert changes > 500 * ROUNDS

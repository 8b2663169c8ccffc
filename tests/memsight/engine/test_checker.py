"""Whatever the checker has evaluated before, it finds what a fresh evaluation finds."""

import random

import pytest
from harness import ROUNDS
from witnessed import Witnessed

from memsight.engine.checker import Checker
from rewriter.terms import ops
from rewriter.terms.evaluate import DEFAULT, Evaluator
from rewriter.terms.table import TermTable


@pytest.mark.parametrize("round_", range(ROUNDS))
def test_it_agrees_with_a_fresh_evaluator(round_):
    verdicts = set()
    for seed in range(100 * round_, 100 * (round_ + 1)):
        case, checker, assertions = Witnessed(seed, reads=seed % 2), Checker(), []
        for _ in range(12):
            kept, added = case.rng.randint(0, len(assertions)), case.conjuncts() * case.rng.choice([0, 1, 2])
            assertions[kept:] = added
            checker.follow(kept, added)
            checker.assign(case.rng.choice([case.model, case.neighbour()]))
            fresh = Evaluator(dict(checker.model))
            expected = {assertion for assertion in assertions if not fresh.value(assertion)}
            assert set(checker.failing()) == expected, seed
            verdicts.add(bool(expected))
    assert verdicts == {True, False}


def test_a_comparison_of_arrays_rests_on_every_cell():
    terms, rng, checker = TermTable(), random.Random(0), Checker()
    a, b = terms.array("a", 2, 1), terms.array("b", 2, 1)
    same = terms.binary(ops.EQ, a, terms.store(b, terms.const(2, 1), terms.cell(a, 0)))
    checker.follow(0, [same])
    for _ in range(300):
        array, index, value = rng.choice([a, b]), rng.choice([0, 1, 2, DEFAULT]), rng.getrandbits(1)
        checker.assign({(array, index): value})
        assert index != DEFAULT or [key for key in checker.model if key[0] is array] == [(array, DEFAULT)]
        assert checker.failing() == ([] if Evaluator(dict(checker.model)).value(same) else [same])

"""A query's bounds against brute force: both orders, each way, and offsets that wrap."""

import itertools
import random

from harness import ROUNDS

from rewriter.pipeline import Rewriter
from rewriter.simplify.bounds import Bounds
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable

WIDTH = 3
VALUES = range(1 << WIDTH)


class Word:
    """A word of two inputs, so that it is no function of one byte, with every comparison of it."""

    def __init__(self):
        terms = TermTable()
        self.rewriter = Rewriter(terms, "auto")
        x, y = terms.variable("x", WIDTH), terms.variable("y", WIDTH)
        word = terms.binary(ops.XOR, x, y)
        self.evaluators = [Evaluator({(x, 0): value}) for value in VALUES]
        self.sums = [terms.binary(ops.ADD, terms.const(WIDTH, offset), word) for offset in VALUES]
        self.atoms = []  # for each offset
        for total in self.sums:
            orders = itertools.product([ops.ULT, ops.SLT, ops.EQ], VALUES)
            atoms = [terms.binary(op, total, terms.const(WIDTH, limit)) for op, limit in orders]
            self.atoms.append(atoms + [terms.invert(atom) for atom in atoms])

    def bounds(self, assertions):
        return Bounds(self.rewriter.simplifier, self.rewriter.functions, self.rewriter.simplify(assertions))

    def check(self, assertions):
        models = [evaluator for evaluator in self.evaluators if evaluator.satisfies(assertions)]
        bounds = self.bounds(assertions)
        for total in self.sums if models else []:
            facts = bounds.range(self.rewriter.simplifier.simplify(total))
            assert all(facts.holds(model.value(total)) for model in models), assertions
        assert not (models and bounds.contradictory), assertions


def test_every_pair_of_bounds_on_one_word():
    word = Word()
    for pair in itertools.product(word.atoms[0], repeat=2):
        word.check(list(pair))


def test_bounds_on_sums_that_wrap():
    word, rng = Word(), random.Random(1)
    for _ in range(2000 * ROUNDS):
        offsets = rng.sample(VALUES, 2)
        word.check([rng.choice(word.atoms[rng.choice(offsets)]) for _ in range(rng.randint(1, 3))])


def test_signed_bounds_are_really_found():
    word = Word()
    terms, total = word.rewriter.terms, word.sums[2]
    low, high = terms.const(WIDTH, 1), terms.const(WIDTH, 3)
    bounds = word.bounds([terms.binary(ops.SLT, total, high), terms.binary(ops.SLE, low, total)])
    facts = bounds.range(word.rewriter.simplifier.simplify(total))
    assert (facts.low, facts.high) == (1, 2)

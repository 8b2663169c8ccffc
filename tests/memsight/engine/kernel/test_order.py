"""Comparisons of unknowns: propagation refutes their circles, and nothing that has a model."""

import itertools
from random import Random

import pytest
from harness import ROUNDS, needs_kernel, tools_for
from small_terms import every_evaluator
from small_thresholds import replaced

from memsight.engine.methods.kernel import Propagate
from memsight.engine.task import Task
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.table import TermTable

pytestmark = needs_kernel


def comparisons(terms, inputs, orders):
    for op, pair in itertools.product((ops.EQ, *orders), itertools.permutations(inputs, 2)):
        yield from (terms.binary(op, *pair), terms.invert(terms.binary(op, *pair)))


@pytest.mark.parametrize("orders", [(ops.ULT,), (ops.SLT,), (ops.ULT, ops.SLT)])
def test_words_that_are_only_compared_are_refuted_just_if_small_ones_have_no_model(orders):
    """Two bits give four values every order, and four of them fit on either side of the sign."""
    rng, terms = Random(1), TermTable()
    rewriter = Rewriter(terms, "auto")
    bits = 1 + len(orders)
    small, wide = ([terms.variable(name, width) for name in "abcd"] for width in (bits, 32))
    evaluators = every_evaluator(small)
    models = {
        rewriter.simplify([words])[0]: {at for at, each in enumerate(evaluators) if each.value(narrow)}
        for narrow, words in zip(
            comparisons(terms, small, orders), comparisons(terms, wide, orders), strict=True
        )
    }
    with replaced(order_anchors=8):
        propagate = Propagate(tools_for(rewriter))
    refuted = 0
    for _ in range(2000 * ROUNDS):
        conjuncts = rng.sample(list(models), rng.randint(2, 7))
        finding = propagate.step(Task(conjuncts, [], conjuncts), 0)
        if finding is not None and finding.model is None:
            assert not set.intersection(*map(models.get, finding.conflict))
            refuted += 1
        elif len(orders) == 1:
            assert set.intersection(*map(models.get, conjuncts))
    assert refuted > 200


def test_a_conflict_holds_only_its_circle():
    terms = TermTable()
    rewriter, words = Rewriter(terms, "auto"), [terms.variable(f"x{at}", 64) for at in range(12)]
    chain = rewriter.simplify([terms.binary(ops.SLE, a, b) for a, b in itertools.pairwise(words)])
    conjuncts = [*chain, *rewriter.simplify([terms.binary(ops.SLT, words[7], words[4])])]
    finding = Propagate(tools_for(rewriter)).step(Task(conjuncts, [], conjuncts), 0)
    assert finding.conflict == [*chain[4:7], conjuncts[-1]]

"""The C kernel never refutes conjuncts that have a model, and its models are models."""

from collections import Counter

import pytest
from harness import ROUNDS, needs_kernel
from witnessed import Witnessed

from memsight.engine.search.native import REFUTED, SATISFIED, UNDECIDED, Native
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable

pytestmark = needs_kernel
CASES = 1500
WORK = 300_000


def simplified(terms, assertions, with_rules):
    """With no rules, the kernel also meets the forms that they would have rewritten."""
    rewriter = Rewriter(terms, "auto" if with_rules else "arrays")
    if not with_rules:
        rewriter.simplifier.rules = {op: rewriter.simplifier.rules[op] for op in (ops.ULE, ops.SLE)}
    return rewriter.simplify(assertions)


def outcomes(conjuncts):
    """What each way of searching finds, with its model."""
    for search in ("branch", "sweep"):
        native = Native()
        outcome, way = native.propagate(conjuncts), "propagate"
        if outcome == UNDECIDED:
            outcome, way = getattr(native.kernel, search)(WORK), search
        yield way, outcome, native.model() if outcome == SATISFIED else None


@pytest.mark.parametrize("round_", range(ROUNDS))
@pytest.mark.parametrize("with_rules", [True, False])
def test_conjuncts_with_a_model_are_never_refuted(with_rules, round_):
    solved = Counter()
    for seed in range(round_ * CASES, (round_ + 1) * CASES):
        case = Witnessed(seed, reads=seed % 3 == 0)
        assertions = case.conjuncts()
        for way, outcome, model in outcomes(simplified(case.terms, assertions, with_rules)):
            assert outcome != REFUTED, (seed, way)
            assert model is None or Evaluator(model).satisfies(assertions), (seed, way)
            solved[way] += outcome == SATISFIED
    assert min(solved[way] for way in ("propagate", "branch", "sweep")) > CASES // 50, solved


@pytest.mark.parametrize("op", [op for op in ops.OPERATORS if ops.is_bitwise(op) or ops.is_arithmetic(op)])
def test_a_search_of_small_inputs_is_complete(op):
    terms = TermTable()
    x, y = terms.variable("x", 4), terms.variable("y", 3)
    result = terms.binary(op, terms.resize(x, 6, ops.SEXT), terms.resize(y, 6, ops.SEXT))
    reached = {Evaluator({(x, 0): a, (y, 0): b}).value(result) for a in range(16) for b in range(8)}
    rewriter = Rewriter(terms, "auto")
    for value in range(64):
        conjuncts = rewriter.simplify([terms.binary(ops.EQ, terms.const(6, value), result)])
        for way, outcome, _ in outcomes(conjuncts):
            assert outcome == (SATISFIED if value in reached else REFUTED), (value, way)

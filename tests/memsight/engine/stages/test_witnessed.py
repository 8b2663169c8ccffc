"""Each stage by itself, on conjuncts that are known to have a model."""

import pytest
from harness import ROUNDS
from witnessed import Witnessed

from memsight.engine.stages import SHORTCUTS
from memsight.engine.stages.base import Context, FunctionStage
from memsight.engine.stages.chain import assemble, needs_kernel
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator

CASES = 500 * ROUNDS


class PassedOnError(Exception):
    pass


class Witness:
    """In the solver's place. It knows a model only of conjuncts that keep the query's own inputs."""

    def __init__(self, case):
        self._case = case

    def solve(self, conjuncts):
        evaluator = Evaluator(dict(self._case.model))
        if not evaluator.satisfies(conjuncts):
            raise PassedOnError
        return {key: value for key, value in evaluator.model.items() if value}


@pytest.mark.parametrize("shortcut", [name for name in SHORTCUTS if not needs_kernel(name)])
def test_a_stage_finds_a_model_or_passes_on_conjuncts_that_have_one(shortcut):
    answered = 0
    for seed in range(CASES):
        case = Witnessed(seed)
        assertions = case.conjuncts()
        context = Context(Rewriter(case.terms, "auto"))
        conjuncts = context.rewriter.simplify(assertions)
        if not conjuncts:
            continue
        assert conjuncts[0].op != ops.CONST, seed
        try:
            model = assemble(FunctionStage(Witness(case).solve), (shortcut,), context)[-1].solve(conjuncts)
        except PassedOnError:
            assert shortcut == "free", seed  # The witness has no value for a new variable.
            continue
        assert model is not None and Evaluator(dict(model)).satisfies(assertions), seed
        answered += 1
    assert answered > CASES // 2

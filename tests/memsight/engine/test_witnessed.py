"""The engine with each shortcut by itself, on conjuncts that are known to have a model."""

import pytest
from harness import ROUNDS
from witnessed import Witnessed

from memsight.engine.methods.solvers import Solvers
from memsight.engine.path_solver import PathSolver
from memsight.engine.portfolio.portfolio import Portfolio
from memsight.engine.scheduler import Scheduler
from memsight.engine.tally import Tally
from memsight.options import SHORTCUTS
from rewriter.errors import UndecidedError
from rewriter.pipeline import Rewriter
from rewriter.terms.evaluate import Evaluator

CASES = 300 * ROUNDS


@pytest.mark.parametrize("shortcuts", [("split", "bytes"), ("linear",), ("free",), SHORTCUTS])
def test_it_finds_a_model_or_asks_a_solver(shortcuts):
    answered = 0
    for seed in range(CASES):
        case, tally = Witnessed(seed), Tally()
        assertions, rewriter = case.conjuncts(), Rewriter(case.terms, "auto")
        scheduler = Scheduler(rewriter, Solvers(Portfolio([]), rewriter, tally), tally, shortcuts)
        solver = PathSolver(rewriter, scheduler, tally, shortcuts)
        try:
            assert solver.decide(0, assertions), seed
        except UndecidedError as error:
            assert "no solver" in str(error), seed
            continue
        assert Evaluator(dict(solver.checker.model)).satisfies(assertions), seed
        answered += 1
    assert answered

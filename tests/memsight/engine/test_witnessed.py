"""The engine on conjuncts that are known to have a model: it must find one in every case."""

from random import Random

import pytest
from harness import ROUNDS, needs_kernel
from small_thresholds import drawn
from witnessed import Witnessed

from backends import registry
from memsight.engine.paths.path_solver import PathSolver
from memsight.engine.portfolio.portfolio import Portfolio
from memsight.engine.stage import Tools
from memsight.engine.tally import Tally
from memsight.options import SHORTCUTS
from rewriter.pipeline import Rewriter
from rewriter.terms.evaluate import Evaluator

CASES = 150 * ROUNDS


def stages_of(seed, shortcuts):
    case, tally, portfolio = Witnessed(seed), Tally(), Portfolio(registry.candidates("auto"))
    assertions = case.conjuncts()
    solver = PathSolver(Tools(Rewriter(case.terms, "auto"), portfolio, tally), shortcuts)
    try:
        assert solver.decide(0, assertions), seed
    finally:
        portfolio.stop()
    assert Evaluator(dict(solver.checker.model)).satisfies(assertions), seed
    return tally.stages


@pytest.mark.parametrize(("shortcut", "least_share"), [("bytes", 0.3), ("free", 0.1)])
def test_a_shortcut_keeps_the_model(shortcut, least_share):
    used = [shortcut in stages_of(seed, ("split", shortcut)) for seed in range(CASES)]
    assert sum(used) > least_share * CASES


@needs_kernel
def test_all_shortcuts_together_seldom_need_a_solver():
    assert sum("solver" in stages_of(seed, SHORTCUTS) for seed in range(2 * CASES)) < CASES / 10


def test_no_threshold_loses_the_model():
    for seed in range(CASES):
        with drawn(Random(seed)):
            stages_of(seed, SHORTCUTS)

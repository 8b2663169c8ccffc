"""The last stage: encode, ask the solvers, and map the model back."""

from __future__ import annotations

from time import perf_counter

from memsight.engine.portfolio.portfolio import Portfolio
from memsight.engine.portfolio.shape_finder import ShapeFinder
from memsight.engine.stages.base import Stage, Tally
from rewriter.pipeline import Rewriter
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


class SolverStage(Stage):
    def __init__(self, portfolio: Portfolio, rewriter: Rewriter, tally: Tally) -> None:
        self._portfolio = portfolio
        self._rewriter = rewriter
        self._tally = tally
        self._shapes = ShapeFinder()
        self._calls = 0

    def solve(self, conjuncts: list[Term]) -> Model | None:
        tally = self._tally
        start = perf_counter()
        rewritten = self._rewriter.encode(conjuncts)
        tally.encoding_seconds += perf_counter() - start
        tally.sent.extend(rewritten.conjuncts)
        tally.count("solver")
        self._calls += 1
        verdict = self._portfolio.decide(rewritten.problem(), self._shapes.of(conjuncts))
        tally.solver_seconds[verdict.solver] = tally.solver_seconds.get(verdict.solver, 0.0) + verdict.seconds
        tally.by_clock = tally.by_clock or verdict.by_clock
        return None if verdict.model is None else rewritten.model(verdict.model)

    def size(self) -> int:
        return 10 * self._calls  # Solvers keep a little of every query.

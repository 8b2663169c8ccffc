"""The last stage: encode, ask the solvers, and map the model back."""

from __future__ import annotations

from time import perf_counter

from memsight.engine.portfolio.portfolio import Portfolio
from memsight.engine.portfolio.shape_finder import ShapeFinder
from memsight.engine.stages.base import Context, Stage
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


class SolverStage(Stage):
    def __init__(self, portfolio: Portfolio, context: Context) -> None:
        self._portfolio = portfolio
        self._rewriter = context.rewriter
        self._tally = context.tally
        self._shapes = ShapeFinder()
        self._calls = 0

    def solve(self, conjuncts: list[Term]) -> Model | None:
        tally = self._tally
        start = perf_counter()
        rewritten = self._rewriter.encode(conjuncts)
        tally.rewriting_seconds += perf_counter() - start
        tally.sent.extend(rewritten.conjuncts)
        tally.count("solver")
        self._calls += 1
        verdict = self._portfolio.decide(rewritten.problem(), self._shapes.of(conjuncts))
        tally.solver_seconds[verdict.solver] = tally.solver_seconds.get(verdict.solver, 0.0) + verdict.seconds
        tally.by_clock = tally.by_clock or verdict.by_clock
        return None if verdict.model is None else rewritten.model(verdict.model)

    def size(self) -> int:
        return 10 * self._calls  # Solvers keep a little of every query.

"""The last stage: encode, ask the solvers, and map the model back."""

from __future__ import annotations

from time import perf_counter

from memsight.engine.portfolio.portfolio import Portfolio
from memsight.engine.portfolio.question import Question
from memsight.engine.search.reuse import reuse
from memsight.engine.stages.base import Context, Stage, WholeAnswer
from rewriter.encode.problem import Problem, verbatim_problem
from rewriter.memory.implicit import Rewritten
from rewriter.terms.evaluate import Evaluator, Model
from rewriter.terms.term import Term


class SolverStage(Stage):
    def __init__(self, portfolio: Portfolio, context: Context) -> None:
        self._portfolio = portfolio
        self._context = context
        self._calls = 0

    def solve(self, conjuncts: list[Term]) -> Model | None:
        tally = self._context.tally
        start = perf_counter()
        rewritten = self._context.rewriter.encode(conjuncts)
        tally.rewriting_seconds += perf_counter() - start
        tally.sent.extend(rewritten.conjuncts)
        tally.count("solver")
        self._calls += 1
        part = _Part(conjuncts, rewritten, self._context.assertions)
        verdict = self._portfolio.decide(part, self._context.shapes.of(conjuncts))
        tally.solver_seconds[verdict.solver] = tally.solver_seconds.get(verdict.solver, 0.0) + verdict.seconds
        tally.by_clock = tally.by_clock or verdict.by_clock
        if not verdict.as_read:
            return None if verdict.model is None else part.model
        model = None if verdict.model is None else reuse(verdict.model, conjuncts)
        if model is None:
            raise WholeAnswer(verdict.model)
        return model

    def size(self) -> int:
        return 10 * self._calls  # Solvers keep a little of every query.


class _Part(Question):
    """Some conjuncts of the query whose `assertions` are given."""

    def __init__(self, conjuncts: list[Term], rewritten: Rewritten, assertions: list[Term]) -> None:
        super().__init__(rewritten.problem())
        self.model: Model = {}  # the one that was accepted, in the query's own inputs
        self._conjuncts = conjuncts
        self._rewritten = rewritten
        self._assertions = assertions

    def as_read(self) -> Problem | None:
        problem = verbatim_problem(self._assertions)
        return None if problem.has_whole_arrays else problem

    def accepts(self, model: Model, as_read: bool) -> bool:
        if as_read:
            return Evaluator(model).satisfies(self._assertions)
        self.model = self._rewritten.model(model)
        return Evaluator(dict(self.model)).satisfies(self._conjuncts)

"""The one pipeline: read, rewrite, pass down the stages, check. Only solvers run in other processes."""

from __future__ import annotations

import gc
import resource
from time import perf_counter
from typing import TYPE_CHECKING

from backends import registry
from memsight.answer import Answer
from memsight.engine import reporting, statistics
from memsight.engine.portfolio.portfolio import Portfolio
from memsight.engine.stages.base import Context
from memsight.engine.stages.chain import assemble
from memsight.engine.stages.solver import SolverStage
from memsight.engine.workspace import BUDGET, Workspace
from memsight.options import Options
from parsers.text.units import Unit
from rewriter.encode.extensionality import Extensionality
from rewriter.errors import InputError, MemSightError, UndecidedError
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator, Model
from rewriter.terms.query import Query
from rewriter.terms.term import Term

if TYPE_CHECKING:
    from memsight.engine.verification import Verifier


class Session:
    """Owns the terms, every memo and the solvers. It has no deadline: that takes a worker."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._solvers = registry.candidates(options.solver)
        self.portfolio = Portfolio(self._solvers, options.jobs)
        self.budget = BUDGET
        self._verifier: Verifier | None = None
        self._begin()

    def _begin(self) -> None:
        options = self._options
        self.workspace = Workspace(options.encoding, options.limits(), whole_tables=True)
        self._context = Context(self.workspace.rewriter)
        self._tally = self._context.tally
        self._stages = assemble(SolverStage(self.portfolio, self._context), options.shortcuts, self._context)
        self._size = self._largest = 0  # of the memos, and the most that one query has added to them

    def tidy(self) -> None:
        """Between queries: start afresh if the memos have outgrown their budget."""
        size = self.workspace.size() + self._context.size() + sum([stage.size() for stage in self._stages])
        self._largest, self._size = max(self._largest, size - self._size), size
        # Large queries get room for a few of their kind, or none would ever share with the next.
        if size > max(self.budget, min(4 * self._largest, 8 * self.budget)):
            self.close()
            self._begin()
            gc.collect()

    def close(self) -> None:
        self.portfolio.stop()
        if self._verifier is not None:
            self._verifier.close()

    def peak_megabytes(self) -> int:
        """The most that this process has held, and the most that its solvers have held beside it."""
        return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10) + self.portfolio.peak_megabytes

    def verify(self, unit: Unit, answer: Answer) -> None:
        """Has a second solver decide an `unsat` again, if the options ask for that."""
        if self._options.verify and answer.result == "unsat":
            if self._verifier is None:
                from memsight.engine import verification

                self._verifier = verification.Verifier(self._options)
            self._verifier.verify(unit, answer)

    def answer(self, unit: Unit) -> Answer:
        answer = Answer("unknown")
        self._tally.clear()
        start = perf_counter()
        try:
            query = self.workspace.read(unit)
            answer.seconds["parse"] = perf_counter() - start
            self._solve(query, answer)
        except InputError as error:
            answer.result, answer.reason = "error", str(unit.locate(error))
        except MemSightError as error:
            answer.reason = str(error)
        tally = self._tally
        answer.stages, answer.solver_seconds, answer.by_clock = (
            tally.stages,
            tally.solver_seconds,
            tally.by_clock,
        )
        answer.solver = self._solvers[0]
        if tally.solver_seconds:
            answer.solver = max(tally.solver_seconds, key=tally.solver_seconds.__getitem__)
        return answer

    def _solve(self, query: Query, answer: Answer) -> None:
        terms, rewriter, tally = self.workspace.terms, self.workspace.rewriter, self._tally
        start = perf_counter()
        assertions = query.assertions(terms)
        reduced = Extensionality(terms, assertions)
        conjuncts = rewriter.simplify(reduced.assertions)
        prepared = perf_counter()
        model = self._decide(conjuncts)
        solved = perf_counter()
        answer.seconds["rewrite"] = prepared - start + tally.rewriting_seconds
        answer.seconds["solve"] = solved - prepared - tally.rewriting_seconds
        if model is not None:
            evaluator = Evaluator(reduced.complete(dict(model)))
            if not evaluator.satisfies(assertions):
                raise UndecidedError("the model that was found fails the query, so it is withheld")
            values = [evaluator.value(term) for term in query.values]
            answer.model, answer.values = reporting.report(query.requests, evaluator), values
            answer.seconds["check"] = perf_counter() - solved
        if self._options.statistics:
            answer.statistics = statistics.gather(rewriter, assertions, tally.sent)
        answer.result = "unsat" if model is None else "sat"

    def _decide(self, conjuncts: list[Term]) -> Model | None:
        if conjuncts and conjuncts[0].op != ops.CONST:
            return self._stages[-1].solve(conjuncts)
        self._tally.count("rewriting")
        return None if conjuncts else {}

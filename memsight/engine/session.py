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
from memsight.engine.stages.base import Context, WholeAnswer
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
    from memsight.engine.incremental.script import ScriptSolver
    from memsight.engine.verification import Verifier


class Session:
    """Owns the terms, every memo and the solvers. It has no deadline: that takes a worker."""

    def __init__(self, options: Options, interactive: bool = False) -> None:
        """An `interactive` one takes every query as a step of a script, so its model can be asked later."""
        self._options = options
        self._interactive = interactive
        self._solvers = registry.candidates(options.solver)
        self.portfolio = Portfolio(self._solvers, options.jobs, may_skip_rewriting=options.solver == "auto")
        self.budget = BUDGET
        self._verifier: Verifier | None = None
        self._begin()

    def _begin(self) -> None:
        options = self._options
        self.workspace = Workspace(options.encoding, options.limits(), whole_tables=True)
        self._context = Context(self.workspace.rewriter)
        self._tally = self._context.tally
        self._stages = assemble(SolverStage(self.portfolio, self._context), options.shortcuts, self._context)
        self._script_solver: ScriptSolver | None = None
        self._script: object = None  # the context of the last SMT-LIB query
        self._last_model: Model | None = None  # of a query that was solved whole
        self._size = self._largest = 0  # of the memos, and the most that one query has added to them

    def tidy(self) -> None:
        """Between queries: start afresh if the memos have outgrown their budget."""
        size = self.workspace.size() + self._context.size() + sum([stage.size() for stage in self._stages])
        self._largest, self._size = max(self._largest, size - self._size), size
        # The budget grows to hold a few of the largest queries, or each would be followed by a fresh start.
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
            if self._continues_script(unit):
                self._solve_step(unit, answer)
            else:
                query = self.workspace.read(unit)
                answer.seconds["parse"] = perf_counter() - start
                self._solve(query, answer)
        except InputError as error:
            answer.result, answer.reason = "error", str(unit.locate(error))
        except MemSightError as error:
            answer.reason = str(error)
        tally = self._tally
        answer.stages, answer.by_clock = tally.stages, tally.by_clock
        answer.solver_seconds = tally.solver_seconds
        answer.solver = self._solvers[0]
        if tally.solver_seconds:
            answer.solver = max(tally.solver_seconds, key=tally.solver_seconds.__getitem__)
        return answer

    def script_solver(self) -> ScriptSolver:
        if self._script_solver is None:
            from memsight.engine.incremental import script

            self._script_solver = script.ScriptSolver(self.workspace.terms, self._find_model)
        return self._script_solver

    def _continues_script(self, unit: Unit) -> bool:
        if unit.language != "smtlib" or unit.error is not None:
            return False
        last, self._script = self._script, unit.context
        is_wanted = "cache" in self._options.shortcuts and not self._options.statistics
        return self._interactive or (is_wanted and unit.context is last)

    def _solve_step(self, unit: Unit, answer: Answer) -> None:
        solver, tally = self.script_solver(), self._tally
        start = perf_counter()
        step = self.workspace.smtlib_reader().read_step(unit)
        read = perf_counter()
        if self._last_model is not None:
            solver.start_from(self._last_model)
            self._last_model = None
        is_satisfiable = solver.decide(step.kept, step.added)
        if is_satisfiable:
            asked = [term for request in step.requests for term in (request.term, *(request.indices or ()))]
            answer.model = reporting.report(step.requests, solver.evaluator_for(asked))
        tally.count("incremental")
        answer.seconds["parse"], answer.seconds["rewrite"] = read - start, tally.rewriting_seconds
        answer.seconds["solve"] = perf_counter() - read - tally.rewriting_seconds
        answer.result = "sat" if is_satisfiable else "unsat"

    def _find_model(self, assertions: list[Term]) -> Model | None:
        """The model is not yet checked."""
        start = perf_counter()
        reduced = Extensionality(self.workspace.terms, assertions)
        conjuncts = self.workspace.rewriter.simplify(reduced.assertions)
        self._tally.rewriting_seconds += perf_counter() - start
        self._context.assertions = reduced.assertions
        model = self._decide(conjuncts)
        return None if model is None else reduced.complete(dict(model))

    def _solve(self, query: Query, answer: Answer) -> None:
        rewriter, tally = self.workspace.rewriter, self._tally
        start = perf_counter()
        assertions = query.assertions(self.workspace.terms)
        model = self._last_model = self._find_model(assertions)
        solved = perf_counter()
        answer.seconds["rewrite"] = tally.rewriting_seconds
        answer.seconds["solve"] = solved - start - tally.rewriting_seconds
        if model is not None:
            evaluator = Evaluator(model)
            if not evaluator.satisfies(assertions):
                raise UndecidedError("the model that was found fails the query, so it is withheld")
            values = [evaluator.value(term) for term in query.values]
            answer.model, answer.values = reporting.report(query.requests, evaluator), values
            answer.seconds["check"] = perf_counter() - solved
        if self._options.statistics:
            answer.statistics = statistics.gather(rewriter, assertions, tally.sent)
        answer.result = "unsat" if model is None else "sat"

    def _decide(self, conjuncts: list[Term]) -> Model | None:
        if not conjuncts or conjuncts[0].op == ops.CONST:
            self._tally.count("rewriting")
            return None if conjuncts else {}
        try:
            return self._stages[-1].solve(conjuncts)
        except WholeAnswer as answer:
            return answer.model

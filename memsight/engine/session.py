"""Answers queries: reads each, solves what is new on its path, and checks the model."""

from __future__ import annotations

import gc
import resource
from typing import TYPE_CHECKING

from backends import registry
from memsight.answer import Answer
from memsight.engine import reporting
from memsight.engine.paths.path_solver import PathSolver
from memsight.engine.portfolio.portfolio import Portfolio
from memsight.engine.stage import Tools
from memsight.engine.tally import Tally
from memsight.engine.workspace import Workspace
from memsight.options import Options
from parsers.text.units import Unit
from rewriter.errors import InputError, MemSightError
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.query import Step
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder
from rewriter.thresholds import THRESHOLDS

if TYPE_CHECKING:
    from memsight.engine.verification import Verifier


class Session:
    """Owns the terms, every cache and the solvers' processes. Time limits are left to a worker around it."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._solvers = registry.candidates(options.solver)
        self.portfolio = Portfolio(self._solvers, options.jobs, is_open=options.solver == "auto")
        self._tally = Tally()
        self._verifier: Verifier | None = None
        self._begin()

    def _begin(self) -> None:
        self.workspace = Workspace(self._options.encoding, self._options.limits())
        self.tools = Tools(self.workspace.rewriter, self.portfolio, self._tally)
        self._paths = PathSolver(self.tools, self._options.shortcuts)
        self._queries = self._weighed_at = 0
        self._size = self._largest = 0  # the caches' size, and the most that one query has added to it

    def tidy(self) -> None:
        """Drops all terms and caches if they have outgrown their budget. Call it between queries."""
        self._queries += 1
        interval = THRESHOLDS.weighing_interval
        if self._queries % interval and self.workspace.terms.count < self._weighed_at + interval:
            return
        size = self.workspace.size() + self.tools.size() + self._paths.size()
        self._largest, self._size = max(self._largest, size - self._size), size
        self._weighed_at = self.workspace.terms.count
        # The budget grows to hold a few of the largest queries, or each would be followed by a fresh start.
        budget = THRESHOLDS.session_terms
        if size > max(budget, min(4 * self._largest, 8 * budget)):
            self.close()
            self.workspace.terms.release()
            self._begin()
            gc.collect()

    def close(self) -> None:
        self.portfolio.stop()
        if self._verifier is not None:
            self._verifier.close()

    def peak_megabytes(self) -> int:
        """The peak memory of this process, plus the peak of its solvers."""
        return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10) + self.portfolio.peak_megabytes

    def verify(self, unit: Unit, answer: Answer) -> None:
        """Has a second solver decide an `unsat` again, if the options ask for that."""
        if self._options.verify and answer.result == "unsat":
            if self._verifier is None:
                from memsight.engine import verification

                self._verifier = verification.Verifier(self._options)
            self._verifier.verify(unit, answer)

    def model(self) -> Evaluator:
        """The model of the last query, which must have been satisfiable. It can evaluate any term."""
        return self._paths.checker

    def core(self) -> list[int]:
        """The positions of the assertions in an unsat core of the last query, which was unsatisfiable."""
        return self._paths.core()

    def refutes(self, assertions: list[Term]) -> bool:
        """Whether these terms of the current script are unsatisfiable. They replace the last query."""
        self.workspace.leave_script()
        return not self._paths.decide(0, assertions, is_script=True)

    def answer(self, unit: Unit) -> Answer:
        answer, tally = Answer("unknown"), self._tally
        tally.clear()
        self.portfolio.is_for_klee = unit.language != "smtlib"
        try:
            step = self.workspace.read_step(unit, self._paths.definitions.assertions)
            answer.seconds["parse"] = tally.lap()
            self._solve(step, unit.language == "smtlib", answer)
        except InputError as error:
            answer.result, answer.reason = "error", str(unit.locate(error))
        except MemSightError as error:
            answer.reason = str(error)
        answer.seconds["rewrite"] = tally.rewriting_seconds
        answer.seconds["solve"] = sum(tally.method_seconds.values())
        answer.stages = tally.stages
        answer.method_seconds = tally.method_seconds
        answer.by_clock = tally.by_clock
        answer.solver_seconds = tally.solver_seconds
        answer.solver = self._solvers[0]
        if tally.solver_seconds:
            answer.solver = max(tally.solver_seconds, key=tally.solver_seconds.__getitem__)
        return answer

    def _solve(self, step: Step, is_script: bool, answer: Answer) -> None:
        is_satisfiable = self._paths.decide(step.kept, step.added, is_script, step.starts)
        if is_satisfiable:
            model = self._paths.checker
            answer.values = [model.value(term) for term in step.values]
            answer.model = reporting.report(step.requests, model)
            answer.seconds["check"] = self._tally.lap()
        if self._options.statistics:  # They are gathered outside the timed phases.
            before, after = postorder(self._paths.definitions.assertions), postorder(self._tally.sent)
            answer.statistics = {"terms_before": len(before), "terms_after": len(after)}
        answer.result = "sat" if is_satisfiable else "unsat"

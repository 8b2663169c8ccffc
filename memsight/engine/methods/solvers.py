"""The last method: a race of the solvers, which run in other processes and are polled."""

from __future__ import annotations

from time import monotonic

from backends.shapes import COMPARED_SUMS, WHOLE_ARRAYS
from memsight.engine.passes.encoding import Encoded
from memsight.engine.portfolio.portfolio import Verdict
from memsight.engine.portfolio.question import Question
from memsight.engine.portfolio.race import Race
from memsight.engine.stage import Method, Tools
from memsight.engine.tally import Tally
from memsight.engine.task import Finding, Task
from rewriter.encode.extensionality import compared_cells
from rewriter.encode.integers import Integers, compares_sums
from rewriter.encode.problem import Problem, verbatim_problem
from rewriter.errors import UndecidedError
from rewriter.terms.evaluate import Evaluator, Model
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS


class Solvers(Method):
    name = "solver"
    is_stuck = False

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._race: Race | None = None
        self._integers = Integers(tools.rewriter.simplifier, tools.rewriter.functions)

    def step(self, task: Task, budget: int) -> Finding | None:
        portfolio, tally = self.tools.portfolio, self.tools.tally
        alone = 0.0
        if self._race is None:
            assert isinstance(task, Encoded)
            tally.sent.extend(task.conjuncts)
            self._race = portfolio.start_race(
                _Part(task, self._integers), self._shape_of(task.source.conjuncts)
            )
            alone = THRESHOLDS.solver_alone_seconds
        if budget or not portfolio.is_open:  # No search is at work, or the user has named a solver.
            winner = self._race.wait(None)
        else:
            winner = self._race.wait_for_turn(monotonic() + alone)
        if winner is None:
            tally.by_clock = True  # A search now has a turn beside the solvers.
            return None
        verdict = portfolio.conclude(self._race, winner)
        _count(verdict, tally)
        return Finding(verdict.model, is_of_query=verdict.as_read)

    def _shape_of(self, conjuncts: list[Term]) -> int:
        recent = conjuncts[-THRESHOLDS.recent_conjuncts :]
        return self.tools.shapes.of(conjuncts) | (COMPARED_SUMS if any(map(compares_sums, recent)) else 0)

    def descriptors(self) -> list[int]:
        return [] if self._race is None else self._race.descriptors()

    def stop(self) -> None:
        if self._race is not None:
            self.tools.portfolio.end_race(self._race)
            self._race = None


class UnreducedSolvers(Method):
    """Gives a query with many comparisons of arrays to the solvers that can take those, for a short time."""

    name = "solver"

    def accepts(self, task: Task) -> bool:
        if not self.tools.rewriter.terms.compares_arrays or not self.tools.portfolio.is_open:
            return False
        return compared_cells(task.conjuncts) > THRESHOLDS.compared_cells

    def step(self, task: Task, budget: int) -> Finding | None:
        question = Question(verbatim_problem(task.query))
        verdict = ask_briefly(self.tools, question, WHOLE_ARRAYS, THRESHOLDS.unreduced_seconds)
        return None if verdict is None else Finding(verdict.model, is_of_query=True)


def ask_briefly(tools: Tools, question: Question, shape: int, seconds: float) -> Verdict | None:
    try:
        verdict = tools.portfolio.decide(question, shape, seconds)
    except UndecidedError:
        return None
    _count(verdict, tools.tally)
    return verdict


def _count(verdict: Verdict, tally: Tally) -> None:
    tally.solver_seconds[verdict.solver] = tally.solver_seconds.get(verdict.solver, 0.0) + verdict.seconds
    tally.by_clock = tally.by_clock or verdict.by_clock


class _Part(Question):
    def __init__(self, task: Encoded, integers: Integers) -> None:
        super().__init__(task.problem)
        self._task = task
        self._integers = integers

    def as_read(self) -> Problem | None:
        return verbatim_problem(self._task.query)

    def over_integers(self) -> Problem | None:
        relaxed = self._integers.relaxed(self._task.source.conjuncts)
        if relaxed is None:
            return None
        problem = Problem(relaxed)
        problem.wants_model = False
        return problem

    def accepts(self, model: Model, as_read: bool) -> bool:
        task = self._task
        if as_read:
            return Evaluator(model).satisfies(task.query)
        return Evaluator(task.restore(model)).satisfies(task.source.conjuncts)

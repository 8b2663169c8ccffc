"""The last method: encode, ask the solvers, and map the model back."""

from __future__ import annotations

from backends.shapes import WHOLE_ARRAYS
from memsight.engine.methods.base import Finding
from memsight.engine.portfolio.portfolio import Portfolio, Verdict
from memsight.engine.portfolio.question import Question
from memsight.engine.portfolio.shape_finder import ShapeFinder
from memsight.engine.reuse import reuse
from memsight.engine.tally import Tally
from rewriter.encode.implicit_writes import Rewritten
from rewriter.encode.problem import Problem, verbatim_problem
from rewriter.errors import UndecidedError
from rewriter.pipeline import Rewriter
from rewriter.terms.evaluate import Evaluator, Model
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS


class WholeAnswer(Exception):
    """Leaves the scheduler with an answer to the whole query, which says nothing of the part in hand."""

    def __init__(self, model: Model | None) -> None:
        self.model = model


class Rival:
    """What this process can do while it waits for the solvers."""

    def has_turn(self) -> bool:
        raise NotImplementedError

    def take_turn(self, descriptors: list[int]) -> Finding | None:
        raise NotImplementedError


class Solvers:
    def __init__(self, portfolio: Portfolio, rewriter: Rewriter, tally: Tally) -> None:
        self.shapes = ShapeFinder()
        self.assertions: list[Term] = []  # of the whole query, as they were read
        self._portfolio = portfolio
        self._rewriter = rewriter
        self._tally = tally
        self._calls = 0

    def size(self) -> int:
        return 10 * self._calls  # Solvers keep a little of every query.

    def solve(self, conjuncts: list[Term], rival: Rival | None) -> Finding:
        tally = self._tally
        rewritten = self._rewriter.encode(conjuncts)
        tally.bill_rewriting()
        tally.sent.extend(rewritten.conjuncts)
        self._calls += 1
        rival = rival if self._portfolio.is_open else None
        question = _Part(conjuncts, rewritten, self.assertions, rival, tally)
        try:
            verdict = self._portfolio.decide(question, self.shapes.of(conjuncts))
        except _RivalWon as victory:
            return victory.finding
        finally:
            tally.bill("solver")
        self._count(verdict)
        if not verdict.as_read:
            return Finding(None if verdict.model is None else question.model)
        model = None if verdict.model is None else reuse(verdict.model, conjuncts)
        if model is None:
            raise WholeAnswer(verdict.model)
        return Finding(model)

    def try_unreduced(self) -> None:
        """Gives the whole query to the solvers that compare arrays. Raises WholeAnswer if one is quick."""
        if not self._portfolio.is_open:
            return
        self._calls += 1
        question = Question(verbatim_problem(self.assertions))
        try:
            verdict = self._portfolio.decide(question, WHOLE_ARRAYS, THRESHOLDS.unreduced_seconds)
        except UndecidedError:
            return
        finally:
            self._tally.bill("solver")
        self._count(verdict)
        raise WholeAnswer(verdict.model)

    def _count(self, verdict: Verdict) -> None:
        tally = self._tally
        tally.count("solver")
        tally.solver_seconds[verdict.solver] = tally.solver_seconds.get(verdict.solver, 0.0) + verdict.seconds
        tally.by_clock = tally.by_clock or verdict.by_clock


class _RivalWon(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


class _Part(Question):
    """Some conjuncts of the query whose `assertions` are given."""

    def __init__(
        self,
        conjuncts: list[Term],
        rewritten: Rewritten,
        assertions: list[Term],
        rival: Rival | None,
        tally: Tally,
    ) -> None:
        super().__init__(rewritten.problem())
        self.model: Model = {}  # the one that was accepted, in the query's own inputs
        self._conjuncts = conjuncts
        self._rewritten = rewritten
        self._assertions = assertions
        self._rival = rival
        self._tally = tally

    def as_read(self) -> Problem | None:
        return verbatim_problem(self._assertions)

    def accepts(self, model: Model, as_read: bool) -> bool:
        if as_read:
            return Evaluator(model).satisfies(self._assertions)
        self.model = self._rewritten.model(model)
        return Evaluator(self.model).satisfies(self._conjuncts)

    def has_other_work(self) -> bool:
        return self._rival is not None and self._rival.has_turn()

    def do_other_work(self, descriptors: list[int]) -> None:
        assert self._rival is not None
        self._tally.bill("solver")
        self._tally.by_clock = True
        finding = self._rival.take_turn(descriptors)
        if finding is not None:
            raise _RivalWon(finding)

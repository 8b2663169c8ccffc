"""One question, put to solvers in turn until one answers.

A solver whose turn is over is paused, not restarted, so whatever one of them alone would answer is answered.
"""

from __future__ import annotations

import os
import select
from collections.abc import Iterator
from itertools import islice
from time import monotonic
from typing import Final

from backends.registry import backend_of
from memsight.engine.portfolio.question import Question
from memsight.engine.portfolio.shares import Shares
from memsight.engine.portfolio.solver_process import SolverProcess
from rewriter.errors import UndecidedError
from rewriter.thresholds import THRESHOLDS

TICK: Final = 0.025  # seconds between looks at the clock and at memory


class Race:
    """The first of `entrants` is the favourite, and runs alone at first. One that fails is left out.

    The `stock` solver, which KLEE itself would have asked, joins after the shortest head start, and the
    challengers after `head_start` seconds. `Shares` divides the cores among them and the caller's searches.
    """

    def __init__(
        self,
        question: Question,
        shape: int,
        entrants: Iterator[SolverProcess],
        head_start: float,
        cores: int,
        stock: str | None,
    ) -> None:
        self.shape = shape  # of the question
        self.by_clock = False  # Whether more than one solver has had time to answer.
        self.megabytes = 0  # the most that they have held together
        self._question = question
        self._entrants = entrants
        self._head_start = head_start
        self._stock = stock
        self._shares = Shares(cores)
        self._field: list[SolverProcess] = []  # The favourite is first.
        self._failure = "no solver can take this query"
        self._running: list[SolverProcess] = []
        self._is_contested = False  # Whether the shortest head start is over.
        self._building_seconds = 0.0  # that the favourite needs for its terms, on top of a head start
        self.start = monotonic()

    def wait(self, deadline: float | None) -> SolverProcess | None:
        """The solver that answered, or None at the deadline. Raises UndecidedError if all fail."""
        while True:
            self._schedule(has_caller=False)
            winner = self._poll(deadline)
            if winner is not None or self._is_past(deadline):
                return winner

    def wait_for_turn(self, earliest: float) -> SolverProcess | None:
        """As `wait`, for a caller that has work of its own. None means that a core is now the caller's."""
        winner = self._poll(0.0) if self._running else None
        while winner is None:
            is_callers_turn = self._schedule(has_caller=self._is_past(earliest))
            if is_callers_turn and self._is_past(earliest):
                break
            winner = self._poll(None if self._is_past(earliest) else earliest)
        return winner

    def favourite(self) -> SolverProcess:
        """The first of those that have not dropped out."""
        return self._field[0]

    def descriptors(self) -> list[int]:
        """Those on which the running solvers will answer."""
        return [solver.child.source for solver in self._running if solver.child is not None]

    def stop(self) -> None:
        for solver in self._field:
            if solver.busy:
                solver.stop()

    def _is_past(self, deadline: float | None) -> bool:
        # A solver cannot work while we are away until it has all of its question.
        is_asking = any(solver.is_being_asked() for solver in self._running)
        return deadline is not None and monotonic() >= deadline and not is_asking

    def _schedule(self, has_caller: bool) -> bool:
        """Starts, pauses and resumes solvers. Returns whether the caller may work beside those that run."""
        field = self._field
        while not field:
            favourite = next(self._entrants, None)
            if favourite is None:
                raise UndecidedError(self._failure)
            field.append(favourite)
            self._building_seconds += self._ask(favourite) * THRESHOLDS.seconds_per_term
        seconds = monotonic() - self.start
        allowance = _memory_allowance(seconds)
        if field[0].megabytes > allowance:
            self._head_start = self._building_seconds = 0.0
        lead = seconds - self._building_seconds
        if lead >= min(THRESHOLDS.head_start_seconds, self._head_start):
            field.extend(self._entrants)
            self._is_contested = True
        running, is_callers_turn = field[:1], has_caller
        if field[0].on_integers and seconds >= THRESHOLDS.integers_alone_seconds:
            field.extend(islice(self._entrants, max(2 - len(field), 0)))
            running = field[:2]
        if self._is_contested:
            fit = self._fit(seconds, allowance) or field[:1]
            foremost = min(fit, key=lambda solver: (not self._is_stock(solver), solver.on_integers))
            others = [solver for solver in fit if solver is not foremost]
            if lead < self._head_start:
                others = [solver for solver in others if solver in running]
            chosen = self._shares.choose(foremost, [*others, None] if has_caller else [*others])
            running, is_callers_turn = [party for party in chosen if party is not None], None in chosen
        for solver in field:
            solver.set_paused(solver not in running)
        for solver in running:
            if not solver.busy:
                self._ask(solver)
                self.by_clock = True
        self._running = [solver for solver in running if solver.busy]
        return is_callers_turn

    def _is_stock(self, solver: SolverProcess) -> bool:
        return solver.as_read and solver.name == self._stock

    def _fit(self, seconds: float, allowance: int) -> list[SolverProcess]:
        """Those that may have a turn."""
        fit = [solver for solver in self._field if solver.megabytes <= allowance]
        held = sum([solver.megabytes for solver in self._field[1:]])
        if held > THRESHOLDS.challengers_share * allowance and any(solver.busy for solver in fit):
            return [solver for solver in fit if solver.busy]
        if seconds < THRESHOLDS.second_form_seconds:
            doubled = [solver.name for solver in fit if solver.as_read]
            return [solver for solver in fit if solver.as_read or solver.busy or solver.name not in doubled]
        return fit

    def _ask(self, solver: SolverProcess) -> int:
        """The number of terms that it has to build. If the question has no form for it, it is left out."""
        question = self._question
        problem = question.as_read() if solver.as_read else question.problem
        if solver.on_integers:
            problem = question.over_integers()
        if problem is None or (problem.has_whole_arrays and not backend_of(solver.name).whole_arrays):
            self._field.remove(solver)
            return 0
        return solver.ask(problem)

    def _poll(self, deadline: float | None) -> SolverProcess | None:
        """Waits for one tick at most."""
        seconds = TICK
        if deadline is not None and not any(solver.is_being_asked() for solver in self._running):
            seconds = min(max(deadline - monotonic(), 0.0), TICK)
        poll = select.poll()
        for solver in self._running:
            assert solver.child is not None
            solver.child.register(poll)
        is_quiet = not poll.poll(seconds * 1000)
        winner: SolverProcess | None = None
        for solver in self._running:
            try:
                if is_quiet:
                    solver.weigh()
                elif winner is None and solver.has_answered():
                    if solver.on_integers and solver.model is not None:  # That says nothing of the query.
                        self._field.remove(solver)
                        continue
                    self._check_model(solver)
                    winner = solver
            except UndecidedError as error:
                self._field.remove(solver)
                self._failure = str(error)
        self._running = [solver for solver in self._running if solver.busy]
        self.megabytes = max(self.megabytes, sum([solver.megabytes for solver in self._field]))
        return winner

    def _check_model(self, solver: SolverProcess) -> None:
        if solver.model is not None and not self._question.accepts(solver.model, solver.as_read):
            solver.stop()
            raise UndecidedError("the model that was found fails the query, so it is withheld")


def _memory_allowance(seconds: float) -> int:
    installed = (os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")) >> 20
    return min(
        THRESHOLDS.solver_megabytes + int(THRESHOLDS.solver_megabytes_per_second * seconds), installed // 4
    )

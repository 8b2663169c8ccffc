"""One question, put to solvers in turn until one answers.

A solver whose turn is over is paused, not restarted, so whatever one of them alone would answer is answered.
"""

from __future__ import annotations

import os
import select
from collections.abc import Iterator
from time import monotonic
from typing import Final

from backends.registry import backend_of
from memsight.engine.portfolio.question import Question
from memsight.engine.portfolio.solver_process import SolverProcess
from rewriter.errors import UndecidedError
from rewriter.thresholds import THRESHOLDS

TICK: Final = 0.05  # seconds between looks at the clock and at memory


class Race:
    """The first of `entrants` is the favourite. It runs alone for `head_start` seconds; then the others take
    turns on a spare core or, if there is none, in half of the time. One that fails is left out."""

    def __init__(
        self,
        question: Question,
        shape: int,
        entrants: Iterator[SolverProcess],
        head_start: float,
        spare_core: bool,
    ) -> None:
        self.shape = shape  # of the question
        self.by_clock = False  # Whether more than one solver has had time to answer.
        self.megabytes = 0  # the most that they have held together
        self._question = question
        self._entrants = entrants
        self._spare_core = spare_core
        self._field: list[SolverProcess] = []  # The favourite is first.
        self._failure = "no solver can take this query"
        self._running: list[SolverProcess] = []
        self.start = monotonic()
        self._turn_ends = self.start + head_start
        self._turn = 0

    def wait(self, deadline: float | None) -> SolverProcess | None:
        """The solver that answered, or None at the deadline. Raises UndecidedError if all fail."""
        while True:
            self._running = self._schedule()
            # A solver cannot work while we are away until it has all of its question.
            if deadline is None or any(solver.is_being_asked() for solver in self._running):
                winner = self._poll(TICK)
            else:
                winner = self._poll(min(max(deadline - monotonic(), 0.0), TICK))
                if monotonic() >= deadline:
                    return winner
            if winner is not None:
                return winner

    def descriptors(self) -> list[int]:
        """Those on which the running solvers will answer."""
        return [solver.child.source for solver in self._running if solver.child is not None]

    def stop(self) -> None:
        for solver in self._field:
            if solver.busy:
                solver.stop()

    def _schedule(self) -> list[SolverProcess]:
        """Starts, pauses and resumes solvers, and returns those that run now."""
        field = self._field
        while not field:
            favourite = next(self._entrants, None)
            if favourite is None:
                raise UndecidedError(self._failure)
            field.append(favourite)
            self._turn_ends += self._ask(favourite) * THRESHOLDS.seconds_per_term
        now = monotonic()
        allowance = _memory_allowance(now - self.start)
        if now >= self._turn_ends or (not self._turn and field[0].megabytes > allowance):
            field.extend(self._entrants)
            self._turn += 1
            rounds = self._turn // (2 * len(field))
            self._turn_ends = now + min(
                THRESHOLDS.first_turn_seconds * (1 << min(rounds, 8)), THRESHOLDS.longest_turn_seconds
            )
        running = self._choose(self._fit(now - self.start, allowance) or field[:1])
        for solver in field:
            solver.set_paused(solver not in running)
        for solver in running:
            if not solver.busy:
                self._ask(solver)
                self.by_clock = True
        return [solver for solver in running if solver.busy]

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
        problem = self._question.as_read() if solver.as_read else self._question.problem
        if problem is None or (problem.has_whole_arrays and not backend_of(solver.name).whole_arrays):
            self._field.remove(solver)
            return 0
        return solver.ask(problem)

    def _choose(self, fit: list[SolverProcess]) -> list[SolverProcess]:
        favourite, others = fit[0], fit[1:]
        if not self._turn or not others:
            return [favourite]
        if self._spare_core:
            return [favourite, others[(self._turn - 1) % len(others)]]
        return [others[(self._turn // 2) % len(others)] if self._turn % 2 else favourite]

    def _poll(self, seconds: float) -> SolverProcess | None:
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
                    self._check_model(solver)
                    winner = solver
            except UndecidedError as error:
                self._field.remove(solver)
                self._failure = str(error)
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

"""Which solver goes first: by a query's shape, and by what has won on that shape in this run."""

from __future__ import annotations

import os
from collections.abc import Iterator
from time import monotonic

from backends import registry
from backends.shapes import COMPARED_SUMS
from memsight.engine.portfolio.question import Question
from memsight.engine.portfolio.race import Race
from memsight.engine.portfolio.solver_process import SolverProcess
from rewriter.errors import UndecidedError
from rewriter.terms.evaluate import Model
from rewriter.thresholds import THRESHOLDS

_ON_INTEGERS = ""  # in place of a solver's name


class Verdict:
    def __init__(self, winner: SolverProcess, seconds: float, by_clock: bool) -> None:
        self.model: Model | None = winner.model  # None if there is none
        self.solver = winner.name
        self.as_read = winner.as_read  # Whether it speaks of the whole query.
        self.seconds = seconds
        self.by_clock = by_clock  # Whether another solver might answer in another run.


class _Experience:
    """What has been learnt from the races on one shape."""

    def __init__(self) -> None:
        self.winner: SolverProcess | None = None
        self.tenure = 0.0
        self.head_start = THRESHOLDS.head_start_seconds
        self.since_integers_won = 0  # races

    def expects_integers(self) -> bool:
        """Whether the relaxation to integers goes first. After many losses, it only does at times."""
        races, most = self.since_integers_won, THRESHOLDS.integer_tries
        return races < most or races % (2 * most) == 0


class Portfolio:
    """`solvers` are names or command lines, of which the first must be installed. It is the favourite unless
    a shape speaks against it. The others are looked for only when they are needed.

    In one that `is_open`, the user has named no solver, and anything may join a race: our own searches, and
    KLEE's solvers on the query as it was read, since rewriting can hide what they would have seen at once.
    """

    def __init__(self, solvers: list[str], jobs: int = 1, is_open: bool = False) -> None:
        self.is_open = is_open
        self.is_for_klee = False  # Whether the queries are KLEE's, which without us would go to STP.
        self.peak_megabytes = 0
        self.races = 0  # since the solvers were last stopped
        self._solvers = solvers
        self._cores = 2 if len(os.sched_getaffinity(0)) >= 2 * jobs else 1
        self._processes: dict[str, list[SolverProcess]] = {}  # for each solver, one for each strategy
        self._experience: dict[int, _Experience] = {}  # by shape

    def start(self) -> None:
        """Loads the first solver ahead of need."""
        self._strategies(self._solvers[0])[0].start()

    def decide(self, question: Question, shape: int, limit: float | None = None) -> Verdict:
        """Raises UndecidedError if every solver fails, or after `limit` seconds."""
        race = self.start_race(question, shape)
        try:
            winner = race.wait(None if limit is None else race.start + limit)
        finally:
            self.end_race(race)
        if winner is None:
            raise UndecidedError(f"no answer in {limit:g} s")
        return self.conclude(race, winner)

    def start_race(self, question: Question, shape: int) -> Race:
        """`end_race` must follow, whatever comes of it."""
        self.races += 1
        past = self._experience.setdefault(shape, _Experience())
        stock = registry.KLEES_SOLVER if self.is_for_klee else None
        return Race(question, shape, self._entrants(shape), past.head_start, self._cores, stock)

    def end_race(self, race: Race) -> None:
        race.stop()
        self.peak_megabytes = max(self.peak_megabytes, race.megabytes)

    def conclude(self, race: Race, winner: SolverProcess) -> Verdict:
        """Learns from a race that has been won."""
        shape, seconds = race.shape, monotonic() - race.start
        past = self._experience[shape]
        verdict = Verdict(winner, seconds, race.by_clock or past.winner is not None)
        past.since_integers_won = 0 if winner.on_integers else past.since_integers_won + 1
        if winner.on_integers:
            past.winner = None
            return verdict
        if race.by_clock and winner is not race.favourite():
            past.winner = winner
            past.tenure = THRESHOLDS.tenure * seconds
            past.head_start = THRESHOLDS.head_start_seconds
            return verdict
        if race.by_clock:  # The others were started for nothing.
            past.head_start = min(2 * past.head_start, THRESHOLDS.longest_head_start_seconds)
        past.tenure -= seconds
        if past.tenure < 0:
            past.winner = None
        return verdict

    def _entrants(self, shape: int) -> Iterator[SolverProcess]:
        past = self._experience[shape]
        solvers = self._solvers_for(shape, past.winner)
        if past.winner is not None or not past.expects_integers():
            yield next(solvers)
        if shape & COMPARED_SUMS:
            yield from self._on_integers()
        yield from solvers

    def _solvers_for(self, shape: int, winner: SolverProcess | None) -> Iterator[SolverProcess]:
        if winner is not None:
            yield winner
        ranked = self._solvers
        if shape:
            ranked = sorted(ranked, key=lambda solver: registry.backend_of(solver).handicap(shape))
        is_first = True
        for solver in ranked:
            processes = self._strategies(solver)
            # The quicker strategies before its makers' own are for a favourite.
            skipped = 0 if is_first else registry.backend_of(solver).strategies - 1
            for process in processes[skipped:]:
                is_first = False
                if process is not winner:
                    yield process

    def _strategies(self, solver: str) -> list[SolverProcess]:
        processes = self._processes.get(solver)
        if processes is None:
            processes = self._processes[solver] = []
            location, backend = registry.locate(solver), registry.backend_of(solver)
            if location is not None:
                for strategy in range(backend.strategies):
                    processes.append(SolverProcess(solver, location, strategy))
                if self.is_open and backend.likes_as_read:
                    processes.append(SolverProcess(solver, location, backend.strategies - 1, as_read=True))
        return processes

    def _on_integers(self) -> list[SolverProcess]:
        if _ON_INTEGERS not in self._processes:
            able = [
                name for name in self._solvers if self.is_open and registry.backend_of(name).on_integers()
            ]
            self._processes[_ON_INTEGERS] = [
                SolverProcess(name, location, 0, on_integers=True)
                for name in able
                if (location := registry.locate(name))
            ]
        return self._processes[_ON_INTEGERS]

    def stop(self) -> None:
        """Ends the solvers' processes, and so drops their terms. What has been learnt stays."""
        self.races = 0
        for processes in self._processes.values():
            for process in processes:
                process.stop()

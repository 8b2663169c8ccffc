"""Divides one or two cores among the parties to a race: whoever has had the fewest turns runs next.

The *foremost* solver has half of the time: a core of its own if there are two. That is the stock solver, so
that no query takes much longer than stock KLEE needs, or else the favourite. The other solvers, and the
caller's searches, share the rest equally.
"""

from __future__ import annotations

from collections import defaultdict
from time import monotonic

from memsight.engine.portfolio.solver_process import SolverProcess
from rewriter.thresholds import THRESHOLDS

Party = SolverProcess | None  # None is the caller.


class Shares:
    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._seconds: defaultdict[Party, float] = defaultdict(float)
        self._running: list[Party] = []
        self._since = monotonic()

    def choose(self, foremost: SolverProcess, others: list[Party]) -> list[Party]:
        """Those that run until the next call. Among equals, the first of `others` does."""
        seconds, now = self._seconds, monotonic()
        for party in self._running:
            seconds[party] += now - self._since
        queue = sorted(others, key=lambda party: seconds[party] // THRESHOLDS.turn_seconds)
        is_behind = 2 * seconds[foremost] <= sum(seconds.values())
        queue.insert(0 if self._cores > 1 or is_behind else len(queue), foremost)
        self._running, self._since = queue[: self._cores], now
        return self._running

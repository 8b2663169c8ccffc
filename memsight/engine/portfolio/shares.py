"""Divides one or two cores among the parties to a race: whoever is furthest behind its share runs next.

The favourite, the challengers together, and the caller's searches have a share each. The stock solver has as
much as all of those: a core of its own if there are two. So no query takes much longer than stock KLEE needs.
"""

from __future__ import annotations

from collections import defaultdict
from time import monotonic
from typing import Final

from memsight.engine.portfolio.solver_process import SolverProcess
from rewriter.thresholds import THRESHOLDS

_FAVOURITE: Final = "favourite"
_CHALLENGERS: Final = "challengers"
_CALLER: Final = "caller"


class Shares:
    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._seconds: defaultdict[SolverProcess | str, float] = defaultdict(float)  # by solver, and by party
        self._billed: list[SolverProcess | str] = []  # those that run now
        self._since = monotonic()

    def choose(
        self,
        stock: SolverProcess | None,
        favourite: SolverProcess | None,
        challengers: list[SolverProcess],
        has_caller: bool,
    ) -> tuple[list[SolverProcess], bool]:
        """The solvers that run until the next call, and whether the caller does."""
        seconds, now = self._seconds, monotonic()
        for runner in self._billed:
            seconds[runner] += now - self._since
        parties: dict[str, SolverProcess | None] = {}
        if challengers:
            parties[_CHALLENGERS] = min(challengers, key=lambda one: seconds[one] // THRESHOLDS.turn_seconds)
        if favourite is not None:
            parties[_FAVOURITE] = favourite
        if has_caller:
            parties[_CALLER] = None
        running: list[SolverProcess] = []
        theirs = seconds[_CHALLENGERS] + seconds[_FAVOURITE] + seconds[_CALLER]
        if stock is not None and (self._cores > 1 or not parties or seconds[stock] <= theirs):
            running.append(stock)
        chosen = sorted(parties, key=seconds.__getitem__)[: self._cores - len(running)]
        running += [solver for party in chosen if (solver := parties[party]) is not None]
        self._billed, self._since = [*running, *chosen], now
        return running, _CALLER in chosen

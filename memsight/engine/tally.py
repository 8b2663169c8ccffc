"""What the current query has cost, and what settled its parts."""

from __future__ import annotations

from time import perf_counter
from typing import Final

from rewriter.terms.term import Term

REWRITING: Final = "rewriting"


class Tally:
    def __init__(self) -> None:
        self.stages: dict[str, int] = {}  # how many parts each method has settled
        self.method_seconds: dict[str, float] = {}
        self.rewriting_seconds = 0.0
        self.solver_seconds: dict[str, float] = {}
        self.sent: list[Term] = []  # to a solver
        self.by_clock = False
        self._lap_start = perf_counter()

    def clear(self) -> None:
        self.stages, self.method_seconds, self.rewriting_seconds = {}, {}, 0.0
        self.solver_seconds, self.sent, self.by_clock = {}, [], False
        self.lap()

    def count(self, method: str) -> None:
        self.stages[method] = self.stages.get(method, 0) + 1

    def lap(self) -> float:
        """The seconds since the last lap. Each is billed to something, so the bills add up to the whole."""
        start, self._lap_start = self._lap_start, perf_counter()
        return self._lap_start - start

    def bill(self, method: str) -> None:
        if method == REWRITING:
            self.rewriting_seconds += self.lap()
        else:
            self.method_seconds[method] = self.method_seconds.get(method, 0.0) + self.lap()

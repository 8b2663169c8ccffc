"""What happened to the query in hand."""

from __future__ import annotations

from time import perf_counter

from rewriter.terms.term import Term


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
        self.method_seconds[method] = self.method_seconds.get(method, 0.0) + self.lap()

    def bill_rewriting(self) -> None:
        self.rewriting_seconds += self.lap()

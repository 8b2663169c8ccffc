"""The last stage: encode, ask the solver, and map its model back."""

from __future__ import annotations

from time import perf_counter

from backends import registry
from backends.base import Backend
from memsight.engine.stages.base import Stage, Tally
from rewriter.pipeline import Rewriter
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


class SolverStage(Stage):
    def __init__(self, name: str, location: str, rewriter: Rewriter, tally: Tally) -> None:
        self._name = name
        self._location = location
        self._rewriter = rewriter
        self._tally = tally
        self._backend: Backend | None = None
        self._calls = 0

    def backend(self) -> Backend:
        """Loaded on first use, since the shortcuts alone answer many a small file."""
        if self._backend is None:
            self._backend = registry.create(self._name, self._location)
        return self._backend

    def solve(self, conjuncts: list[Term]) -> Model | None:
        start = perf_counter()
        rewritten = self._rewriter.encode(conjuncts)
        self._tally.encoding_seconds += perf_counter() - start
        self._tally.sent.extend(rewritten.conjuncts)
        self._tally.count("solver")
        self._calls += 1
        backend = self.backend()
        return (
            rewritten.model(backend.value)
            if backend.check(rewritten.conjuncts, rewritten.has_arrays)
            else None
        )

    def size(self) -> int:
        return 10 * self._calls  # Solvers keep a little of every query.

    def close(self) -> None:
        if self._backend is not None:
            self._backend.close()
            self._backend = None

"""The interface of a stage, and what the stages of a session share."""

from __future__ import annotations

from collections.abc import Callable

from memsight.engine.portfolio.shape_finder import ShapeFinder
from memsight.engine.search.native import Native
from rewriter.pipeline import Rewriter
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


class Stage:
    def solve(self, conjuncts: list[Term]) -> Model | None:
        """A model of the simplified conjuncts, or None if there is none. Nobody may change the model."""
        raise NotImplementedError

    def size(self) -> int:
        """What it remembers, in about as many terms as would take the same memory."""
        return 0


class WholeAnswer(Exception):
    """Leaves the stages with an answer to the whole query, which says nothing of the part in hand."""

    def __init__(self, model: Model | None) -> None:
        self.model = model


class FunctionStage(Stage):
    """For code that is not compiled, such as a test, as it cannot subclass a compiled class."""

    def __init__(self, function: Callable[[list[Term]], Model | None]) -> None:
        self._function = function

    def solve(self, conjuncts: list[Term]) -> Model | None:
        return self._function(conjuncts)


class Tally:
    """What happened to the query in hand."""

    def __init__(self) -> None:
        self.stages: dict[str, int] = {}
        self.rewriting_seconds = 0.0
        self.sent: list[Term] = []  # to the solver
        self.solver_seconds: dict[str, float] = {}
        self.by_clock = False

    def count(self, stage: str) -> None:
        self.stages[stage] = self.stages.get(stage, 0) + 1

    def clear(self) -> None:
        self.stages, self.rewriting_seconds, self.sent = {}, 0.0, []
        self.solver_seconds, self.by_clock = {}, False


class Context:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self.tally = Tally()
        self.shapes = ShapeFinder()
        self.assertions: list[Term] = []  # of the query in hand, as they were read
        self._native: Native | None = None

    def native(self) -> Native:
        """The C kernel, which is loaded when a query first gets that far."""
        if self._native is None:
            self._native = Native()
        return self._native

    def size(self) -> int:
        return 0 if self._native is None else self._native.size()

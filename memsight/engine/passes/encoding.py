"""Turns each read into what a solver gets: an if-then-else term, a variable, or a `select`."""

from __future__ import annotations

from memsight.engine.stage import Pass
from memsight.engine.task import Rewrite, Task
from rewriter.encode.implicit_writes import Rewritten
from rewriter.terms.evaluate import Model


class Encoding(Pass):
    def apply(self, task: Task) -> Rewrite | None:
        return Encoded(task, self.tools.rewriter.encode(task.conjuncts))


class Encoded(Rewrite):
    """Its conjuncts are not simplified, so only solvers can take it."""

    def __init__(self, source: Task, rewritten: Rewritten) -> None:
        super().__init__(source, rewritten.conjuncts)
        self.problem = rewritten.problem()
        self._rewritten = rewritten

    def restore(self, model: Model) -> Model:
        return self._rewritten.model(model)

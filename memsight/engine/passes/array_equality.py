"""Reduces comparisons of whole arrays to comparisons of their cells, which every method can take."""

from __future__ import annotations

from memsight.engine.stage import Pass
from memsight.engine.task import Rewrite, Task
from rewriter.encode.extensionality import Extensionality
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


class ArrayEquality(Pass):
    starts_over = True

    def accepts(self, task: Task) -> bool:
        return self.tools.rewriter.terms.compares_arrays

    def apply(self, task: Task) -> Rewrite | None:
        rewriter = self.tools.rewriter
        reduced = Extensionality(rewriter.terms, task.conjuncts)
        return _OfCells(task, rewriter.simplify(reduced.assertions), reduced) if reduced.has_changed else None


class _OfCells(Rewrite):
    def __init__(self, source: Task, conjuncts: list[Term], reduced: Extensionality) -> None:
        super().__init__(source, conjuncts)
        self._reduced = reduced

    def restore(self, model: Model) -> Model:
        return self._reduced.complete(dict(model))

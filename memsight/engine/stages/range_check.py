"""The shortcut `ranges`: a conjunct that the bounds of the others make false needs no solver."""

from __future__ import annotations

from memsight.engine.stages.base import Context, Stage
from rewriter.analysis.bounds import Bounds
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


class RangeCheck(Stage):
    def __init__(self, below: Stage, context: Context) -> None:
        self._below = below
        self._rewriter = context.rewriter
        self._tally = context.tally

    def solve(self, conjuncts: list[Term]) -> Model | None:
        bounds = Bounds(self._rewriter.simplifier, self._rewriter.functions, conjuncts)
        bounds.range(conjuncts[-1])  # KLEE knows that the older ones have a model.
        if bounds.contradictory:
            self._tally.count("ranges")
            return None
        return self._below.solve(conjuncts)

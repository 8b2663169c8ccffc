"""The stage that narrows costly reads to the query's bounds. It is no shortcut, and has no switch."""

from __future__ import annotations

from time import perf_counter

from memsight.engine.stages.base import Context, Stage
from rewriter.terms import ops
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


class Narrowing(Stage):
    def __init__(self, below: Stage, context: Context) -> None:
        self._below = below
        self._rewriter = context.rewriter
        self._tally = context.tally

    def solve(self, conjuncts: list[Term]) -> Model | None:
        start = perf_counter()
        narrowed = self._rewriter.narrow(conjuncts)
        self._tally.rewriting_seconds += perf_counter() - start
        if narrowed and narrowed[0].op != ops.CONST:
            return self._below.solve(narrowed)
        self._tally.count("rewriting")
        return None if narrowed else {}

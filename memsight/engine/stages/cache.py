"""The shortcut `cache`: a part that has been solved is not solved again, nor one that holds a part
with no model."""

from __future__ import annotations

from typing import Final

from memsight.engine.stages.base import Context, Stage
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term

SUBSETS_TRIED: Final = 64


class Cache(Stage):
    def __init__(self, below: Stage, context: Context) -> None:
        self._below = below
        self._tally = context.tally
        self._answers: dict[frozenset[Term], Model | None] = {}
        self._unsatisfiable: dict[Term, list[frozenset[Term]]] = {}  # by their newest conjunct
        self._size = 0

    def solve(self, conjuncts: list[Term]) -> Model | None:
        key = frozenset(conjuncts)
        if key in self._answers:
            self._tally.count("cache")
            return self._answers[key]
        for subset in self._unsatisfiable.get(conjuncts[-1], [])[-SUBSETS_TRIED:]:
            if subset <= key:
                self._tally.count("cache")
                return None
        model = self._answers[key] = self._below.solve(conjuncts)
        if model is None:
            self._unsatisfiable.setdefault(conjuncts[-1], []).append(key)
        self._size += 2 + (len(key) + len(model or ())) // 4
        return model

    def size(self) -> int:
        return self._size

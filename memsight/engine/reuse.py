"""A model that was found for other conjuncts, cut to what these read: the rest may belong to another part."""

from __future__ import annotations

from rewriter.terms.evaluate import Evaluator, Model
from rewriter.terms.term import Term


def reuse(earlier: Model, conjuncts: list[Term]) -> Model | None:
    """None if it fails them."""
    evaluator = _Reuse(earlier)
    return evaluator.model if evaluator.satisfies(conjuncts[::-1]) else None


def restrict(earlier: Model, conjuncts: list[Term]) -> Model:
    evaluator = _Reuse(earlier)
    for conjunct in conjuncts:
        evaluator.value(conjunct)
    return evaluator.model


class _Reuse(Evaluator):
    def __init__(self, earlier: Model) -> None:
        super().__init__({})
        self._earlier = earlier

    def input(self, term: Term, index: int) -> int:
        value = self.model[term, index] = self._earlier.get((term, index), 0)
        return value

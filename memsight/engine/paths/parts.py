"""A part: conjuncts that are linked to each other, and to no others of their path."""

from __future__ import annotations

from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


class Part:
    """Its newest conjunct and its `parents`, the parts that this conjunct links. Paths share parts."""

    __slots__ = ("conjunct", "has_array", "id", "inputs", "model", "parents", "size", "witness")

    def __init__(
        self, number: int, conjunct: Term, parents: list[Part], inputs: int, has_array: bool
    ) -> None:
        self.id = number
        self.conjunct = conjunct
        self.parents = parents
        self.size = 1  # conjuncts
        self.inputs = inputs  # how many it reads
        self.has_array = has_array  # whether it reads an array at a symbolic index
        self.model: Model | None = None  # of just its inputs
        self.witness: Model | None = None  # a model of it, or of a part that it has grown into
        for parent in parents:
            self.size += parent.size
            self.inputs += parent.inputs
            self.has_array = self.has_array or parent.has_array

    def keep(self, model: Model, is_own: bool) -> None:
        """Stores a model, also as its ancestors' witness. Unless `is_own`, it has other parts' inputs too."""
        self.model = model if is_own else None
        waiting = [self]
        while waiting:
            part = waiting.pop()
            part.witness = model
            for parent in part.parents:
                if parent.witness is None:
                    waiting.append(parent)

    def nearest_models(self) -> list[Model]:
        """The witnesses of its largest solved sub-parts. They satisfy all but its newest conjuncts."""
        models: list[Model] = []
        waiting = [self]
        while waiting:
            part = waiting.pop()
            if part.witness is None:
                waiting += part.parents
            else:
                models.append(part.witness)
        return models

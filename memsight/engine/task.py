"""What the scheduler is given, and what it returns."""

from __future__ import annotations

from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


class Task:
    """Some conjuncts of a query, to be decided."""

    def __init__(self, conjuncts: list[Term], starts: list[Model], query: list[Term]) -> None:
        self.conjuncts = conjuncts  # simplified, the oldest first
        self.starts = starts  # models that nearly fit; a later one overrules an earlier
        self.query = query  # all its assertions, as they were read
        self.may_state_tables = False  # whether conjuncts on single cells may spell out a table
        self.gates = 0  # its size, once the kernel has loaded it
        self.rivals: list[int] = []  # the descriptors on which solvers that work on it too will answer


class Rewrite(Task):
    """What a pass has made of `source`. It has a model if and only if that has."""

    def __init__(self, source: Task, conjuncts: list[Term]) -> None:
        super().__init__(conjuncts, source.starts, source.query)
        self.source = source

    def restore(self, model: Model) -> Model:
        """The way back: from a model of these conjuncts to one of the source's."""
        return model


class Finding:
    """A model, which nobody may change, or else a conflict: conjuncts that have none, if they are known."""

    __slots__ = ("conflict", "is_of_query", "model")

    def __init__(
        self, model: Model | None, conflict: list[Term] | None = None, is_of_query: bool = False
    ) -> None:
        self.model = model
        self.conflict = conflict
        self.is_of_query = is_of_query  # It speaks of the whole query, and not of the task.

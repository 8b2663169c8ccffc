"""What a method is given, and what it returns."""

from __future__ import annotations

from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


class Task:
    def __init__(self, conjuncts: list[Term], starts: list[Model]) -> None:
        self.conjuncts = conjuncts  # simplified, the oldest first
        self.starts = starts  # models that nearly fit; a later one overrules an earlier
        self.rivals: list[int] = []  # the descriptors on which solvers that work on it too will answer
        self.may_have_free_terms = True  # They are sought once, as a chain could lose a link each time.
        self.may_state_tables = False  # whether conjuncts on single cells may spell out a table


class Finding:
    """A model, which nobody may change, or else a conflict: conjuncts that have none, if they are known."""

    __slots__ = ("conflict", "model")

    def __init__(self, model: Model | None, conflict: list[Term] | None = None) -> None:
        self.model = model
        self.conflict = conflict


class Method:
    def __init__(self, name: str) -> None:
        self.name = name
        self.is_stuck = True  # Whether a larger budget than in its last attempt would not help.

    def attempt(self, task: Task, budget: int) -> Finding | None:
        """None if it is undecided after about `budget` work."""
        raise NotImplementedError

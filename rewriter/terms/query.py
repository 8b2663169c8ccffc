"""A query, in whichever language it was written."""

from __future__ import annotations

from rewriter.terms.evaluate import Model
from rewriter.terms.table import Maker
from rewriter.terms.term import Term


class Request:
    """A part of the model to report: an array's cells at `indices` (None for all), or a term's value.

    An array of arrays has `rows` in place of a term: each with its index, and the default row with None.
    """

    __slots__ = ("boolean", "indices", "name", "rows", "term")

    def __init__(
        self,
        name: str,
        term: Term,
        indices: list[Term] | None = None,
        boolean: bool = False,
        rows: list[tuple[Term | None, Request]] | None = None,
    ) -> None:
        self.name = name
        self.term = term
        self.indices = indices
        self.boolean = boolean
        self.rows = rows


class Query:
    """Asks whether `constraints` ∧ ¬`goal` is satisfiable. A missing goal is `false`."""

    __slots__ = ("constraints", "goal", "requests", "starts", "values")

    def __init__(
        self,
        constraints: list[Term],
        goal: Term | None = None,
        values: list[Term] | None = None,
        requests: list[Request] | None = None,
    ) -> None:
        self.constraints = constraints
        self.goal = goal
        self.values = values or []
        self.requests = requests or []
        self.starts: list[Model] = []  # models that its sender says nearly fit

    def assertions(self, maker: Maker) -> list[Term]:
        return self.constraints if self.goal is None else [*self.constraints, maker.invert(self.goal)]


class Step:
    """A query as a change to the last one: its first `kept` assertions, followed by `added`."""

    __slots__ = ("added", "kept", "requests", "starts", "values")

    def __init__(self, kept: int, added: list[Term], requests: list[Request], values: list[Term]) -> None:
        self.kept = kept
        self.added = added
        self.requests = requests
        self.values = values
        self.starts: list[Model] = []  # as in a Query

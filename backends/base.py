"""The interface of every solver."""

from __future__ import annotations

from rewriter.encode.target import Target
from rewriter.encode.translate import Translator
from rewriter.terms import ops
from rewriter.terms.term import Term

FAST_EXTRA = "install the `fast` extra: pip install '.[fast]' in the project's folder"


class Backend(Target):
    """Keeps the solver's terms until its process ends. It may abort or hang, so that process is its own."""

    how_to_get = ""
    tables_as_stores = False  # Or else as equalities. Each solver gets them as KLEE gives them.
    whole_arrays = False  # Whether it takes FILL, and EQ and ITE of arrays.
    strategies = 1  # How many of its configurations are worth racing. The last is the solver's default.
    likes_as_read = False  # Whether its own simplifier often does better on a query that we have not touched.
    bad_at = 0  # A union of `backends.shapes`.

    @classmethod
    def handicap(cls, shape: int) -> int:
        """The solver with the lowest goes first."""
        return (shape & cls.bad_at).bit_count()

    @staticmethod
    def on_integers() -> type[Backend] | None:
        """Its twin that reads the terms of `rewriter.encode.integers` as linear arithmetic, if it has one."""
        return None

    def __init__(self, location: str) -> None:
        self.strategy = 0
        self.as_read = False  # Whether it stands in for KLEE's own use of the solver, and should mimic that.
        self.translator = Translator(self)

    @staticmethod
    def locate(solver: str) -> str | None:
        """Its library, module or command line, or None if it is not installed. It loads nothing."""
        raise NotImplementedError

    def check(self, conjuncts: list[Term], has_arrays: bool) -> bool:
        """Whether the encoded conjuncts are satisfiable. Raises UndecidedError if the solver gives up."""
        raise NotImplementedError

    def value(self, term: Term) -> int:
        """After a satisfiable check: the value of a variable, or of a base array's cell."""
        known = term if term.op == ops.VAR else term.args[0]
        return self.read(term) if known in self.translator.done else 0

    def read(self, term: Term) -> int:
        """`value`, of an input that the solver has been told of, though perhaps not in this query."""
        raise NotImplementedError

    def version(self) -> str:
        raise NotImplementedError

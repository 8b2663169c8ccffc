"""A term: a bit-vector, a Boolean or an array."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from rewriter.terms import ops
from rewriter.terms.range import Range

Cells = bytes | tuple[int, ...]

_UNKNOWN: Final = Range(0, 0, 0, 0)


class Term:
    """A bit-vector of `width` bits or, if `index_width` is not 0, an array of them.

    `payload` is the number that some operators have beside their arguments. Only code that copies a term
    reads it as such; the rest uses `value`, `offset`, `table_number`, `size`, `is_bool` or `index_width`.
    """

    __slots__ = (
        "args", "cells", "constants", "depth", "has_costly_read", "has_product", "id", "index_width", "leaf",
        "name", "op", "payload", "range", "simple", "support", "value", "width",
    )  # fmt: skip

    def __init__(self, number: int, op: int, width: int, args: tuple[Term, ...], payload: int) -> None:
        self.id = number
        self.op = op
        self.width = width
        self.args = args
        self.payload = payload
        self.value = payload if op == ops.CONST else 0  # A field, as it is read far more often than the rest.
        self.name = ""  # of a VAR or ARRAY
        self.cells: Cells = b""  # of a LOOKUP, TABLE or OVERLAY
        self.index_width = 0
        self.depth = 0
        self.constants: ConstantStores | None = None  # of a STORE; evaluation fills it in
        # The simplifier fills in the rest: `simple` on each term that it sees, the others on its results.
        self.simple: Term | None = None  # the simplified form
        self.range = _UNKNOWN
        self.support = 0  # One hashed bit per input that it reads: no common bit means no common input.
        self.leaf: Term | None = None  # The one input byte that it is a function of, if there is one.
        self.has_costly_read = False  # Whether it holds a read that bounds on the index could make cheaper.
        self.has_product = False  # Whether it holds a product of two unknowns.

    @property
    def offset(self) -> int:
        """Of an EXTRACT: the lowest bit that it takes. It is 0 for the other operators of a solver."""
        return self.payload

    @property
    def table_number(self) -> int:
        """Of a term with `cells`: the number under which the term table keeps its cells."""
        return self.payload

    @property
    def size(self) -> int:
        """Of an ARRAY: the number of cells that it was declared with, or -1 if it has none."""
        return self.payload

    @property
    def is_bool(self) -> bool:
        """Of a VAR: whether it was declared as a Bool, and not as a vector of one bit."""
        return self.payload == 1

    def __repr__(self) -> str:
        operator, label = ops.OPERATORS[self.op].name, self.name or self.payload
        return f"<{operator}#{self.id} w{self.width} {label} {[arg.id for arg in self.args]}>"


class ConstantStores:
    """Stores of constants at constant indices, one on top of the other, and the array below them all."""

    def __init__(self, cells: dict[int, int], below: Term) -> None:
        self.cells = cells
        self.below = below


def is_cell(term: Term) -> bool:
    """A base array's cell at a constant index, which is an input as a variable is."""
    return term.op == ops.SELECT and term.args[0].op == ops.ARRAY and term.args[1].op == ops.CONST


def pack(width: int, values: Iterable[int]) -> Cells:
    return bytes(values) if width <= 8 else tuple(values)

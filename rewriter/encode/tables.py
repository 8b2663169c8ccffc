"""Gives arrays with constant cells to a solver or a printer that knows only plain arrays."""

from __future__ import annotations

from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.term import Cells, Term
from rewriter.terms.walks import postorder, substitute_with_memo


def stored(terms: TermTable, array: Term, cells: Cells) -> Term:
    """`array` after a store of each cell, from index 0 up. This is right for an OVERLAY and for a TABLE."""
    for index, value in enumerate(cells):
        array = terms.store(array, terms.const(array.index_width, index), terms.const(array.width, value))
    return array


def tables_in(roots: list[Term]) -> list[Term]:
    return [term for term in postorder(roots) if term.op == ops.TABLE]


class TableEncoder:
    """Replaces each TABLE by stores, or else by its base array and an equality for each cell.

    The equalities are sound for a TABLE, whose base array the query never sees with other values in those
    cells. They would be unsound for an OVERLAY.
    """

    def __init__(self, terms: TermTable, as_stores: bool = False) -> None:
        self._terms = terms
        self._as_stores = as_stores
        self._replaced: dict[Term, Term] = {}
        self._equalities: dict[Term, list[Term]] = {}

    def encode(self, conjuncts: list[Term], tables: list[Term]) -> list[Term]:
        """`tables` has at least those in the conjuncts."""
        if not tables:
            return conjuncts
        equalities = [equality for table in tables for equality in self._replace(table)]
        return substitute_with_memo(self._terms, conjuncts, self._replaced) + equalities

    def _replace(self, table: Term) -> list[Term]:
        """Returns what must be asserted beside the replacement."""
        if table not in self._equalities:
            terms, base = self._terms, table.args[0]
            self._replaced[table] = stored(terms, base, table.cells) if self._as_stores else base
            self._equalities[table] = [
                terms.binary(ops.EQ, terms.cell(base, index), terms.const(base.width, value))
                for index, value in enumerate(b"" if self._as_stores else table.cells)
            ]
        return self._equalities[table]

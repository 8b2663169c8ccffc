"""The two ways to give a solver a TABLE that stays an array."""

from __future__ import annotations

from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term


def as_stores(terms: TermTable, table: Term) -> Term:
    array = table.args[0]
    for index, value in enumerate(table.cells):
        array = terms.store(array, terms.const(table.index_width, index), terms.const(table.width, value))
    return array


def as_equalities(terms: TermTable, table: Term) -> list[Term]:
    """What must be asserted if the table's base array takes its place."""
    base = table.args[0]
    return [
        terms.binary(ops.EQ, terms.cell(base, index), terms.const(base.width, value))
        for index, value in enumerate(table.cells)
    ]

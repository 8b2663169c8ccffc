"""Recovers constant tables from assertions about single cells."""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from parsers.text.runs import Run
from rewriter.terms import ops
from rewriter.terms.query import Query, Request
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term, is_cell, pack
from rewriter.terms.walks import split_conjunction, substitute
from rewriter.thresholds import THRESHOLDS

# One line of a block. {0} is the array's name, and {1} is "?:" where the numbers need not be captured.
_CELL: Final = (
    r"\(assert \(=  \(select {0} \(_ bv({1}[0-9]{{1,9}}) 32\) \) "
    r"(?:\(_ bv({1}[0-9]{{1,3}}) 8\)|#x({1}[0-9a-fA-F]{{2}})|#b({1}[01]{{8}})) \) \)\n"
)
FIRST_CELL: Final = "(assert (=  (select "


class Block(NamedTuple):
    """KLEE's definition of a constant array."""

    array: str
    cells: bytes


def block_end(name: str, text: str, start: int) -> int:
    """Where KLEE's assertions of that array's cells end."""
    return Run(_CELL.format(re.escape(name), "?:")).end(text, start)


def read_block(text: str) -> Block | None:
    """None unless `text` is nothing but KLEE's assertions of cells 0, 1, 2… of one array."""
    name = text[len(FIRST_CELL) : text.find(" (_ bv")]
    if not name or block_end(name, text, 0) != len(text):
        return None
    values: list[int] = []
    for index, decimal, hexadecimal, binary in re.findall(_CELL.format(re.escape(name), ""), text):
        if int(index) != len(values):
            return None
        values.append(int(decimal) if decimal else int(hexadecimal, 16) if hexadecimal else int(binary, 2))
    return Block(name, bytes(values)) if max(values) < 256 else None


def stated_tables(terms: TermTable, assertions: list[Term]) -> dict[Term, dict[int, int]]:
    """The base arrays of which many cells are asserted to be constants, each with those cells."""
    stated: dict[Term, dict[int, int]] = {}
    for conjunct in split_conjunction(terms, assertions):
        if conjunct.op == ops.EQ:
            read, value = conjunct.args if conjunct.args[1].op == ops.CONST else conjunct.args[::-1]
            if is_cell(read) and value.op == ops.CONST:
                stated.setdefault(read.args[0], {})[read.args[1].value] = value.value
    return {array: cells for array, cells in stated.items() if len(cells) >= THRESHOLDS.fewest_stated_cells}


def replacements(terms: TermTable, stated: dict[Term, dict[int, int]]) -> dict[Term, Term]:
    """For each array, itself with those cells written.

    The assertions stay when it is replaced, so two that conflict still make the query unsatisfiable.
    """
    return {array: _written(terms, array, cells) for array, cells in stated.items()}


def recover(terms: TermTable, query: Query) -> Query:
    """`query` with its stated tables replaced."""
    tables = replacements(terms, stated_tables(terms, query.constraints))
    if not tables:
        return query
    requests: list[Request] = []
    for request in query.requests:
        term, *indices = substitute(terms, [request.term, *(request.indices or [])], tables)
        asked = None if request.indices is None else indices
        requests.append(Request(request.name, term, asked, request.boolean))
    return Query(substitute(terms, query.constraints, tables), requests=requests)


def _written(terms: TermTable, array: Term, cells: dict[int, int]) -> Term:
    size = 0
    while size in cells:
        size += 1
    version = terms.table(array, pack(array.width, [cells[index] for index in range(size)]))
    for index, value in cells.items():
        if index >= size:
            place = terms.const(array.index_width, index)
            version = terms.store(version, place, terms.const(array.width, value))
    return version

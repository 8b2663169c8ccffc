"""From a unit of the shim's nodes to a query."""

from __future__ import annotations

from parsers.text.limits import Limits
from parsers.text.reader import Reader
from parsers.text.units import Unit
from parsers.wire.builder import Builder
from parsers.wire.requests import WireUnit
from rewriter.terms.evaluate import DEFAULT, Model
from rewriter.terms.query import Query
from rewriter.terms.table import TermTable


class WireReader(Reader):
    def __init__(self, terms: TermTable, limits: Limits, verbatim: bool = False) -> None:
        self._terms = terms
        self._limits = limits
        self._verbatim = verbatim
        self._builder = Builder(terms, limits, [], verbatim)

    def read(self, unit: Unit) -> Query:
        assert isinstance(unit, WireUnit)
        if unit.context is not self._builder.nodes:
            self._builder = Builder(self._terms, self._limits, unit.context, self._verbatim)
        query = self._builder.query(unit.roots)
        if unit.start is not None:
            query.starts = [_start(query, unit.start)]
        return query


def _start(query: Query, cells: list[tuple[int, int, int]]) -> Model:
    """Of the query's own arrays. Their other cells are 0."""
    arrays = {int(request.name): request.term for request in query.requests}
    model = {(array, DEFAULT): 0 for array in arrays.values()}
    for node, index, value in cells:
        if node in arrays:
            model[arrays[node], index] = value
    return model

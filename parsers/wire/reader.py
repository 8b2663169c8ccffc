"""From a unit of the shim's nodes to a query."""

from __future__ import annotations

from parsers.limits import Limits
from parsers.reader import Reader
from parsers.units import Unit
from parsers.wire.builder import Builder
from parsers.wire.requests import WireUnit
from rewriter.query import Query
from rewriter.terms import Terms


class WireReader(Reader):
    def __init__(self, terms: Terms, limits: Limits) -> None:
        super().__init__()
        self._terms = terms
        self._limits = limits
        self._builder = Builder(terms, limits, [])

    def read(self, unit: Unit) -> Query:
        assert isinstance(unit, WireUnit)
        if unit.context is not self._builder.nodes:
            self._builder = Builder(self._terms, self._limits, unit.context)
        return self._builder.query(unit.roots)

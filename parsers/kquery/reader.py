"""From a unit of KQuery to a query."""

from __future__ import annotations

from typing import Any

from parsers.kquery.builder import WITHDRAWN, Builder
from parsers.kquery.fast import FastReader
from parsers.text import names
from parsers.text.limits import Limits
from parsers.text.reader import Reader
from parsers.text.units import Unit
from rewriter.terms.query import Query
from rewriter.terms.table import TermTable


class KQueryReader(Reader):
    def __init__(self, terms: TermTable, limits: Limits, fast: bool = True) -> None:
        self._builder = Builder(terms, limits)
        self._fast = FastReader(self._builder) if fast else None
        self._context: list[Any] = []
        self._count = 0
        self._odd_names: list[str] = []

    def read(self, unit: Unit) -> Query:
        self._enter(unit.context, unit.count)
        text, line, column = unit.statements[0]
        if self._odd_names:
            text = names.mask_all(text, self._odd_names, names.KQUERY)
        query = self._fast.read(text) if self._fast else None
        if query is None:
            from parsers.kquery.reference import read_query

            query = read_query(self._builder, (text, line, column))
        return query

    def _enter(self, context: list[Any], count: int) -> None:
        declared = self._builder.declared
        if context is not self._context or count < self._count:
            self._context, self._count, self._odd_names = context, 0, []
            while declared:
                self._note(declared.popitem()[0])
        for at in range(self._count, count):
            name, size, _, _ = declaration = context[at]
            plain = names.unmask(name)
            if size == WITHDRAWN:
                del declared[name]
                self._odd_names = [odd for odd in self._odd_names if odd != plain]
            else:
                if name not in declared and plain != name:
                    self._odd_names.append(plain)
                declared[name] = declaration
            self._note(name)
        self._count = count

    def _note(self, name: str) -> None:
        if self._fast is not None:
            self._fast.note_declaration(name, name in self._builder.declared)

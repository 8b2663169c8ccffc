"""The reader that follows the grammar. It reads what the fast one declines, and places every error."""

from __future__ import annotations

import re
from typing import Any

from lark import Token, v_args

from parsers.kquery.builder import READS, Builder, Declaration, Operand, check_label
from parsers.text import grammars
from parsers.text.limits import Limits
from parsers.text.names import shown
from parsers.text.units import Statement, error_at
from rewriter.errors import InputError
from rewriter.terms.query import Query
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term


class _Word:
    """A word, with the expression that it labelled when it was read."""

    def __init__(self, token: Token, labelled: Term | None) -> None:
        self.token = token
        self.labelled = labelled


@v_args(inline=True)
class _Actions(grammars.Actions):
    def begin(self, builder: Builder) -> None:
        self.builder = builder
        self.expression_labels: dict[str, Term] = {}
        self.version_labels: dict[str, Term] = {}

    def _at(self, token: Token, function: Any, *args: Any) -> Any:
        try:
            return function(*args)
        except InputError as error:
            raise self.locate(error, token) from None

    def _number(self, token: Token) -> int:
        value: int = self._at(token, self.builder.number, str(token))
        return value

    def _operand(self, item: Term | _Word) -> Operand:
        if isinstance(item, Term):
            return item
        if item.labelled is None and item.token not in ("true", "false"):
            self._number(item.token)
        return item.labelled or str(item.token)

    def _version(self, item: Term | _Word) -> Term:
        if isinstance(item, Term):
            return item
        name = str(item.token)
        if name in self.version_labels and name in self.builder.declared:
            raise self.error(f"{shown(name)} is both an array and a label; rename the array", item.token)
        array: Term = self.version_labels.get(name) or self._at(item.token, self.builder.array, name)
        return array

    def word(self, token: Token) -> _Word:
        return _Word(token, self.expression_labels.get(str(token)))

    def labelled(self, token: Token, term: Term) -> Term:
        label = re.split(r"[\s#:]", token)[0]
        self._at(token, check_label, label)
        labels = self.version_labels if term.index_width else self.expression_labels
        if label in labels:
            raise self.error(f"the label {shown(label)} is defined twice", token)
        labels[label] = term
        return term

    def constant(self, width: Token, word: Token) -> Any:
        return self._at(word, self.builder.constant, str(width), str(word))

    def application(self, operator: Token, width: Token | None, *items: Term | _Word) -> Any:
        last = self._version if operator.rstrip("0123456789") in READS else self._operand
        operands = [*map(self._operand, items[:-1]), last(items[-1])]
        return self._at(operator, self.builder.apply, str(operator), str(width or ""), operands)

    def write(self, index: Term | _Word, value: Term | _Word) -> tuple[Operand, Operand]:
        return self._operand(index), self._operand(value)

    def writes(self, *items: Any) -> Any:
        return self._at(items[-2], self.builder.update, self._version(items[-1]), list(items[:-2]))

    def expressions(self, *items: Term | _Word) -> list[Operand]:
        return [self._operand(item) for item in items]

    def names(self, *words: _Word) -> list[Any]:
        return [self._at(word.token, self.builder.request, str(word.token)) for word in words]

    def query(self, keyword: Token, constraints: Any, goal: Any, values: Any, arrays: Any) -> Any:
        parts = constraints, self._operand(goal), values or [], arrays or []
        return self._at(keyword, self.builder.query, *parts)

    def symbolic(self) -> bytes:
        return b""

    def cells(self, *items: Term | _Word) -> bytes:
        values = [item.value if isinstance(item, Term) else self._number(item.token) for item in items]
        return bytes([value & 255 for value in values])

    def declaration(self, _: Token, name: Token, size: Token | None, *rest: Any) -> Declaration:
        index_width, width, cells = rest
        if (index_width, width) != ("w32", "w8"):
            stated = f"{index_width[:20]} -> {width[:20]}"
            raise self.error(f"an array must be w32 -> w8, not {stated}", index_width)
        count = len(cells) if size is None else self._number(size)
        if not 0 <= count <= (1 << 32):
            raise self.error("an array's size must be between 0 and 2^32", name)
        if cells and len(cells) != count:
            raise self.error(f"the array {shown(name)} declares {count} cells but lists {len(cells)}", name)
        return str(name), count, cells, None


_ACTIONS = _Actions()


def _read(builder: Builder, statement: Statement, kind: type) -> Any:
    _ACTIONS.begin(builder)
    try:
        result = grammars.parse("kquery", _ACTIONS, statement)
    finally:
        vars(_ACTIONS).clear()  # It would keep a dropped session alive.
    if not isinstance(result, kind):
        raise error_at(statement, "a query and a declaration are mixed up here")
    return result


def read_query(builder: Builder, statement: Statement) -> Query:
    with grammars.LOCK:
        query: Query = _read(builder, statement, Query)
    return query


def read_declaration(statement: Statement) -> Declaration:
    with grammars.LOCK:
        declaration: Declaration = _read(Builder(TermTable(), Limits()), statement, tuple)
    return declaration

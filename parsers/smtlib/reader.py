"""From a unit of SMT-LIB to a query."""

from __future__ import annotations

import re
from typing import Any, Final

from parsers.smtlib import tables
from parsers.smtlib.builder import Builder
from parsers.smtlib.fast import FastReader
from parsers.smtlib.scanner import KLEE_DECLARATION, KLEE_LOGIC, is_odd
from parsers.smtlib.scope import Scope, Sort, symbol
from parsers.text import names
from parsers.text.limits import Limits
from parsers.text.reader import Reader
from parsers.text.units import Statement, Unit
from rewriter.errors import InputError
from rewriter.terms import ops
from rewriter.terms.query import Query, Request
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term

_NAME: Final = r'(\|[^|]*\||[^\s()|";:][^\s()|";]*)'
_VECTOR: Final = r"\(\s*_\s+BitVec\s+([0-9]+)\s*\)"
_SORT: Final = rf"(?:Bool(?![^\s()])|{_VECTOR}|\(\s*Array\s*{_VECTOR}\s*{_VECTOR}\s*\))"
_HEAD: Final = re.compile(
    rf"\((?:(declare-const)\s+{_NAME}\s+|(declare-fun|define-fun)\s+{_NAME}\s*\(\s*\)\s*){_SORT}"
)
_CELL_REQUEST: Final = re.compile(
    r'\(get-value \( \(select ([^\s()|";:]+) \(_ bv([0-9]{1,9}) 32\) \) \) \)\n?'
)
_CONSTANT_REQUEST: Final = re.compile(r"\(get-value\s*\(([\w\s]*)\)\s*\)")
_ARRAY_USE: Final = re.compile(r"\((?:select|store) +([^\s()|?][^\s()|]*)")
_BYTES: Final[Sort] = (32, 8, False)


class SmtlibReader(Reader):
    def __init__(self, terms: TermTable, limits: Limits, fast: bool = True, verbatim: bool = False) -> None:
        super().__init__()
        self._verbatim = verbatim
        self._terms = terms
        self._builder = Builder(terms, limits)
        self._scope = Scope(terms)
        self._fast = FastReader(self._builder, self._scope) if fast else None
        self._context: list[Any] = []
        self._done: list[tuple[str, tuple[int, int, int, int, bool]]] = []  # with the scope before each
        self._blocks: dict[str, tuple[str, bytes] | None] = {}
        self._cell_requests: dict[str, list[tuple[str, list[Term]]] | None] = {}

    def read(self, unit: Unit) -> Query:
        scope = self._scope
        self._enter(unit.context, unit.count)
        mark = scope.mark()
        try:
            requests = [request for statement in unit.statements for request in self._execute(statement)]
            query = Query(list(scope.assertions), requests=requests)
            return query if self._verbatim else tables.recover(self._terms, query)
        finally:
            scope.restore(mark)

    def _enter(self, context: list[Any], count: int) -> None:
        """Bring the scope to `context[:count]`, keeping what it shares with the last one."""
        done, scope = self._done, self._scope
        shared = min(len(done), count) if context is self._context else 0
        while shared < min(len(done), count) and done[shared][0] == context[shared][0]:
            shared += 1
        if shared < len(done):
            scope.restore(done[shared][1])
            del done[shared:]
        self._context = context
        for statement in context[shared:count]:
            mark = scope.mark()
            try:
                self._execute(statement)
            except InputError:
                scope.restore(mark)
                raise
            done.append((statement[0], mark))

    def _execute(self, statement: Statement) -> list[Request]:
        text, line, column = statement
        scope = self._scope
        if text in ("(check-sat)", KLEE_LOGIC):
            return []
        klee = KLEE_DECLARATION.fullmatch(text) if text.startswith("(declare-fun") else None
        if klee is not None and is_odd(klee.group(1)):
            scope.odd_names.append(klee.group(1))
        if scope.odd_names:
            text = names.mask_all(text, scope.odd_names, names.SMTLIB)
        if text.startswith(tables.FIRST_CELL) and not self._verbatim and self._define_table(text):
            return []
        if self._fast is not None:
            requests = self._execute_fast(self._fast, text)
            if requests is not None:
                return requests
        from parsers.smtlib.reference import execute

        self.fallbacks += 1
        if "(store" in text and self._done and self._done[0][0] == KLEE_LOGIC:
            self._declare_forgotten(text, line, column)
        return execute(self._builder, scope, (text, line, column))

    def _execute_fast(self, fast: FastReader, text: str) -> list[Request] | None:
        if text.startswith("(assert") and text[7:8] in " (\n" and text.endswith(")"):
            mark = self._scope.mark()
            term = fast.term(text[7:-1]) if ";" not in text[text.rfind("\n") + 1 :] else None
            if term is None or term.width != 1 or term.index_width:
                self._scope.restore(mark)
                return None
            self._scope.assume(term)
            return []
        if text == "(get-model)":
            return [self._scope.request(name) for name in self._scope.declared]
        if listed := _CONSTANT_REQUEST.fullmatch(text):
            words = listed.group(1).split()
            known = words and all(word in self._scope.constants for word in words)
            return [self._scope.request(word) for word in words] if known else None
        if text.startswith("(get-value"):
            return self._request_cells(text)
        head = _HEAD.match(text)
        closed = head is not None and text.endswith(")", head.end())
        return [] if head is not None and closed and self._introduce(fast, head, text) else None

    def _introduce(self, fast: FastReader, head: re.Match[str], text: str) -> bool:
        scope, width = self._scope, self._builder.width
        name, rest = symbol(head.group(2) or head.group(4)), text[head.end() : -1]
        mark = scope.mark()
        try:
            bits = head.group(5) or head.group(7)
            sort = (width(head.group(6)) if head.group(6) else 0, width(bits or "1"), not bits)
            if head.group(3) != "define-fun":
                if not rest.strip():
                    scope.declare(name, sort)
                    return True
            elif ";" not in rest and (term := fast.term(rest)) and (term.index_width, term.width) == sort[:2]:
                scope.define(name, term, sort[2])
                return True
        except InputError:
            pass  # The grammar's reader finds it again, with its place.
        scope.restore(mark)
        return False

    def _define_table(self, text: str) -> bool:
        if text not in self._blocks:
            self._blocks[text] = tables.read_block(text)
            self._terms.cell_count += len(text)  # The memo's text counts towards the session's budget.
        block = self._blocks[text]
        array = self._scope.constants.get(symbol(block[0])) if block and block[0] else None
        if block is None or array is None or self._scope.used:
            return False
        if (array.op, array.index_width, array.width) != (ops.ARRAY, 32, 8):
            return False
        self._scope.bind(symbol(block[0]), self._terms.table(array, block[1]))
        return True

    def _request_cells(self, text: str) -> list[Request] | None:
        if text not in self._cell_requests:
            cells: dict[str, list[Term]] = {}
            for name, index in _CELL_REQUEST.findall(text):
                cells.setdefault(symbol(name), []).append(self._terms.const(32, int(index)))
            self._cell_requests[text] = None if _CELL_REQUEST.sub("", text) else list(cells.items())
            self._terms.cell_count += len(text)
        requests: list[Request] = []
        for name, indices in self._cell_requests[text] or []:
            array = self._scope.constants.get(name)
            if array is None or array.index_width != 32:
                return None
            requests.append(Request(names.unmask(name), array, indices, name in self._scope.booleans))
        return requests or None

    def _declare_forgotten(self, text: str, line: int, column: int) -> None:
        """KLEE leaves out the declaration of an array that occurs only inside an update list."""
        for word in _ARRAY_USE.findall(text):
            if symbol(word) not in self._scope.constants and f"({word} " not in text:
                if word.startswith("const_arr"):
                    cause = f"KLEE left out the contents of {names.shown(word)}; record the log as KQuery"
                    raise InputError(cause, line, column)
                self._scope.declare(symbol(word), _BYTES)

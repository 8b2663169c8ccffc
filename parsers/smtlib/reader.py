"""From a unit of SMT-LIB to a query."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import Any, Final

from parsers.smtlib import tables
from parsers.smtlib.builder import Builder
from parsers.smtlib.fast import FastReader
from parsers.smtlib.flattening import Flattening
from parsers.smtlib.scanner import KLEE_DECLARATION, KLEE_LOGIC, is_odd
from parsers.smtlib.scope import BOOL, Mark, Scope, Sort, symbol
from parsers.smtlib.stack import follow
from parsers.text import names
from parsers.text.limits import Limits
from parsers.text.reader import Reader
from parsers.text.units import Statement, Unit, text_of
from rewriter.errors import InputError
from rewriter.terms import ops
from rewriter.terms.query import Query, Request, Step
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term

_NAME: Final = r'(\|[^|]*\||[^\s()|";:][^\s()|";]*)'
_VECTOR: Final = r"\(\s*_\s+BitVec\s+([0-9]+)\s*\)"
_SORT: Final = rf"(?:Bool(?![^\s()])|{_VECTOR}|\(\s*Array\s*{_VECTOR}\s*{_VECTOR}\s*\))"
# The declaration or definition of a constant, up to the end of its sort.
_HEAD: Final = re.compile(
    rf"\((?:(declare-const)\s+{_NAME}\s+|(declare-fun|define-fun)\s+{_NAME}\s*\(\s*\)\s*){_SORT}"
)
_CELL_REQUEST: Final = re.compile(
    r'\(get-value \( \(select ([^\s()|";:]+) \(_ bv([0-9]{1,9}) 32\) \) \) \)\n?'
)
_CONSTANT_REQUEST: Final = re.compile(r"\(get-value\s*\(([\w\s]*)\)\s*\)")
_ARRAY_USE: Final = re.compile(r"\((?:select|store) +([^\s()|?][^\s()|]*)")
_BYTES: Final = Sort(8, index=Sort(32))


def _assertions_before(mark: Mark) -> int:
    return mark.assertions


class SmtlibReader(Reader):
    """A `verbatim` one recovers no tables."""

    def __init__(self, terms: TermTable, limits: Limits, fast: bool = True, verbatim: bool = False) -> None:
        self._verbatim = verbatim
        self._terms = terms
        self._builder = Builder(terms, limits)
        self.scope = Scope(terms)
        self._fast = FastReader(self._builder, self.scope) if fast else None
        self._context: list[Any] = []
        self._followed = 0  # entries of that context
        self._in_scope: list[Statement] = []  # what those entries leave
        self._executed: list[str] = []  # the commands that the scope has been through
        self._marks: list[Mark] = []  # the scope before each of them
        self.flattening: Flattening | None = None  # of the last query, if it needed one
        self._blocks: dict[str, tables.Block | None] = {}
        self._cell_requests: dict[str, dict[str, list[Term]]] = {}

    def read(self, unit: Unit) -> Query:
        self.enter(unit.context, unit.count)
        mark = self.scope.mark()
        try:
            requests = self._execute_all(unit.statements)
            if flattening := self.flatten():
                return Query(flattening.assertions, requests=flattening.reportable(requests))
            query = Query(list(self.scope.assertions), requests=requests)
            return query if self._verbatim else tables.recover(self._terms, query)
        finally:
            self.scope.restore(mark)

    def read_step(self, unit: Unit) -> Step:
        """In time that does not grow with the assertions that stay. It recovers only KLEE's own tables."""
        scope = self.scope
        self.enter(unit.context, unit.count)
        mark = scope.mark()
        try:
            requests = self._execute_all(unit.statements)
            if flattening := self.flatten():
                scope.kept = 0  # A new index adds to what older assertions say.
                return Step(0, flattening.assertions, flattening.reportable(requests), [])
            step = Step(scope.kept, scope.assertions[scope.kept :], requests, [])
            scope.kept = len(scope.assertions)
            return step
        finally:
            scope.restore(mark)

    def flatten(self) -> Flattening | None:
        scope = self.scope
        self.flattening = Flattening(self._terms, scope.assertions) if scope.needs_flattening else None
        return self.flattening

    def request(self, term: Term) -> Request:
        """For a term's value in a model of the query that was read last."""
        return (self.flattening or Flattening(self._terms, [])).request(Request("", term))

    def asked_terms(self, get_value: Statement) -> list[tuple[Term, Sort]]:
        """The terms that a `get-value` lists, in the scope that was entered last."""
        from parsers.smtlib.reference import asked_terms

        mark = self.scope.mark()
        try:
            return list(asked_terms(self._builder, self.scope, get_value))
        finally:
            self.scope.restore(mark)

    def command_of(self, place: int) -> str:
        """The text that made the assertion at that place of the scope."""
        return self._executed[bisect_right(self._marks, place, key=_assertions_before) - 1]

    def enter(self, context: list[Any], count: int) -> None:
        """Bring the scope to `context[:count]`, keeping the commands that it shares with the last one."""
        if context is not self._context or count < self._followed:
            self._context, self._followed, self._in_scope = context, 0, []
        in_scope, executed, scope = self._in_scope, self._executed, self.scope
        untouched = follow(in_scope, context[self._followed : count])
        self._followed = count
        shared = min(untouched, len(executed))
        while shared < min(len(executed), len(in_scope)) and executed[shared] == text_of(in_scope[shared]):
            shared += 1
        if shared < len(executed):
            scope.restore(self._marks[shared])
            del executed[shared:], self._marks[shared:]
        for statement in in_scope[shared:]:
            mark = scope.mark()
            try:
                self._execute(statement)
            except InputError:
                scope.restore(mark)
                raise
            executed.append(text_of(statement))
            self._marks.append(mark)

    def _execute_all(self, statements: list[Statement]) -> list[Request]:
        return [request for statement in statements for request in self._execute(statement)]

    def _execute(self, statement: Statement) -> list[Request]:
        text, line, column = statement
        scope = self.scope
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

        if "(store" in text and self._executed[:1] == [KLEE_LOGIC]:
            self._declare_forgotten(text, line, column)
        return execute(self._builder, scope, (text, line, column))

    def _execute_fast(self, fast: FastReader, text: str) -> list[Request] | None:
        """None if the command is left to the grammar."""
        if text.startswith("(assert") and text[7:8] in " (\n" and text.endswith(")"):
            mark = self.scope.mark()
            ends_in_comment = ";" in text[text.rfind("\n") + 1 :]
            term = None if ends_in_comment else fast.term(text[len("(assert") : -1])
            if term is None or not BOOL.fits(term):
                self.scope.restore(mark)
                return None
            self.scope.assume(term)
            return []
        if text == "(get-model)":
            return [self.scope.request(name) for name in self.scope.declared]
        if listed := _CONSTANT_REQUEST.fullmatch(text):
            words = listed.group(1).split()
            known = words and all(word in self.scope.constants for word in words)
            return [self.scope.request(word) for word in words] if known else None
        if text.startswith("(get-value"):
            return self._request_cells(text)
        head = _HEAD.match(text)
        closed = head is not None and text.endswith(")", head.end())
        return [] if head is not None and closed and self._introduce(fast, head, text) else None

    def _introduce(self, fast: FastReader, head: re.Match[str], text: str) -> bool:
        """Declares or defines the constant. False if that is left to the grammar."""
        scope, width = self.scope, self._builder.width
        _, const_name, command, fun_name, vector_bits, index_bits, element_bits = head.groups()
        name, body = symbol(const_name or fun_name), text[head.end() : -1]
        mark = scope.mark()
        try:
            if index_bits:
                sort = Sort(width(element_bits), index=Sort(width(index_bits)))
            else:
                sort = Sort(width(vector_bits)) if vector_bits else BOOL
            if command != "define-fun":
                if not body.strip():
                    scope.declare(name, sort)
                    return True
            elif ";" not in body and (term := fast.term(body)) and sort.fits(term):
                scope.define(name, term, sort)
                return True
        except InputError:
            pass  # The grammar's reader finds it again, with its place.
        scope.restore(mark)
        return False

    def _define_table(self, text: str) -> bool:
        """Makes an array the table that KLEE's block of assertions states. False to read them as they are."""
        if text not in self._blocks:
            self._blocks[text] = tables.read_block(text)
            self._terms.charge(len(text))
        block = self._blocks[text]
        if block is None or self.scope.has_read_terms:
            return False
        name = symbol(block.array)
        array = self.scope.constants.get(name)
        if array is None or array.op != ops.ARRAY or not _BYTES.fits(array):
            return False
        self.scope.rebind(name, self._terms.table(array, block.cells))
        return True

    def _request_cells(self, text: str) -> list[Request] | None:
        if text not in self._cell_requests:
            cells: dict[str, list[Term]] = {}
            for name, index in _CELL_REQUEST.findall(text):
                cells.setdefault(symbol(name), []).append(self._terms.const(32, int(index)))
            self._cell_requests[text] = {} if _CELL_REQUEST.sub("", text) else cells
            self._terms.charge(len(text))
        requests: list[Request] = []
        for name, indices in self._cell_requests[text].items():
            array = self.scope.constants.get(name)
            if array is None or array.index_width != 32 or array.width < 0:
                return None
            requests.append(self.scope.request(name, indices))
        return requests or None

    def _declare_forgotten(self, text: str, line: int, column: int) -> None:
        """KLEE leaves out the declaration of an array that occurs only inside an update list."""
        for word in _ARRAY_USE.findall(text):
            if not self.scope.is_taken(symbol(word)) and f"({word} " not in text:
                if word.startswith("const_arr"):
                    cause = f"KLEE left out the contents of {names.shown(word)}; record the log as KQuery"
                    raise InputError(cause, line, column)
                self.scope.declare(symbol(word), _BYTES)

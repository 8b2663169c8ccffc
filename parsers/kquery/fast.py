"""A fast reader for queries as KLEE prints them. It declines anything unusual, and every error.

A log repeats itself, so there are three memos: of the constraints that a query shares with the last one,
of each constraint or goal by its text, and of each form by its operands.
"""

from __future__ import annotations

import re
from typing import Final

from parsers.kquery import tokens
from parsers.kquery.builder import Builder, Operand
from parsers.kquery.tokens import DeclinedError, Lexer, Token
from parsers.text.limits import LONG_STATEMENT, make_room, raise_if_too_costly_to_place, words_of
from rewriter.errors import InputError
from rewriter.terms.query import Query
from rewriter.terms.term import Term

_LIST_START: Final = "(query [("
# What stands between two constraints, in KLEE's logs and in ours.
_KLEE_BREAK: Final = "\n         ("
_OUR_BREAK: Final = "\n        ("
_MOST_PIECES: Final = 1 << 15  # in a memo; each takes 1 KB
_WIDTH: Final = re.compile(r"w[0-9]+")


class _List:
    __slots__ = ("items", "label")

    def __init__(self, items: list[object], label: str) -> None:
        self.items = items
        self.label = label


class _Reading:
    """What a piece gave: its items, and the labels that it defined."""

    __slots__ = ("items", "labels")

    def __init__(self) -> None:
        self.items: list[object] = []
        self.labels: dict[str, Term] = {}


class _Piece:
    """A stretch of a query's text. It has one reading for each meaning of the names that it uses."""

    __slots__ = ("arrays", "labels", "readings")

    def __init__(self, labels: list[str], arrays: list[str]) -> None:
        self.labels = labels
        self.arrays = arrays
        self.readings: dict[tuple[Term | None, ...], _Reading] = {}


class _Form:
    """A parenthesis or bracket that is still open."""

    __slots__ = ("items", "kind", "label", "outer")

    def __init__(self, kind: int, label: str, items: list[object], outer: _Form | None) -> None:
        self.kind = kind
        self.label = label
        self.items = items
        self.outer = outer


def _operand(item: object) -> Operand:
    if isinstance(item, (Term, str)):
        return item
    raise DeclinedError


def _operands(item: object) -> list[Operand]:
    if not isinstance(item, _List) or item.label:
        raise DeclinedError
    return [_operand(entry) for entry in item.items]


class FastReader:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._lexer = Lexer(builder)
        self._forms: dict[tuple[object, ...], Term] = {}
        self._constraint_pieces: dict[str, _Piece] = {}
        self._other_pieces: dict[str, _Piece] = {}
        self._labels: dict[str, Term] = {}  # in the order of their definitions
        # The last query's constraints, and the number of constraints and of labels up to each of its pieces.
        self._constraints: list[Term] = []
        self._texts: list[str] = []
        self._constraint_counts = [0]
        self._label_counts = [0]
        # Of the piece that is being read.
        self._reading = _Reading()
        self._used_labels: dict[str, None] = {}
        self._used_arrays: dict[str, None] = {}

    def note_declaration(self) -> None:
        """A name in the last query's constraints may now mean something else."""
        self._keep_pieces(0)

    def read(self, text: str) -> Query | None:
        if "#" in text:
            text = re.sub(r"#[^\n]*", "", text).rstrip()
        if not text.startswith(("(query ", "(query\n", "(query\t", "(query[")) or not text.endswith(")"):
            return None
        if len(text) > LONG_STATEMENT:
            self._refuse_if_too_deep(text)
        list_end = text.find("]\n") if text.startswith(_LIST_START) else -1
        return (self._try(text, list_end) if list_end > 0 else None) or self._try(text, 0)

    def _refuse_if_too_deep(self, text: str) -> None:
        limits = self._builder.limits
        limits.nesting(text)
        if text.count("=") > limits.max_depth:
            for writes in re.finditer(r"\[[^\[\]]*", text):
                limits.depth(text.count("=", *writes.span()))

    def _try(self, text: str, list_end: int) -> Query | None:
        """With the end of its constraints, or 0 to read the query as one piece."""
        try:
            if list_end:
                self._read_constraints(text[len(_LIST_START) : list_end])
                return self._query(list(self._constraints), self._piece(text[list_end + 1 : -1], False))
            self._keep_pieces(0)
            parts = self._piece(text[len("(query") : -1], False)
            if not parts:
                raise DeclinedError
            return self._query([self._constraint(item) for item in _operands(parts[0])], parts[1:])
        except (DeclinedError, InputError) as error:
            self._keep_pieces(0)
            raise_if_too_costly_to_place(error, text)
            return None

    def _read_constraints(self, text: str) -> None:
        """The layout tells where each constraint starts. If it misleads, a piece is unbalanced."""
        texts, last = text.split(_KLEE_BREAK if _KLEE_BREAK in text else _OUR_BREAK), self._texts
        shared = 0
        while shared < len(texts) and shared < len(last) and texts[shared] == last[shared]:
            shared += 1
        self._keep_pieces(shared)
        for piece in texts[shared:]:
            for item in self._piece(piece, True):
                self._constraints.append(self._constraint(item))
            self._constraint_counts.append(len(self._constraints))
            self._label_counts.append(len(self._labels))
        self._texts = texts

    def _constraint(self, item: object) -> Term:
        return self._builder.typed(_operand(item), 1, "a constraint")

    def _keep_pieces(self, count: int) -> None:
        """Goes back to where the last query was after that many pieces."""
        del self._texts[count:], self._constraint_counts[count + 1 :], self._label_counts[count + 1 :]
        del self._constraints[self._constraint_counts[count] :]
        if not count:
            self._labels.clear()
        while len(self._labels) > self._label_counts[count]:
            self._labels.popitem()

    def _piece(self, text: str, is_constraint: bool) -> list[object]:
        """A constraint's text lacks its first parenthesis, which went with the break before it."""
        pieces = self._constraint_pieces if is_constraint else self._other_pieces
        piece = pieces.get(text)
        reading = None if piece is None else piece.readings.get(self._meanings(piece))
        if reading is not None:
            for label, term in reading.labels.items():
                self._define(label, term)
            return reading.items
        reading = self._reading = _Reading()
        self._used_labels, self._used_arrays = {}, {}
        reading.items = self._items("(" + text if is_constraint else text)
        if piece is None:
            outside = [label for label in self._used_labels if label not in reading.labels]
            make_room(pieces, _MOST_PIECES)
            piece = pieces[text] = _Piece(outside, list(self._used_arrays))
            self._builder.terms.charge(len(text))
        piece.readings[self._meanings(piece)] = reading
        self._builder.terms.charge(512 + 64 * len(reading.labels))
        return reading.items

    def _meanings(self, piece: _Piece) -> tuple[Term | None, ...]:
        terms = [self._labels.get(label) for label in piece.labels]
        for name in piece.arrays:
            terms.append(self._builder.array(name))
        return tuple(terms)

    def _items(self, text: str) -> list[object]:
        lexer, labels = self._lexer, self._labels
        whole = form = _Form(tokens.OPEN_LIST, "", [], None)
        label = ""  # It waits for its form.
        for segment in words_of(text, tokens.segments):
            lexed: list[Token] | None = lexer.known.get(segment)
            for token in lexer.lex(segment) if lexed is None else lexed:
                kind = token.kind
                if kind == tokens.CONSTANT:
                    assert token.constant is not None
                    self._add(form, label, token.constant)
                    label = ""
                elif tokens.OPEN <= kind <= tokens.OPEN_LIST:
                    form = _Form(kind, label, [] if kind == tokens.OPEN_LIST else [token.text], form)
                    label = ""
                elif label:
                    raise DeclinedError
                elif kind == tokens.LABEL:
                    label = token.text
                elif kind == tokens.WORD:
                    labelled = labels.get(token.text)
                    if labelled is None:
                        form.items.append(token.text)
                    else:
                        form.items.append(labelled)
                        self._used_labels[token.text] = None
                else:
                    form = self._close(form, kind)
        if label or form is not whole:
            raise DeclinedError
        return whole.items

    def _close(self, form: _Form, closer: int) -> _Form:
        """Returns the form around it, to which it has been added."""
        outer = form.outer
        if outer is None or (closer == tokens.CLOSE_LIST) != (form.kind == tokens.OPEN_LIST):
            raise DeclinedError
        if closer == tokens.CLOSE_LIST:
            outer.items.append(_List(form.items, form.label))
            return outer
        if form.kind == tokens.OPEN_READ:
            self._resolve_version(form.items)
        key = tuple(form.items)
        term = self._forms.get(key)
        if term is None:
            make_room(self._forms)
            term = self._forms[key] = self._build(form.items)
        self._add(outer, form.label, term)
        return outer

    def _add(self, form: _Form, label: str, term: Term) -> None:
        if label:
            self._define(label, term)
            self._reading.labels[label] = term
        form.items.append(term)

    def _define(self, label: str, term: Term) -> None:
        # One table serves both kinds of label, which is right as long as no name is used twice.
        if label in self._labels or label in self._builder.declared:
            raise DeclinedError
        self._labels[label] = term

    def _resolve_version(self, items: list[object]) -> None:
        """Turn the tail `[writes] @ … @ base` of a read into one array term."""
        if len(items) < 2:
            raise DeclinedError
        last = items.pop()
        version = self._builder.array(last) if isinstance(last, str) else last
        if not isinstance(version, Term) or not version.index_width:
            raise DeclinedError
        if isinstance(last, str):
            self._used_arrays[last] = None
        while len(items) > 2 and isinstance(items[-1], str) and items[-1] == "@":
            items.pop()
            writes = items.pop()
            if not isinstance(writes, _List):
                raise DeclinedError
            version = self._update(version, writes.items)
            if writes.label:
                self._define(writes.label, version)
                self._reading.labels[writes.label] = version
        items.append(version)

    def _update(self, base: Term, items: list[object]) -> Term:
        """`items` go: index, "=", value, ",", index, and so on."""
        key = (base, *items)
        version = self._forms.get(key)
        if version is None:
            count = (len(items) + 1) // 4
            if len(items) % 4 != 3 or items[1::4] != ["="] * count or items[3::4] != [","] * (count - 1):
                raise DeclinedError
            writes = [(_operand(items[at]), _operand(items[at + 2])) for at in range(0, len(items), 4)]
            version = self._forms[key] = self._builder.update(base, writes)
        return version

    def _build(self, items: list[object]) -> Term:
        operator, _, width = str(items[0]).partition(" ")
        operands = [_operand(item) for item in items[1:]]
        if not _WIDTH.fullmatch(operator):
            return self._builder.apply(operator, width, operands)
        number = operands[0] if len(operands) == 1 and not width else None  # such as `(w8 -1)`
        if not isinstance(number, str):
            raise DeclinedError
        return self._builder.constant(operator, number)

    def _query(self, constraints: list[Term], parts: list[object]) -> Query:
        """`parts` are the goal and then, if they are there, the lists of values and of arrays."""
        if not 1 <= len(parts) <= 3:
            raise DeclinedError
        values = _operands(parts[1]) if len(parts) > 1 else []
        names = _operands(parts[2]) if len(parts) > 2 else []
        arrays = [self._builder.request(name) for name in names if isinstance(name, str)]
        if len(arrays) < len(names):
            raise DeclinedError
        query = self._builder.query([], _operand(parts[0]), values, arrays)
        query.constraints = constraints
        return query

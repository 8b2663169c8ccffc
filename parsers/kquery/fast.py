"""A fast reader for queries as KLEE prints them. It declines anything unusual, and every error."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final

from parsers.kquery.builder import READS, Builder, Operand, check_label
from parsers.text.limits import LONG_STATEMENT, raise_if_too_costly_to_place, words_of
from rewriter.errors import InputError
from rewriter.terms.query import Query
from rewriter.terms.term import Term

_WORD: Final = 0
_OPEN: Final = 1
_OPEN_READ: Final = 2
_OPEN_LIST: Final = 3
_CLOSE: Final = 4
_CLOSE_LIST: Final = 5

_KLEE_BREAK: Final = "\n         ("
_OUR_BREAK: Final = "\n        ("
_OPENING: Final = re.compile(r"(?:([A-Za-z_][A-Za-z0-9_.\-]*):)?(?:\(([A-Za-z]+[0-9]*)|\[)")
_WIDTH: Final = re.compile(r"w[0-9]+")


class _DeclinedError(Exception):
    pass


class _Token:
    """What a token does. An opening one holds its label and its operator: `N0:(Add` is one token."""

    __slots__ = ("head", "kind", "label")

    def __init__(self, kind: int, head: str, label: str) -> None:
        self.kind = kind
        self.head = head
        self.label = label


class _List:
    __slots__ = ("items", "label")

    def __init__(self, items: list[object], label: str) -> None:
        self.items = items
        self.label = label


class _Piece:
    """A stretch of a query's text, what it takes from before it, and what it gave for each such binding."""

    __slots__ = ("arrays", "labels", "readings")

    def __init__(self, labels: list[str], arrays: list[str]) -> None:
        self.labels = labels
        self.arrays = arrays
        self.readings: dict[tuple[Term | None, ...], tuple[list[object], list[tuple[str, Term]]]] = {}


def _classify(text: str) -> _Token:
    opening = _OPENING.fullmatch(text)
    if opening is None:
        if text in (")", "]"):
            return _Token(_CLOSE if text == ")" else _CLOSE_LIST, "", "")
        if "(" in text or "[" in text or ":" in text:
            raise _DeclinedError
        return _Token(_WORD, text, "")
    label, head = opening.group(1) or "", opening.group(2) or ""
    check_label(label)
    return _Token(
        _OPEN_READ if head.rstrip("0123456789") in READS else _OPEN if head else _OPEN_LIST, head, label
    )


def _split(text: str) -> list[str]:
    text = text.replace("(", " (").replace(")", " ) ").replace("[", " [ ").replace("]", " ] ")
    if "@" in text or "=" in text or "," in text:
        text = text.replace("@", " @ ").replace("=", " = ").replace(",", " , ")
    return text.replace(": (", ":(").replace(": [", ":[").split()


def _operand(item: object) -> Operand:
    if isinstance(item, (Term, str)):
        return item
    raise _DeclinedError


def _operands(item: object) -> list[Operand]:
    if not isinstance(item, _List) or item.label:
        raise _DeclinedError
    return [_operand(entry) for entry in item.items]


class FastReader:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._tokens: dict[str, _Token] = {}
        self._forms: dict[tuple[object, ...], Term] = {}  # A log repeats nearly all of its forms.
        self._pieces: dict[str, _Piece] = {}  # and most of its constraints, label for label.
        self._labels: dict[str, Term] = {}
        self._used_labels: list[str] = []
        self._used_arrays: list[str] = []
        self._defined: list[tuple[str, Term]] = []

    def read(self, text: str) -> Query | None:
        if "#" in text:
            text = re.sub(r"#[^\n]*", "", text).rstrip()
        if not text.startswith(("(query ", "(query\n", "(query\t", "(query[")) or not text.endswith(")"):
            return None
        if len(text) > LONG_STATEMENT:
            self._refuse_if_too_deep(text)
        end = text.find("]\n") if text.startswith("(query [(") else -1
        for cut in (end, -1) if end > 0 else (-1,):
            self._labels = {}
            try:
                return self._query(self._by_constraint(text, cut) if cut > 0 else self._piece(text[6:-1]))
            except (_DeclinedError, InputError) as error:
                raise_if_too_costly_to_place(error, text)
        return None

    def _refuse_if_too_deep(self, text: str) -> None:
        limits = self._builder.limits
        limits.nesting(text)
        if text.count("=") > limits.max_depth:
            for writes in re.finditer(r"\[[^\[\]]*", text):
                limits.depth(text.count("=", *writes.span()))

    def _by_constraint(self, text: str, end: int) -> list[object]:
        """KLEE's layout tells where each constraint starts. If it lies, a piece is unbalanced."""
        constraints: list[object] = []
        for piece in text[9:end].split(_KLEE_BREAK if _KLEE_BREAK in text else _OUR_BREAK):
            constraints.extend(self._piece("(" + piece))
        return [_List(constraints, ""), *self._piece(text[end + 1 : -1])]

    def _piece(self, text: str) -> list[object]:
        piece = self._pieces.get(text)
        reading = None if piece is None else piece.readings.get(self._binding(piece))
        if reading is not None:
            for label, term in reading[1]:
                self._define(label, term)
            return reading[0]
        self._used_labels, self._used_arrays, self._defined = [], [], []
        items = self._items(words_of(text, _split))
        if piece is None:
            own = {label for label, _ in self._defined}
            free = [label for label in dict.fromkeys(self._used_labels) if label not in own]
            piece = self._pieces[text] = _Piece(free, list(dict.fromkeys(self._used_arrays)))
            self._builder.terms.cell_count += len(text)  # This memo counts towards the session's budget.
        piece.readings[self._binding(piece)] = (items, self._defined)
        self._builder.terms.cell_count += 512 + 64 * len(self._defined)
        self._defined = []
        return items

    def _binding(self, piece: _Piece) -> tuple[Term | None, ...]:
        terms = [self._labels.get(label) for label in piece.labels]
        for name in piece.arrays:
            terms.append(self._builder.array(name))
        return tuple(terms)

    def _items(self, words: Iterable[str]) -> list[object]:
        tokens, forms, labels = self._tokens, self._forms, self._labels
        items: list[object] = []
        outer: list[list[object]] = []
        opened: list[_Token] = []
        for word in words:
            token = tokens.get(word)
            if token is None:
                token = tokens[word] = _classify(word)
            kind = token.kind
            if kind == _WORD:
                labelled = labels.get(word)
                if labelled is None:
                    items.append(token.head)
                else:
                    items.append(labelled)
                    self._used_labels.append(word)
            elif kind < _CLOSE:
                outer.append(items)
                opened.append(token)
                items = [] if kind == _OPEN_LIST else [token.head]
            else:
                if not opened:
                    raise _DeclinedError
                token = opened.pop()
                if (kind == _CLOSE_LIST) != (token.kind == _OPEN_LIST):
                    raise _DeclinedError
                inner, items = items, outer.pop()
                if kind == _CLOSE_LIST:
                    items.append(_List(inner, token.label))
                    continue
                if token.kind == _OPEN_READ:
                    self._resolve_version(inner)
                key = tuple(inner)
                term = forms.get(key)
                if term is None:
                    term = forms[key] = self._form(inner)
                if token.label:
                    self._define(token.label, term)
                    self._defined.append((token.label, term))
                items.append(term)
        if opened:
            raise _DeclinedError
        return items

    def _define(self, label: str, term: Term) -> None:
        # One table serves both kinds of label, which is right as long as no name is used twice.
        if label in self._labels or label in self._builder.declared:
            raise _DeclinedError
        self._labels[label] = term

    def _resolve_version(self, items: list[object]) -> None:
        """Turn the tail `[writes] @ … @ base` of a read into one array term."""
        last = items.pop()
        version = self._builder.array(last) if isinstance(last, str) else last
        if not isinstance(version, Term) or not version.index_width:
            raise _DeclinedError
        if isinstance(last, str):
            self._used_arrays.append(last)
        while len(items) > 2 and items[-1] == "@":
            items.pop()
            writes = items.pop()
            if not isinstance(writes, _List):
                raise _DeclinedError
            version = self._update(version, writes.items)
            if writes.label:
                self._define(writes.label, version)
                self._defined.append((writes.label, version))
        items.append(version)

    def _update(self, base: Term, items: list[object]) -> Term:
        key = (base, *items)
        version = self._forms.get(key)
        if version is None:
            count = (len(items) + 1) // 4
            if len(items) % 4 != 3 or items[1::4] != ["="] * count or items[3::4] != [","] * (count - 1):
                raise _DeclinedError
            writes = [(_operand(items[at]), _operand(items[at + 2])) for at in range(0, len(items), 4)]
            version = self._forms[key] = self._builder.update(base, writes)
        return version

    def _form(self, items: list[object]) -> Term:
        head, operands = str(items[0]), [_operand(item) for item in items[1:]]
        first = operands[0] if operands else None
        if _WIDTH.fullmatch(head):
            if len(operands) != 1 or not isinstance(first, str):
                raise _DeclinedError
            return self._builder.constant(head, first)
        if isinstance(first, str) and _WIDTH.fullmatch(first):
            return self._builder.apply(head, first, operands[1:])
        return self._builder.apply(head, "", operands)

    def _query(self, parts: list[object]) -> Query:
        if not 2 <= len(parts) <= 4:
            raise _DeclinedError
        names = _operands(parts[3]) if len(parts) == 4 else []
        arrays = [self._builder.request(name) for name in names if isinstance(name, str)]
        if len(arrays) < len(names):
            raise _DeclinedError
        values = _operands(parts[2]) if len(parts) > 2 else []
        return self._builder.query(_operands(parts[0]), _operand(parts[1]), values, arrays)

"""A fast reader for queries as KLEE prints them. It declines anything unusual, and every error."""

from __future__ import annotations

import re
from typing import Final

from parsers.kquery.builder import READS, Builder, Operand, check_label
from rewriter.errors import InputError
from rewriter.query import Query
from rewriter.terms import Term

_WORD: Final = 0
_OPEN: Final = 1
_OPEN_READ: Final = 2
_OPEN_LIST: Final = 3
_CLOSE: Final = 4
_CLOSE_LIST: Final = 5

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


def _words(text: str) -> list[str]:
    if "#" in text:
        text = re.sub(r"#[^\n]*", "", text)
    text = text.replace("(", " (").replace(")", " ) ").replace("[", " [ ").replace("]", " ] ")
    if "@" in text:
        text = text.replace("@", " @ ").replace("=", " = ").replace(",", " , ")
    elif "=" in text or "," in text:
        raise _DeclinedError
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
        self._labels: dict[str, Term] = {}

    def read(self, text: str) -> Query | None:
        try:
            return self._read(text)
        except (_DeclinedError, InputError):
            return None

    def _read(self, text: str) -> Query:
        words = _words(text)
        if len(words) < 2 or words[0] != "(query" or words.pop() != ")":
            raise _DeclinedError
        tokens, forms = self._tokens, self._forms
        labels = self._labels = {}
        items: list[object] = []
        outer: list[list[object]] = []
        opened: list[_Token] = []
        for word in words[1:]:
            token = tokens.get(word)
            if token is None:
                token = tokens[word] = _classify(word)
            kind = token.kind
            if kind == _WORD:
                items.append(labels.get(word) or token.head)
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
                items.append(term)
        if opened:
            raise _DeclinedError
        return self._query(items)

    def _define(self, label: str, term: Term) -> None:
        # One table serves both kinds of label, which is right as long as no name is used twice.
        if label in self._labels or label in self._builder.declared:
            raise _DeclinedError
        self._labels[label] = term

    def _resolve_version(self, items: list[object]) -> None:
        """Turn the tail `[writes] @ … @ base` of a read into one array term."""
        last = items.pop()
        version = self._builder.array(last) if isinstance(last, str) else last
        if not isinstance(version, Term) or not version.domain:
            raise _DeclinedError
        if isinstance(last, str) and (last in self._labels or (len(items) == 1 and _WIDTH.fullmatch(last))):
            raise _DeclinedError
        while len(items) > 2 and items[-1] == "@":
            items.pop()
            writes = items.pop()
            if not isinstance(writes, _List):
                raise _DeclinedError
            version = self._update(version, writes.items)
            if writes.label:
                self._define(writes.label, version)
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

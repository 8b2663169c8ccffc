"""A fast reader for the terms that logs are made of. It declines anything unusual, and every error."""

from __future__ import annotations

import re
from typing import Final

from parsers.smtlib.builder import Builder
from parsers.smtlib.scope import Macro, Scope, symbol
from parsers.text.limits import raise_if_too_costly_to_place
from rewriter.errors import InputError
from rewriter.terms.term import Term

_WORD: Final = 0
_OPEN: Final = 1
_CLOSE: Final = 2

_QUOTED_OR_COMMENT: Final = re.compile(r"\|[^|]*\||;[^\n]*")
_RESERVED: Final = ("_", "!", "let", "as", "forall", "exists", "lambda", "match")


class _DeclinedError(Exception):
    pass


class _Token:
    """An opening token holds the word that follows its parenthesis, if any: `(bvadd` is one token."""

    __slots__ = ("kind", "literal", "word")

    def __init__(self, kind: int, word: str, literal: Term | None) -> None:
        self.kind = kind
        self.word = word
        self.literal = literal


class _Binding:
    __slots__ = ("name", "term")

    def __init__(self, items: list[object]) -> None:
        self.name = str(items[0])
        if len(items) != 2 or not self.name or self.name[0] == ":":
            raise _DeclinedError
        self.term = _term(items[1])


def _unquote(match: re.Match[str]) -> str:
    text = match.group()
    if text.startswith(";"):
        return ""
    name = symbol(text)
    if not name[0].isalpha() or name in _RESERVED or name in ("true", "false") or name.startswith("bv"):
        raise _DeclinedError  # Without its bars it would be something else.
    return f" {name} "


def _words(text: str) -> list[str]:
    if "|" in text or ";" in text or "\n" in text:
        text = re.sub(r"\(\s+(?=[^\s()])", "(", _QUOTED_OR_COMMENT.sub(_unquote, text))
    if '"' in text or "|" in text:
        raise _DeclinedError
    return text.replace("(", " (").replace(")", " ) ").split()


class FastReader:
    def __init__(self, builder: Builder, scope: Scope) -> None:
        self._builder = builder
        self._scope = scope
        self._tokens: dict[str, _Token] = {}
        self._forms: dict[tuple[object, ...], object] = {}  # A log repeats nearly all of its forms.
        self._shadowed: list[list[tuple[str, Term | None]]] = []  # for each open `let`

    def term(self, text: str) -> Term | None:
        """The one term that `text` is."""
        scope = self._scope
        mark = scope.mark()
        try:
            term = self._read(_words(text))
        except (_DeclinedError, InputError) as error:
            while self._shadowed:
                self._leave_let()
            scope.restore(mark)
            raise_if_too_costly_to_place(error, text)
            return None
        scope.used = True
        return term

    def _classify(self, word: str) -> _Token:
        if word == ")":
            return _Token(_CLOSE, "", None)
        if word.startswith("("):
            return _Token(_OPEN, symbol(word[1:]) if word[1:2] != ":" else word[1:], None)
        return _Token(_WORD, word if word.startswith(":") else symbol(word), self._builder.literal(word))

    def _read(self, words: list[str]) -> Term:
        tokens, forms, constants = self._tokens, self._forms, self._scope.constants
        plain = not self._scope.definitions  # A macro's meaning depends on the scope, so it has no memo.
        items: list[object] = ["", ""]
        outer: list[list[object]] = []
        for word in words:
            token = tokens.get(word)
            if token is None:
                token = tokens[word] = self._classify(word)
            kind = token.kind
            if kind == _WORD:
                items.append(constants.get(token.word) or token.literal or token.word)
            elif kind == _OPEN:
                outer.append(items)
                items = [token.word]
            else:
                if not outer:
                    raise _DeclinedError
                inner, items = items, outer.pop()
                if items[0] == "" and outer and len(outer[-1]) == 1 and outer[-1][0] == "let":
                    items.append(_Binding(inner))
                    continue
                if len(items) == 1 and items[0] == "let":
                    self._enter_let(inner)
                    items.append(None)
                    continue
                key = tuple(inner)
                result = forms.get(key) if plain else None
                if result is None:
                    result = self._form(inner)
                    if plain and inner[0] != "let" and inner[0] != "!":
                        forms[key] = result
                items.append(result)
        if outer or len(items) != 3:
            raise _DeclinedError
        return _term(items[2])

    def _enter_let(self, items: list[object]) -> None:
        if items[0] != "" or len(items) < 2:
            raise _DeclinedError
        constants = self._scope.constants
        shadowed: list[tuple[str, Term | None]] = []
        self._shadowed.append(shadowed)
        for binding in items[1:]:
            if not isinstance(binding, _Binding):
                raise _DeclinedError
            shadowed.append((binding.name, constants.get(binding.name)))
            constants[binding.name] = binding.term

    def _leave_let(self) -> None:
        constants = self._scope.constants
        for name, old in reversed(self._shadowed.pop()):
            if old is None:
                del constants[name]
            else:
                constants[name] = old

    def _form(self, items: list[object]) -> object:
        head, builder = str(items[0]), self._builder
        if head == "_":
            words = [item for item in items[1:] if isinstance(item, str)]
            if len(words) < max(2, len(items) - 1):
                raise _DeclinedError
            return (
                builder.indexed_constant(words[0], words[1:]) if words[0].startswith("bv") else tuple(words)
            )
        if head == "let":
            if len(items) != 3 or items[1] is not None:
                raise _DeclinedError
            self._leave_let()
            return _term(items[2])
        if head == "!":
            return self._name(items)
        if head == "":
            indexed = items[1] if len(items) > 1 else None
            if not isinstance(indexed, tuple):
                raise _DeclinedError
            return builder.apply(indexed[0], list(indexed[1:]), [_term(item) for item in items[2:]])
        args = [_term(item) for item in items[1:]]
        macro = self._scope.definitions.get(head)
        if isinstance(macro, Macro) and head not in _RESERVED:
            return macro.expand(builder.terms, head, args)
        return builder.apply(head, [], args)

    def _name(self, items: list[object]) -> Term:
        name = items[-1]
        if (
            len(items) != 4
            or items[2] != ":named"
            or not isinstance(name, str)
            or name[0] == ":"
            or self._shadowed
        ):
            raise _DeclinedError
        term = _term(items[1])
        self._scope.define(name, term, term.width == 1)
        return term


def _term(item: object) -> Term:
    if not isinstance(item, Term):
        raise _DeclinedError
    return item

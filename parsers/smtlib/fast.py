"""A fast reader for the terms that logs are made of. It declines anything unusual, and every error."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final

from parsers.smtlib.builder import Builder, is_predicate
from parsers.smtlib.scope import Scope, Sort, symbol
from parsers.text.limits import make_room, raise_if_too_costly_to_place, words_of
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
    if name in _RESERVED or name.isdigit():
        raise _DeclinedError  # Without its bars it would be something else.
    return f" {name} "


def _plain(text: str) -> str:
    """`text` with no comments, no bars, and each opening parenthesis next to the word that follows it."""
    if "|" in text or ";" in text or "\n" in text:
        text = re.sub(r"\(\s+(?=[^\s()])", "(", _QUOTED_OR_COMMENT.sub(_unquote, text))
    if '"' in text or "|" in text:
        raise _DeclinedError
    return text


def _split(text: str) -> list[str]:
    return text.replace("(", " (").replace(")", " ) ").split()


class FastReader:
    def __init__(self, builder: Builder, scope: Scope) -> None:
        self._builder = builder
        self._scope = scope
        self._tokens: dict[str, _Token] = {}
        self._forms: dict[tuple[object, ...], object] = {}  # A log repeats nearly all of its forms.
        self._shadowed: list[dict[str, Term | None]] = []  # for each open `let`, what its names meant before

    def term(self, text: str) -> Term | None:
        """The one term that `text` is."""
        scope = self._scope
        mark = scope.mark()
        try:
            plain = _plain(text)
            self._builder.limits.nesting(plain)
            term = self._read(words_of(plain, _split))
        except (_DeclinedError, InputError) as error:
            while self._shadowed:
                self._leave_let()
            scope.restore(mark)
            raise_if_too_costly_to_place(error, text)
            return None
        scope.has_read_terms = True
        return term

    def _classify(self, word: str) -> _Token:
        if word == ")":
            return _Token(_CLOSE, "", None)
        if word.startswith("("):
            return _Token(_OPEN, symbol(word[1:]) if word[1:2] != ":" else word[1:], None)
        return _Token(_WORD, word if word.startswith(":") else symbol(word), self._builder.literal(word))

    def _read(self, words: Iterable[str]) -> Term:
        tokens, forms, constants = self._tokens, self._forms, self._scope.constants
        macros = self._scope.macros
        items: list[object] = ["", ""]
        outer: list[list[object]] = []
        last_head: object = ""  # of the form that closed last, if none has opened since
        for word in words:
            token = tokens.get(word)
            if token is None:
                make_room(tokens)
                token = tokens[word] = self._classify(word)
            kind = token.kind
            if kind == _WORD:
                items.append(constants.get(token.word) or token.literal or token.word)
            elif kind == _OPEN:
                outer.append(items)
                items = [token.word]
                last_head = ""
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
                    last_head = ""
                    continue
                head = inner[0]
                if head in macros or head == "let" or head == "!":  # Their meaning depends on the scope.
                    items.append(self._scoped_form(inner, last_head))
                else:
                    key = tuple(inner)
                    result = forms.get(key)
                    if result is None:
                        make_room(forms)
                        result = forms[key] = self._form(inner)
                    items.append(result)
                if head != "let":  # A `let` has the sort of its body.
                    last_head = head
        if outer or len(items) != 3:
            raise _DeclinedError
        return _term(items[2])

    def _enter_let(self, items: list[object]) -> None:
        if items[0] != "" or len(items) < 2:
            raise _DeclinedError
        constants = self._scope.constants
        shadowed: dict[str, Term | None] = {}
        self._shadowed.append(shadowed)
        for binding in items[1:]:
            if not isinstance(binding, _Binding):
                raise _DeclinedError
            shadowed.setdefault(binding.name, constants.get(binding.name))
            constants[binding.name] = binding.term

    def _leave_let(self) -> None:
        constants = self._scope.constants
        for name, old in self._shadowed.pop().items():
            if old is None:
                del constants[name]
            else:
                constants[name] = old

    def _form(self, items: list[object]) -> object:
        """A term or, for an indexed function such as `(_ extract 7 0)`, a tuple of its words."""
        head, builder = str(items[0]), self._builder
        if head == "_":
            words = [item for item in items[1:] if isinstance(item, str)]
            if len(words) < max(2, len(items) - 1):
                raise _DeclinedError
            if words[0].startswith("bv"):
                return builder.indexed_constant(words[0], words[1:])
            return tuple(words)
        if head == "":
            indexed = items[1] if len(items) > 1 else None
            if not isinstance(indexed, tuple):
                raise _DeclinedError
            return builder.apply(indexed[0], list(indexed[1:]), [_term(item) for item in items[2:]])
        return builder.apply(head, [], [_term(item) for item in items[1:]])

    def _scoped_form(self, items: list[object], last_head: object) -> Term:
        head = str(items[0])
        if head == "let":
            if len(items) != 3 or items[1] is not None:
                raise _DeclinedError
            self._leave_let()
            return _term(items[2])
        if head == "!":
            return self._name(items, str(last_head))
        if head in _RESERVED:
            raise _DeclinedError
        term = self._scope.macros[head].expand(self._builder.terms, head, [_term(item) for item in items[1:]])
        self._builder.limits.depth(term.depth)
        return term

    def _name(self, items: list[object], function: str) -> Term:
        """`(! term :named name)`, where `function` heads the term."""
        if len(items) != 4 or items[2] != ":named" or self._shadowed:
            raise _DeclinedError
        term, name = _term(items[1]), items[3]
        if not isinstance(name, str) or name.startswith(":"):
            raise _DeclinedError
        macro = self._scope.macros.get(function)
        is_bool = is_predicate(function) if macro is None else macro.sort.is_bool
        if (term.width == 1 and not is_bool) or term.index_width == 1 or term.width < 0:
            raise _DeclinedError  # Only the grammar's reader can tell whether that bit is a Bool.
        index = Sort(term.index_width) if term.index_width else None
        self._scope.define(name, term, Sort(term.width, is_bool, index))
        return term


def _term(item: object) -> Term:
    if not isinstance(item, Term):
        raise _DeclinedError
    return item

"""The fast reader's tokens. A text is cut at its opening parentheses, and each segment is lexed only once."""

from __future__ import annotations

import re
from typing import Final

from parsers.kquery.builder import READS, Builder, check_label
from parsers.text.limits import make_room
from rewriter.terms.term import Term

WORD: Final = 0
CONSTANT: Final = 1  # all of `(w8 7)`
LABEL: Final = 2  # `N0:`, for the form that follows
OPEN: Final = 3  # `(Add w32`
OPEN_READ: Final = 4
OPEN_LIST: Final = 5  # `[`
CLOSE: Final = 6
CLOSE_LIST: Final = 7

LONGEST_KEPT: Final = 200  # Characters. A longer segment is a list of writes, which seldom comes again.
_OUTSIDE: Final = "("  # No segment holds one, so it can mark the text before the first parenthesis.
_HEAD: Final = re.compile(r"(w[0-9]+)\s+([0-9]\w*)\s*\)|([A-Za-z]+[0-9]*)(?:\s+(w[0-9]+))?(?=[\s)\[\]]|$)")
_LABEL: Final = re.compile(r"[A-Za-z_][A-Za-z0-9_.\-]*:")


class DeclinedError(Exception):
    """The text is left to the grammar."""


class Token:
    """A word has one token, which holds what the word means just now."""

    __slots__ = ("array", "constant", "is_declared", "kind", "labelled", "name", "text")

    def __init__(self, kind: int, text: str = "", constant: Term | None = None) -> None:
        self.kind = kind
        self.text = text  # A word, a label, or an operator followed by a space and its width, if it has one.
        self.constant = constant
        self.name: Token | None = None  # the word that a LABEL defines
        self.labelled: Term | None = None
        self.is_declared = False  # as an array,
        self.array: Term | None = None  # whose term is made on first use


def segments(text: str) -> list[str]:
    """What follows each opening parenthesis, up to the next."""
    found = text.split("(")
    found[0] = _OUTSIDE + found[0]
    return found


class Lexer:
    def __init__(self, builder: Builder) -> None:
        self.known: dict[str, list[Token]] = {}  # by segment
        self._builder = builder
        self._words = {")": Token(CLOSE), "[": Token(OPEN_LIST), "]": Token(CLOSE_LIST)}

    def lex(self, segment: str) -> list[Token]:
        """For a segment that is not yet known."""
        if segment.startswith(_OUTSIDE):
            tokens, rest = [], segment[1:]
        else:
            head = _HEAD.match(segment)
            if head is None:
                raise DeclinedError
            tokens, rest = [self._opening(head)], segment[head.end() :]
        for sign in ")[]@=,":
            if sign in rest:
                rest = rest.replace(sign, f" {sign} ")
        for word in rest.split():
            tokens.append(self.word(word))
        if len(segment) <= LONGEST_KEPT:
            make_room(self.known)
            self.known[segment] = tokens
            self._builder.terms.charge(256 + len(segment))
        return tokens

    def _opening(self, head: re.Match[str]) -> Token:
        constant_width, digits, operator, width = head.groups()
        if constant_width:
            return Token(CONSTANT, "", self._builder.constant(constant_width, digits))
        kind = OPEN_READ if operator.rstrip("0123456789") in READS else OPEN
        return Token(kind, f"{operator} {width}" if width else operator)

    def word(self, word: str) -> Token:
        return self._words.get(word) or self._new_word(word)

    def _new_word(self, word: str) -> Token:
        if ":" not in word:
            token = Token(WORD, word)
        elif _LABEL.fullmatch(word):
            check_label(word[:-1])
            token = Token(LABEL)
            token.name = self.word(word[:-1])
        else:
            raise DeclinedError
        self._words[word] = token
        self._builder.terms.charge(160 + len(word))
        return token

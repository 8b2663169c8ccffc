"""Loads a Lark grammar, and words its syntax errors."""

from __future__ import annotations

import os
import threading
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer
from lark.exceptions import UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from parsers.text.names import shown
from parsers.text.units import Statement, place, text_of
from rewriter.errors import InputError

LOCK = threading.Lock()  # A grammar's parser is shared, and its actions hold the current statement.


class Actions(Transformer[Token, Any]):
    """What a grammar's rules build. It runs inside the LALR parser, so depth costs no recursion."""

    statement: Statement = ("", 1, 1)

    def locate(self, error: InputError, token: Token) -> InputError:
        if not error.line:
            error.line, error.column = place(self.statement, token.line or 1, token.column or 1)
        return error

    def error(self, cause: str, token: Token) -> InputError:
        return self.locate(InputError(cause), token)


@cache
def _parser(language: str, actions: Actions) -> Lark:
    path = os.path.join(os.path.dirname(__file__), "..", language, "grammar.lark")
    with open(path, encoding="utf-8") as file:
        return Lark(file.read(), parser="lalr", transformer=actions, maybe_placeholders=True)


def parse(language: str, actions: Actions, statement: Statement) -> Any:
    parser = _parser(language, actions)
    actions.statement = statement
    try:
        return parser.parse(text_of(statement))
    except UnexpectedInput as error:
        raise _explain(parser, error, statement) from None


def _explain(parser: Lark, error: UnexpectedInput, statement: Statement) -> InputError:
    text, first_line, _ = statement
    text = text.rstrip()
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        end = place(statement, text.count("\n") + 1, len(text) - text.rfind("\n"))
        return InputError(f"the statement that starts at line {first_line} is cut short", *end)
    expected: set[str] = set()
    if isinstance(error, UnexpectedToken):
        expected = error.expected
    elif isinstance(error, UnexpectedCharacters):
        expected = error.allowed
    wanted = sorted({_describe(parser, name) for name in expected})
    hint = f"; expected {' or '.join(wanted)}" if 0 < len(wanted) <= 5 else ""
    word = _word_at(text, error.pos_in_stream or 0)
    return InputError(f"unexpected {shown(word)}{hint}", *place(statement, error.line, error.column))


def _word_at(text: str, start: int) -> str:
    if text[start] in "()[]":
        return text[start]
    words = text[start : start + 60].split()
    return words[0].rstrip(")]") if words else text[start]


def _describe(parser: Lark, terminal: str) -> str:
    if terminal in ("$END", "<END-OF-FILE>"):
        return "the end of the statement"
    pattern = parser.get_terminal(terminal).pattern
    if pattern.type == "str":
        return repr(pattern.value)
    noun = terminal.lower().strip("_").replace("_", " ")
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"

"""Cuts a stream of text into commands, each as soon as its last parenthesis has come."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from parsers.text.names import shown
from parsers.text.units import Statement
from rewriter.errors import InputError, LimitError, past_limit

_BETWEEN_COMMANDS: Final = re.compile(r"[(;]|[^\s(;][^\n(;]*")
_IN_COMMAND: Final = re.compile(r'[()|";]')
_CLOSERS: Final = {"|": "|", '"': '"', ";": "\n"}


class OversizeError(LimitError):
    """A command is past the size limit. `start` is the part of it that was kept."""

    def __init__(self, cause: str, start: Statement) -> None:
        super().__init__(cause, *start[1:])
        self.start = start


class CommandCutter:
    """Unlike the splitter of logs, it never takes an open command for damage: the client may finish it."""

    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._depth = 0
        self._awaited = ""  # the character that ends the comment, string or quoted symbol that we are in
        self._pieces: list[str] = []  # of the open command
        self._size = 0
        self._start = (1, 1)  # its line and column
        self._line = self._column = 1  # of the next character

    def feed(self, text: str) -> Iterator[Statement | InputError]:
        position = taken = 0
        while position < len(text):
            if self._awaited:
                position = text.find(self._awaited, position) + 1
                if not position:
                    break
                self._awaited = ""
                continue
            token = (_IN_COMMAND if self._depth else _BETWEEN_COMMANDS).search(text, position)
            if token is None:
                break
            sign, position = token.group(), token.end()
            if not self._depth:
                self._advance(text[taken : token.start()])
                taken, self._start = token.start(), (self._line, self._column)
                if sign not in ("(", ";"):
                    yield InputError(f"unexpected {shown(sign.split()[0])}; expected '('", *self._start)
                    continue
            if sign in _CLOSERS:
                self._awaited = _CLOSERS[sign]
                continue
            self._depth += 1 if sign == "(" else -1
            if not self._depth:
                self._keep(text[taken:position])
                taken = position
                yield self._command()
        if self._depth:
            self._keep(text[taken:])
        else:
            self._advance(text[taken:])

    def finish(self) -> InputError | None:
        return InputError("this command is cut short", *self._start) if self._depth else None

    def _keep(self, piece: str) -> None:
        self._advance(piece)
        if self._size <= self._max_size:
            self._pieces.append(piece)
        self._size += len(piece)

    def _advance(self, text: str) -> None:
        lines = text.count("\n")
        self._line += lines
        self._column = len(text) - text.rfind("\n") if lines else self._column + len(text)

    def _command(self) -> Statement | InputError:
        text, size = "".join(self._pieces), self._size
        self._pieces, self._size = [], 0
        if size > self._max_size:
            cause = past_limit("the size of this command", size, self._max_size, "max-size").cause
            return OversizeError(cause, (text, *self._start))
        return text, *self._start

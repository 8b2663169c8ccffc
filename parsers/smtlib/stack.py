"""A script's assertion stack, as the text of its commands.

Units carry it as their context, which may only grow. So a `pop` appends a *cut*: an entry with no text,
which says how many of the commands in scope stay.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final

from parsers.text.units import Statement, text_of

SLACK: Final = 1 << 16  # characters of popped commands that a context may always hold
_INTRODUCTION: Final = re.compile(r"\((?:\s|;[^\n]*\n)*(?:declare|define)-")
_ASSERTION: Final = re.compile(r"\((?:\s|;[^\n]*\n)*assert")
_NAMES_ONLY: Final = "(assert (or true "  # It asserts nothing, but the terms in it still get their names.


def follow(in_scope: list[Statement], entries: Iterable[Statement]) -> int:
    """Applies entries of a context to `in_scope`. Returns how many of its commands were left untouched."""
    untouched = len(in_scope)
    for entry in entries:
        text, staying, _ = entry  # A cut has its number in place of a line.
        if text:
            in_scope.append(entry)
        else:
            del in_scope[staying:]
            untouched = min(untouched, len(in_scope))
    return untouched


class _Push:
    def __init__(self, start: int, levels: int) -> None:
        self.start = start  # the number of commands before it
        self.levels = levels


class AssertionStack:
    def __init__(self) -> None:
        self.context: list[Statement] = []
        self.depth = 0
        self.global_declarations = False
        self._commands: list[Statement] = []
        self._is_global: list[bool] = []  # for each command, whether the option was on when it came
        self._pushes: list[_Push] = []
        self._live_size = 0  # characters of the commands in scope
        self._popped_size = 0  # and of the others in the context

    def add(self, command: Statement) -> None:
        self._append(command, self.global_declarations)

    def withdraw(self, count: int) -> None:
        """Takes back the last `count` commands that were added."""
        self._cut(len(self._commands) - count)

    def push(self, levels: int) -> None:
        if levels:
            self._pushes.append(_Push(len(self._commands), levels))
            self.depth += levels

    def pop(self, levels: int) -> None:
        """`levels` is at most `depth`."""
        self.depth -= levels
        while levels:
            push = self._pushes.pop()
            self._retract(push.start)
            if push.levels > levels:
                self._pushes.append(_Push(len(self._commands), push.levels - levels))
            levels -= min(levels, push.levels)

    def reset_assertions(self) -> None:
        self._pushes, self.depth = [], 0
        self._retract(0)

    def _append(self, command: Statement, is_global: bool) -> None:
        self.context.append(command)
        self._commands.append(command)
        self._is_global.append(is_global)
        self._live_size += len(text_of(command))

    def _retract(self, start: int) -> None:
        """Takes back the commands from `start` on, but for the global names that they introduce."""
        popped = list(zip(self._commands[start:], self._is_global[start:], strict=True))
        self._cut(start)
        for command, is_global in popped:
            if is_global and (lasting := _lasting_part(command)):
                self._append(lasting, True)

    def _cut(self, count: int) -> None:
        size = sum([len(text_of(command)) for command in self._commands[count:]])
        if not size:
            return
        del self._commands[count:], self._is_global[count:]
        self._live_size -= size
        self._popped_size += size
        if self._popped_size > self._live_size + SLACK:
            self.context, self._popped_size = list(self._commands), 0
        else:
            self.context.append(("", count, 0))


def _lasting_part(command: Statement) -> Statement | None:
    """What a `pop` leaves of a command whose names are global."""
    text, line, column = command
    if _INTRODUCTION.match(text):
        return command
    assertion = _ASSERTION.match(text)
    if assertion is None or ":named" not in text:
        return None
    if text.startswith(_NAMES_ONLY):
        return command
    return _NAMES_ONLY + text[assertion.end() :] + ")", line, column

"""What a splitter cuts its input into. Units hold only text and plain values, so they can be shipped."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from rewriter.errors import InputError

# Its text, and the line and column at which that starts. `marshal` would not take a NamedTuple.
Statement = tuple[str, int, int]


def text_of(statement: Statement) -> str:
    return statement[0]


def error_at(statement: Statement, cause: str) -> InputError:
    _, line, column = statement
    return InputError(cause, line, column)


class Unit:
    """One query: its own statements, and `context[:count]`, the declarations and assertions in scope.

    A context is only ever appended to, so whoever has seen a part of that same list needs only the rest.
    """

    __slots__ = ("context", "count", "error", "file", "index", "language", "recorded", "statements")

    def __init__(self, language: str, statements: list[Statement], context: list[Any], count: int) -> None:
        self.language = language
        self.statements = statements
        self.context = context
        self.count = count
        self.file = ""
        self.index = 0
        self.error: InputError | None = None  # Set if it is too damaged to be worth reading.
        self.recorded: str | None = None  # The log's own result, if that was asked for.

    @property
    def line(self) -> int:
        _, line, _ = self.statements[0]
        return line

    def locate(self, error: InputError) -> InputError:
        """`error` with this file's name, and with this query's place if it has none of its own."""
        placed = error if error.line else error_at(self.statements[0], error.cause)
        return InputError(error.cause, placed.line, placed.column, self.file)


class Pause:
    """The input has nothing more for now, so whoever is waiting for answers should get them."""


# An InputError among the events is damage that belongs to no query.
Event = Unit | Pause | InputError


def queuing_units(events: Iterable[Event], queue: deque[Unit]) -> Iterator[Event]:
    """The same events. Answers come in their order, so the oldest unit in `queue` is the next one's."""
    for event in events:
        if isinstance(event, Unit):
            queue.append(event)
        yield event


def place(statement: Statement, line: int, column: int) -> tuple[int, int]:
    """The position in the file of a position in `statement`."""
    _, first_line, first_column = statement
    if line == 1:
        return first_line, first_column + column - 1
    return first_line + line - 1, column

"""Every error that the project raises on purpose."""

from __future__ import annotations


class MemSightError(Exception):
    """The base of them all. Its text is meant for the user."""


class InputError(MemSightError):
    """Input that cannot be read. Line and column count from 1; line 0 means that there is no place."""

    def __init__(self, cause: str, line: int = 0, column: int = 0, file: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.column = column
        self.file = file

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        return f"{place}: {self.cause}" if place else self.cause


class LimitError(InputError):
    """A query is past one of the stated limits."""


class TheoryError(InputError):
    """A sort or function belongs to a theory that is not supported."""


class UsageError(MemSightError):
    """An option has a value that cannot be used."""


class SolverMissingError(UsageError):
    """A solver is not installed. The text says how to get it."""


class UndecidedError(MemSightError):
    """The query has no answer that can be trusted."""


def past_limit(what: str, amount: int, limit: int, option: str) -> LimitError:
    return LimitError(f"{what} is {amount}, past the limit of {limit}; raise it with --{option}")

"""An assertion stack with a worker behind it."""

from __future__ import annotations

from typing import Any, cast

from memsight.answer import Answer
from memsight.child import Child, cause_of_death
from memsight.options import Options
from memsight.smt import worker
from parsers.smtlib.sexpressions import elements
from parsers.smtlib.stack import AssertionStack
from parsers.text.units import Statement, text_of
from rewriter.errors import InputError, LimitError, TheoryError, UndecidedError

_ERRORS = {kind.__name__: kind for kind in (InputError, LimitError, TheoryError)}


class StackSolver:
    """The stack holds text, so a worker that has died is replaced. Only the last model is lost with it."""

    def __init__(self, options: Options) -> None:
        self.stack = AssertionStack()
        self.has_answer = False  # whether the worker still has the last check's model or core
        self._options = options
        self._last_check: Statement = ("", 0, 0)
        self._timeout = options.timeout  # of that check
        self._core: tuple[list[str], list[str]] | None = None
        self._child: Child | None = None
        self._context: list[Statement] | None = None  # the one that the worker has,
        self._sent = 0  # and how much of it

    def close(self) -> int:
        child, self._child, self._context = self._child, None, None
        self.has_answer = False
        return 0 if child is None else child.stop()

    def add(self, commands: list[Statement]) -> list[InputError | None]:
        """Declarations, definitions and assertions. Returns the error of each; a bad one leaves no trace."""
        errors: list[InputError | None] = []
        while rest := commands[len(errors) :]:
            for command in rest:
                self.stack.add(command)
            try:
                accepted, error = self._request("add", len(rest))
            except UndecidedError:
                # The commands stay on the stack, unread, or the next check could give a wrong `sat`.
                accepted, error = len(rest), None
            errors += [None] * accepted
            if error is not None:
                self.stack.withdraw(len(rest) - accepted)
                errors.append(error)
        return errors

    def check(self, command: Statement, timeout: float | None) -> Answer:
        """The time limit is the shorter of `timeout` and that of the options."""
        self._last_check, self._core = command, None
        self._timeout = min(filter(None, [timeout, self._options.timeout]), default=None)
        try:
            answer = Answer(*self._result("check", (command, self._timeout)))
        except UndecidedError as death:
            answer = Answer("unknown", str(death))
        self.has_answer = True
        if answer.result == "unknown":
            self.close()
        return answer

    def values(self, get_value: Statement) -> list[str]:
        """Of the terms that it lists, in the model of the last check."""
        return cast("list[str]", self._result("values", get_value))

    def model(self) -> list[tuple[str, str]]:
        """Each declared name, with the rest of its `define-fun`."""
        return cast("list[tuple[str, str]]", self._result("model", None))

    def core(self) -> tuple[list[str], list[str]]:
        """The names in the last check's core, and those of its assumptions that are in it."""
        if self._core is None:  # The worker can tell it only once.
            _, *operands = elements(text_of(self._last_check)) or [""]
            assumptions = [term for listed in operands for term in elements(listed) or []]
            self._core = self._result("core", assumptions)
        return self._core

    def _result(self, method: str, argument: object) -> Any:
        result, error = self._request(method, argument)
        if error is not None:
            raise error
        return result

    def _request(self, method: str, argument: object) -> tuple[Any, InputError | None]:
        """Raises UndecidedError if the worker dies."""
        if self._child is None:
            self._child = Child(lambda parent: worker.serve(parent, self._options))
        context = self.stack.context
        is_same = context is self._context
        additions = context[self._sent if is_same else 0 :]
        self._context, self._sent = context, len(context)
        reply = self._child.call((method, is_same, additions, argument))
        if reply is None:
            raise UndecidedError(cause_of_death(self.close(), self._timeout))
        result, error = reply
        if error is None:
            return result, None
        kind, *details = error
        return result, _ERRORS[kind](*details)

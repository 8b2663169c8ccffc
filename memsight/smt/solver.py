"""An assertion stack with a session behind it. It knows terms and models, but no responses."""

from __future__ import annotations

import gc
import signal
from typing import NoReturn

from memsight.answer import Answer
from memsight.engine.session import Session
from memsight.options import Options
from memsight.smt.values import value_text
from memsight.workers.loop import answer_in_time
from parsers.smtlib.reader import SmtlibReader
from parsers.smtlib.scope import Sort
from parsers.smtlib.stack import AssertionStack
from parsers.text.units import Statement, Unit
from rewriter.errors import InputError, MemSightError
from rewriter.terms.term import Term


class _TimeoutError(MemSightError):
    """Not an UndecidedError, which the engine may take for one solver's failure."""


class StackSolver:
    """The stack holds text, so a session that has failed or grown too large is simply replaced."""

    def __init__(self, options: Options) -> None:
        self.stack = AssertionStack()
        self._options = options
        self._session = Session(options, interactive=True)
        signal.signal(signal.SIGALRM, self._time_out)

    def _time_out(self, *_: object) -> NoReturn:
        raise _TimeoutError(f"timeout after {self._options.timeout:g} s")

    def close(self) -> None:
        self._session.close()

    def restart(self) -> None:
        self.close()
        self._session = Session(self._options, interactive=True)
        gc.collect()

    def _reader(self) -> SmtlibReader:
        """Brought up to the stack."""
        reader = self._session.workspace.smtlib_reader()
        reader.enter(self.stack.context, len(self.stack.context))
        return reader

    def add(self, command: Statement) -> None:
        """A declaration, definition or assertion. One that raises an error leaves no trace."""
        self.stack.add(command)
        try:
            self._reader()
        except (InputError, MemoryError):
            self.stack.withdraw_last()
            raise

    def check(self, command: Statement) -> Answer:
        unit = Unit("smtlib", [command], self.stack.context, len(self.stack.context))
        answer, is_sound = answer_in_time(self._session, unit, self._options.timeout)
        if not is_sound:
            self.restart()
        return answer

    def values(self, get_value: Statement) -> list[str]:
        """Of the terms that it lists, in the model of the last check."""
        return [self._value(term, sort) for term, sort in self._reader().asked_terms(get_value)]

    def model(self) -> list[tuple[str, Sort, str]]:
        """The name, sort and value of each declared constant."""
        scope = self._reader().scope
        return [
            (name, scope.sort_of[name], self._value(scope.constants[name], scope.sort_of[name]))
            for name in scope.declared
        ]

    def _value(self, term: Term, sort: Sort) -> str:
        return value_text(self._session.script_solver().evaluator_for([term]), term, sort)

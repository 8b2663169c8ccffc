"""The worker's side of `memsight smt`. It holds the terms and models; the parent words the responses."""

from __future__ import annotations

from typing import Any

from memsight.child import Parent
from memsight.engine.session import Session
from memsight.options import Options
from memsight.smt.cores import assertion_name, narrow
from memsight.smt.values import definition_text, value_text
from memsight.workers import loop
from parsers.smtlib.flattening import Flattening
from parsers.smtlib.reader import SmtlibReader
from parsers.text.units import Statement, Unit
from rewriter.errors import InputError, TheoryError
from rewriter.terms.term import Term


def serve(parent: Parent, options: Options) -> None:
    """A request names a method of `_Stack`. A reply has its result, and the error that it raised or None."""
    loop.set_limits(options)
    stack = _Stack(options)
    for method, same_context, additions, argument in parent.messages():
        if not same_context:
            stack.context = []
        stack.context += additions
        try:
            parent.send((getattr(stack, method)(argument), None))
        except InputError as error:
            parent.send((stack.accepted, (type(error).__name__, error.cause, error.line, error.column)))


class _Stack:
    def __init__(self, options: Options) -> None:
        self.context: list[Any] = []
        self.accepted = 0  # of the commands that `add` was last given
        self._timeout: float | None = None  # of the last check
        self._session = Session(options)

    def _reader(self, count: int) -> SmtlibReader:
        """The reader, with the first `count` entries of the context in its scope."""
        reader = self._session.workspace.smtlib_reader()
        reader.enter(self.context, count)
        return reader

    def add(self, count: int) -> int:
        """Reads the last `count` commands, each within the limits."""
        self.accepted = 0
        for end in range(len(self.context) - count + 1, len(self.context) + 1):
            self._reader(end)
            self.accepted += 1
        return count

    def check(self, request: tuple[Statement, float | None]) -> tuple[str, str | None]:
        command, self._timeout = request
        unit = Unit("smtlib", [command], self.context, len(self.context))
        answer, _ = loop.answer_in_time(self._session, unit, self._timeout)
        if answer.result == "error":
            try:
                self._reader(len(self.context)).flatten()
            except TheoryError as error:  # The assertions are at fault, together, and not this command.
                return "unknown", error.cause
        return answer.result, answer.reason

    def core(self, assumptions: list[str]) -> tuple[list[str], list[str]]:
        """The names in the last check's core, and those of its assumptions that are in it."""
        reader = self._reader(len(self.context))
        asked = reader.asked_terms((f"(get-value ({' '.join(assumptions)}))", 1, 1)) if assumptions else []
        assumed = [term for term, _ in asked]
        asserted = reader.scope.assertions
        count = len(asserted)
        # The session knows flattened assertions, whose places are not those of the script's.
        places = range(count + len(assumed)) if reader.flattening else self._session.core()
        blamed = {place: asserted[place] if place < count else assumed[place - count] for place in places}
        core = set(narrow(list(blamed.values()), self._refutes))
        commands = [reader.command_of(place) for place in places if place < count and blamed[place] in core]
        names = [name for name in map(assertion_name, commands) if name is not None]
        return names, [text for text, term in zip(assumptions, assumed, strict=True) if term in core]

    def _refutes(self, assertions: list[Term]) -> bool:
        with loop.deadline(self._timeout):
            return self._session.refutes(Flattening(self._session.workspace.terms, assertions).assertions)

    def values(self, get_value: Statement) -> list[str]:
        reader, model = self._reader(len(self.context)), self._session.model()
        return [value_text(model, reader.request(term), sort) for term, sort in reader.asked_terms(get_value)]

    def model(self, _: None) -> list[tuple[str, str]]:
        reader, model = self._reader(len(self.context)), self._session.model()
        declared = {name: reader.scope.declaration(name) for name in reader.scope.declared}
        return [(name, definition_text(model, reader.request(d.term), d)) for name, d in declared.items()]

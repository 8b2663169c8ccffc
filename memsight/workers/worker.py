"""The parent's handle on one worker process."""

from __future__ import annotations

import signal
from typing import Any

from memsight.answer import Answer
from memsight.child import Child, cause_of_death
from memsight.options import Options
from memsight.workers import loop
from parsers.text.units import Unit


class Worker:
    """Answers come back in the order of the units. No method blocks for long: poll the `child`.

    Forking starts it faster, but is safe only in a process with no threads.
    """

    def __init__(self, options: Options, fork: bool) -> None:
        self._timeout = options.timeout
        self.child = Child(loop.serve, fork=fork)
        self.child.widen_pipes()
        self.child.send(options.keywords())
        self.retired = False  # It exited after an `unknown`, so the next unit did not kill it.
        self._context: list[Any] | None = None
        self._count = 0

    @property
    def ended(self) -> bool:
        """Whether it will answer no more."""
        return self.retired or self.child.hung_up

    def send(self, units: list[Unit]) -> None:
        batch = []
        for unit in units:
            same = unit.context is self._context and unit.count >= self._count
            additions = unit.context[self._count if same else 0 : unit.count]
            batch.append((unit.file, unit.language, unit.statements, same, additions))
            self._context, self._count = unit.context, unit.count
        self.child.send(batch)

    def receive(self) -> list[Answer]:
        answers: list[Answer] = []
        for fields, sound in self.child.receive():
            answers.append(Answer.from_fields(fields))
            self.retired = not sound
        return answers

    def stop(self, overdue: bool = False) -> Answer:
        """Kill it, and return the answer for the unit that it was working on."""
        status = self.child.stop()
        if overdue:
            status = -signal.SIGALRM
        answer = Answer("unknown", cause_of_death(status, self._timeout))
        if self._timeout is not None and status == -signal.SIGALRM:
            answer.seconds["solve"] = self._timeout
        return answer

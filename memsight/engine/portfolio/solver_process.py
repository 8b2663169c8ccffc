"""A solver in a process of its own, so that it can be paused or killed at no cost to the session."""

from __future__ import annotations

import os
import resource
import signal
from typing import Any

from backends import registry
from backends.base import Backend
from memsight.child import Child, Parent, cause_of_death
from memsight.engine.portfolio import solver_loop
from rewriter.encode.problem import Problem
from rewriter.errors import UndecidedError
from rewriter.terms import ops
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder


class SolverProcess:
    """It starts when it is first asked, and again after `stop`. Each term is sent to it once."""

    def __init__(
        self, name: str, location: str, strategy: int, as_read: bool = False, on_integers: bool = False
    ) -> None:
        self.name = name
        self.strategy = strategy
        self.as_read = as_read  # Whether it is given queries as they were read, and not rewritten.
        self.on_integers = on_integers  # Whether it is given their relaxation to integers.
        self.child: Child | None = None
        self.busy = False
        self.paused = False
        self.megabytes = 0  # the most that it has held beyond what it shares with this process
        self.model: Model | None = None  # of the last problem that it answered
        self._location = location
        self._sent: set[Term] = set()
        self._inputs: dict[int, Term] = {}  # by their ids
        self._shared_megabytes = 0

    def _main(self, parent: Parent) -> None:
        solver_loop.serve(parent, self.name, self._backend)

    def _backend(self) -> Backend:
        plain = registry.backend_of(self.name)
        kind = plain.on_integers() if self.on_integers else plain
        assert kind is not None
        backend = kind(self._location)
        backend.strategy, backend.as_read = self.strategy, self.as_read
        return backend

    def start(self) -> Child:
        if self.child is None:
            self._shared_megabytes = _resident_megabytes(os.getpid())
            try:
                self.child = Child(self._main)
            except OSError as error:
                raise UndecidedError(f"cannot start {self.name}: {error.strerror}") from None
            self.child.widen_pipes()
        return self.child

    def ask(self, problem: Problem) -> int:
        """Returns at once, with the number of terms that were new to it."""
        if self.child is not None and self.child.has_ended():  # It was killed while it had nothing to do.
            self.stop()
        child = self.start()
        new = postorder(problem.conjuncts, self._sent)
        self._sent.update(new)
        described: list[Any] = []
        for term in new:
            if term.op == ops.VAR or term.op == ops.ARRAY:
                self._inputs[term.id] = term
                described.append((term.id, term.op, term.width, term.payload, (term.name, term.index_width)))
            elif term.op == ops.TABLE:
                described.append((term.id, term.op, term.width, term.cells, [term.args[0].id]))
            else:
                described.append((term.id, term.op, term.width, term.payload, [arg.id for arg in term.args]))
        lists = [
            [term.id for term in terms] for terms in (problem.conjuncts, problem.variables, problem.tables)
        ]
        child.send((described, lists, problem.has_arrays, problem.wants_model))
        self.busy = True
        return len(new)

    def is_being_asked(self) -> bool:
        """Whether some of its question has yet to go down the pipe."""
        return self.child is not None and bool(self.child.unsent)

    def has_answered(self) -> bool:
        """Moves what its pipes allow. Raises UndecidedError if it has given up or died."""
        child = self.child
        assert child is not None
        if child.unsent:
            child.flush()
        for failure, cells, megabytes in child.receive():
            self.busy = False
            self.megabytes = max(self.megabytes, megabytes)
            if failure is not None:
                self.stop()  # After an error, a solver's state cannot be trusted.
                raise UndecidedError(failure)
            self.model = (
                None if cells is None else {(self._inputs[at], index): value for at, index, value in cells}
            )
            return True
        if child.hung_up:
            raise UndecidedError(cause_of_death(self.stop()))
        return False

    def weigh(self) -> None:
        if self.child is not None:
            self.megabytes = max(self.megabytes, _resident_megabytes(self.child.pid) - self._shared_megabytes)

    def set_paused(self, paused: bool) -> None:
        if self.child is not None and paused != self.paused:
            self.child.signal_group(signal.SIGSTOP if paused else signal.SIGCONT)
            self.paused = paused

    def stop(self) -> int:
        child, self.child = self.child, None
        self.busy = self.paused = False
        self.megabytes = 0
        self._sent, self._inputs = set(), {}
        return 0 if child is None else child.stop()


def _resident_megabytes(pid: int) -> int:
    with open(f"/proc/{pid}/statm", "rb") as file:
        return (int(file.read().split()[1]) * resource.getpagesize()) >> 20

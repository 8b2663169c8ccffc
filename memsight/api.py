"""The functions that `import memsight` offers. Their keywords are those of `Options`."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from backends import registry
from memsight.answer import Answer
from memsight.options import Options
from memsight.workers.supervisor import Supervisor
from parsers.splitting import Text, split_files, split_text
from parsers.text.units import Event
from rewriter.errors import InputError

Path = str | os.PathLike[str]
TEXT = "<text>"


class InputWarning(UserWarning):
    """Damage that belongs to no query, such as a compressed log that is cut short."""


class Solver:
    """Keeps its workers, and so their caches, from call to call. Close it, or use it in `with`."""

    def __init__(self, **options: Any) -> None:
        self._options = Options(**options)
        self._idle = [Supervisor(self._options)]
        self._busy: list[Supervisor] = []
        self._closed = False

    def solve(self, *paths: Path, check: bool = False) -> Iterator[Answer]:
        """An answer for each query of the files or `klee-out-N` folders, in order, as they are found."""
        return self._answers(split_files(_existing(paths), self._options.limits(), check))

    def solve_text(self, text: Text, *, check: bool = False) -> list[Answer]:
        return list(self._answers(split_text(text, TEXT, self._options.limits(), check)))

    def _answers(self, events: Iterable[Event]) -> Iterator[Answer]:
        with self._supervisor() as supervisor:
            for outcome in supervisor.run(events):
                if isinstance(outcome, Answer):
                    yield outcome
                elif isinstance(outcome, InputError):
                    warnings.warn(str(outcome), InputWarning, stacklevel=2)

    @contextmanager
    def _supervisor(self) -> Iterator[Supervisor]:
        """A call that begins while another is unfinished gets workers of its own."""
        try:
            supervisor = self._idle.pop()
        except IndexError:
            supervisor = Supervisor(self._options)
        self._busy.append(supervisor)
        try:
            yield supervisor
        finally:
            self._busy.remove(supervisor)
            if self._closed:
                supervisor.close()
            else:
                self._idle.append(supervisor)

    def close(self) -> None:
        self._closed = True
        for supervisor in self._idle + self._busy:
            supervisor.close()

    def __enter__(self) -> Solver:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _existing(paths: Iterable[Path]) -> list[str]:
    names = [os.fsdecode(path) for path in paths]
    for name in names:
        if name != "-" and not os.access(name, os.R_OK):
            raise InputError("no such file, or it cannot be read", file=name)
    return names


def solve(*paths: Path, check: bool = False, **options: Any) -> Iterator[Answer]:
    """An answer for each query of the files or `klee-out-N` folders, in order, as they are found."""
    solver = Solver(**options)
    answers = solver.solve(*paths, check=check)  # Bad arguments are refused now, not at the first answer.

    def closing() -> Iterator[Answer]:
        with solver:
            yield from answers

    return closing()


def solve_text(text: Text, *, check: bool = False, **options: Any) -> list[Answer]:
    with Solver(**options) as solver:
        return solver.solve_text(text, check=check)


def _rewritten(events: Iterable[Event], options: Options, to: str) -> Iterator[str]:
    from memsight.engine.printing import rewrite_all

    for outcome in rewrite_all(events, options, to):
        if isinstance(outcome, InputError):
            raise outcome
        if isinstance(outcome, str):
            yield outcome


def rewrite(*paths: Path, to: str = "smt2", **options: Any) -> Iterator[str]:
    """The text of each query after rewriting. Raises InputError at the first that cannot be read."""
    settings = Options(**options)
    return _rewritten(split_files(_existing(paths), settings.limits()), settings, to)


def rewrite_text(text: Text, *, to: str = "smt2", **options: Any) -> list[str]:
    settings = Options(**options)
    return list(_rewritten(split_text(text, TEXT, settings.limits()), settings, to))


def solvers() -> list[str]:
    """The names of the solvers that are installed."""
    return registry.installed()

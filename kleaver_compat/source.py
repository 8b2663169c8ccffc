"""The input file: its queries, and its errors in kleaver's form."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from memsight import InputError, UsageError
from memsight.display import printable
from parsers.splitting import STDIN, split_chunks
from parsers.text import decoding
from parsers.text.limits import Limits
from parsers.text.units import Event, Unit

if TYPE_CHECKING:
    from memsight.engine.workspace import Workspace
    from rewriter.terms.query import Query

MOST_ERRORS = 19  # are shown; all are counted


class InputFile:
    def __init__(self, descriptor: int, path: str) -> None:
        self.name = STDIN if path == "-" else path
        self._descriptor = descriptor
        self._workspace: Workspace | None = None
        self._errors: set[str] = set()

    def events(self) -> Iterator[Event]:
        for event in split_chunks(decoding.read_chunks(self._descriptor), self.name, Limits()):
            if isinstance(event, Unit) and event.language != "kquery":
                raise UsageError(f"error: {printable(self.name)} is SMT-LIB, which `memsight solve` reads")
            yield event

    def read(self, unit: Unit) -> tuple[Workspace, Query]:
        """Parse it in this process. Raises InputError, with its place."""
        from memsight.engine.workspace import Workspace

        if self._workspace is None or self._workspace.is_full():
            self._workspace = Workspace("arrays", Limits())
        try:
            return self._workspace, self._workspace.read(unit)
        except InputError as error:
            raise unit.locate(error) from None

    def complain(self, error: InputError | str) -> None:
        """A string is an InputError as a worker sends it. kleaver counts columns from 0."""
        place, _, cause = str(error).removeprefix(self.name).partition(": ")
        if place:
            line, _, column = place.rpartition(":")
            place = f"{line}:{int(column) - 1}"
        message = printable(f"{self.name}{place}: error: {cause}")
        if message not in self._errors:  # A damaged declaration spoils each query that uses it.
            self._errors.add(message)
            if len(self._errors) <= MOST_ERRORS:
                sys.stdout.flush()
                print(message, file=sys.stderr)

    def status(self) -> int:
        """Call it last."""
        if self._errors:
            sys.stdout.flush()
            print(f"{printable(self.name)}: parse failure: {len(self._errors)} errors.", file=sys.stderr)
        return int(bool(self._errors))

"""Turns the shim's spool into a KQuery log, in a process of its own, so that KLEE never waits for it."""

from __future__ import annotations

import gc
import os
import time
from itertools import chain

from memsight.child import Child, Parent
from memsight.live import report as shim
from memsight.live.recording.log_file import LogFile
from memsight.live.reporting.summary import say
from memsight.live.spool import Entry, Spool
from memsight.options import UNLIMITED
from memsight.server import protocol
from memsight.server.request_printer import RequestPrinter
from parsers.text.limits import Limits
from parsers.wire.requests import Requests
from rewriter.errors import InputError


class Recorder:
    """The launcher's handle on that process."""

    def __init__(self, log: LogFile, spool: int, report: shim.Report) -> None:
        self.log = log
        self._spool = Spool(spool)
        self._report = report
        kept = (*self._spool.descriptors, *([] if log.descriptor is None else [log.descriptor]))
        self.child = Child(self._main, keep=kept)
        if log.descriptor is not None:
            os.close(log.descriptor)

    def finish(self) -> None:
        """KLEE has ended. The process ends once it has written the rest."""
        self._spool.finish()

    def stop(self) -> float | None:
        """The CPU seconds that it took, or None if it did not get to its end."""
        told = self.child.receive()
        self.child.stop()
        return told[0] if told else None

    def _main(self, parent: Parent) -> None:
        gc.disable()
        try:
            self._record()
        except OSError as error:
            self._report.log_ended = True
            say(f"the log is cut short: {error.strerror}; the run goes on")
        parent.send(time.process_time())

    def _record(self) -> None:
        printer = _LogPrinter()
        batches = filter(None, self._spool.batches())
        first = next(batches, [])
        if not self._report.started_at:
            self.log.abandon()
            return
        with self.log.begin(self._report.folder()) as file:
            for batch in chain([first], batches):
                for entry in batch:
                    file.write(printer.text(entry).encode())
                file.flush()  # If everything is killed, the log still has the current query.


class _LogPrinter:
    """Prints queries and results with the same comments as KLEE's own logs."""

    def __init__(self) -> None:
        # No limits: the user will want to see a query that the server refused as too large.
        self._printer = RequestPrinter(Limits(UNLIMITED, UNLIMITED, UNLIMITED, UNLIMITED))
        self._requests = Requests(UNLIMITED)
        self._newest = -1

    def text(self, entry: Entry) -> str:
        return _result(entry) if entry.is_result else self._query(entry)

    def _query(self, entry: Entry) -> str:
        unit = self._requests.decode(entry.body[4:])
        if entry.query == self._newest:  # It was resent.
            return ""
        self._newest = entry.query
        heading = f"# Query {entry.query} -- Type: InitialValues\n"
        try:
            return heading + self._printer.text(unit)
        except InputError as error:
            say(f"query {entry.query} is missing from the log: {error}")
            return heading


def _result(entry: Entry) -> str:
    elapsed = f"Elapsed: {entry.nanoseconds / 1e9:e}s"
    if entry.status in (protocol.SAT, protocol.UNSAT):
        return f"#   OK -- {elapsed}\n#   Solvable: {'true' if entry.status == protocol.SAT else 'false'}\n\n"
    reason = "SOLVER TIMEOUT" if entry.status in (shim.TIMEOUT, shim.CUT_OFF) else "OPERATION FAILED"
    return f"#   FAIL -- {elapsed}\n#   Failure reason: {reason}\n\n"

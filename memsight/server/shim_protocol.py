"""The server's side of the shim's protocol. The client's process is itself the worker, which saves a hop
on every query: if it dies, the daemon closes the connection and the shim resends."""

from __future__ import annotations

import math
import os
import socket
from struct import pack
from time import monotonic
from typing import TYPE_CHECKING, Any

from backends import registry
from memsight.answer import DISPUTED, Answer
from memsight.engine.session import Session
from memsight.options import Options
from memsight.server import protocol
from memsight.workers import loop
from parsers.wire import reader  # noqa: F401 - loaded now, and not in the first query's time
from parsers.wire.requests import PRINT, SOLVE, Requests, WireUnit
from rewriter.errors import InputError, past_limit

if TYPE_CHECKING:
    from memsight.engine.verification import Verifier
    from memsight.server.request_printer import RequestPrinter

WEIGHING_INTERVAL = 0.02  # seconds
TELLING_SECONDS = 0.001  # Less is told later, with more, since telling takes time too.
_STATUS = {"unknown": protocol.UNKNOWN, "error": protocol.REFUSED}
_FAILURES = (protocol.UNKNOWN, protocol.REFUSED, protocol.DISPUTED)
_SOLVE, _START = SOLVE.to_bytes(4, "little"), protocol.START.to_bytes(4, "little")


def converse(connection: socket.socket, options: Options) -> None:
    """The magic has been read. Returns at the end of the input or after the first failure."""
    source = open(connection.fileno(), "rb", closefd=False)  # noqa: SIM115 - `makefile` is slower
    version = int.from_bytes(source.read(4), "little")
    worker = _Worker(connection, options)
    milliseconds = min(math.ceil((options.timeout or 0) * 1000), (1 << 32) - 1)
    connection.sendall(protocol.SERVER_HELLO.pack(protocol.MAGIC, protocol.SHIM_VERSION, milliseconds))
    while version == protocol.SHIM_VERSION and len(prefix := source.read(4)) == 4:
        size = int.from_bytes(prefix, "little")
        try:
            if size > options.max_size:
                raise past_limit("the size of the request", size, options.max_size, "max-size")
            message = source.read(size)
            if len(message) < size:
                raise InputError("the request is cut short")
            if message.startswith(_START):
                worker.take_start(message[len(_START) :])
                continue
            status, body = worker.respond(message)
        except InputError as error:
            status, body = protocol.REFUSED, str(error).encode()
        connection.sendall(worker.take_counts() + _message(status, body))
        if status in _FAILURES:
            return


def _message(status: int, body: bytes) -> bytes:
    return protocol.REPLY.pack(4 + len(body), status) + body


class _Worker:
    def __init__(self, connection: socket.socket, options: Options) -> None:
        self._connection = connection
        self._options = options
        self._requests = Requests(options.max_size)
        self._session = self._new_session()
        self._verifier: Verifier | None = None
        self._printer: RequestPrinter | None = None
        self._start: list[tuple[int, int, int]] | None = None  # for the next query
        self._gives_details = False
        self._counts: list[bytes] = []
        self._next_weighing = 0.0
        self._seconds_by: dict[str, float] = {}  # that the client has not been told of

    def take_start(self, cells: bytes) -> None:
        if len(cells) % protocol.CELL.size:
            raise InputError("the model to start from ends within a cell")
        self._start = list(protocol.CELL.iter_unpack(cells))

    def respond(self, message: bytes) -> tuple[int, bytes]:
        """The reply's status and body. Raises InputError."""
        kind = int.from_bytes(message[:4], "little")
        if kind == protocol.DETAILS:
            return self._start_details(os.fsdecode(message[4:]))
        if kind in (protocol.NEEDED, protocol.VERBATIM):
            message = _SOLVE + message[4:]  # They differ only in how they are answered.
        unit = self._requests.decode(message)
        unit.start, self._start = self._start, None
        return self._print(unit) if kind == PRINT else self._solve(unit, kind)

    def take_counts(self) -> bytes:
        """The notice that goes before the reply, if there is anything to tell."""
        if not self._counts:
            return b""
        counts, self._counts = self._counts, []
        return _message(protocol.COUNTS, b"".join(counts))

    def _start_details(self, folder: str) -> tuple[int, bytes]:
        self._gives_details = True
        if folder:
            self._options = self._options.replace(verify_folder=folder)
        self._count(f"{protocol.SOLVER_QUERIES} {_short_name(registry.resolve(self._options.solver)[0])}", 0)
        return protocol.TEXT, b""

    def _solve(self, unit: WireUnit, kind: int) -> tuple[int, bytes]:
        is_needed = kind != SOLVE
        if kind == protocol.VERBATIM:
            answer = self._second_opinion().solve(unit)
            answer.method_seconds["solver"] = sum(answer.solver_seconds.values())
        else:
            answer, _ = loop.answer_in_time(self._session, unit, None if is_needed else self._options.timeout)
        if self._options.verify and answer.result == "unsat":
            self._notify(protocol.VERIFYING)
            start = monotonic()
            self._second_opinion().verify(unit, answer, wants_model=is_needed)
            answer.method_seconds["verifying"] = monotonic() - start
        if self._gives_details:
            self._count_answer(answer)
        if answer.result == "sat":
            if answer.verification == DISPUTED:
                self._notify(protocol.WARNING, f"{answer.reason}; KLEE gets that solver's checked model")
                self._session.close()
                self._session = self._new_session()  # The old one may remember its wrong answer.
            return protocol.SAT, _cells(answer.model or {})
        if answer.result == "unsat":
            # A second solver has confirmed only the whole query, so the client may conclude no more.
            is_whole = self._options.verify or kind == protocol.VERBATIM
            places = range(len(unit.roots)) if is_whole else self._session.core()
            return protocol.UNSAT, pack(f"<{len(places)}I", *places)
        is_disputed = self._gives_details and answer.verification == DISPUTED
        status = protocol.DISPUTED if is_disputed else _STATUS[answer.result]
        return status, (answer.reason or "").encode(errors="replace")

    def _notify(self, status: int, text: str = "") -> None:
        if self._gives_details:
            self._connection.sendall(_message(status, text.encode(errors="replace")))

    def _new_session(self) -> Session:
        session = Session(self._options.replace(verify=False, verify_with=None))  # `_solve` sees to that.
        if self._options.timeout is not None:
            session.portfolio.start()  # Loading it is not the next query's time.
        return session

    def _second_opinion(self) -> Verifier:
        if self._verifier is None:
            from memsight.engine import verification

            self._verifier = verification.Verifier(self._options)
        return self._verifier

    def _count_answer(self, answer: Answer) -> None:
        for solver, seconds in answer.solver_seconds.items():
            self._count(f"{protocol.SOLVER_QUERIES} {_short_name(solver)}", 1)
            self._count(f"{protocol.SOLVER_TIME} {_short_name(solver)}", round(seconds * 1e9))
        if answer.by_clock:
            self._count(protocol.BY_CLOCK, 1)
        if answer.verification:
            self._count(f"{protocol.VERIFICATION} {answer.verification}", 1)
        answer.add_seconds(self._seconds_by)
        if sum(self._seconds_by.values()) >= TELLING_SECONDS:
            for name, seconds in self._seconds_by.items():
                self._count(f"{protocol.TIME_BY} {name}", round(seconds * 1e9))
            self._seconds_by = {}
        if (now := monotonic()) >= self._next_weighing:
            self._next_weighing = now + WEIGHING_INTERVAL
            self._count(protocol.PEAK_MEGABYTES, 0, self._session.peak_megabytes())

    def _count(self, name: str, more: int, least: int = 0) -> None:
        self._counts.append(protocol.COUNT.pack(name.encode(errors="replace"), more, least))

    def _print(self, unit: WireUnit) -> tuple[int, bytes]:
        if self._printer is None:
            from memsight.server import request_printer

            self._printer = request_printer.RequestPrinter(self._options.limits())
        return protocol.TEXT, self._printer.text(unit).encode()


def _short_name(solver: str) -> str:
    """A solver may be a command line, of which the program's name must do."""
    return os.path.basename(solver.split()[0]).encode("ascii", "replace").decode()[:32]


def _cells(model: dict[str, Any]) -> bytes:
    """The cells that are not 0."""
    found = [
        protocol.CELL.pack(int(node), index, value)
        for node, cells in model.items()
        for index, value in (enumerate(cells) if isinstance(cells, list) else cells.items())
        if value
    ]
    return b"".join(found)

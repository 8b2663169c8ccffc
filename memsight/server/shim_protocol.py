"""The server's side of the shim's protocol. The client's process is itself the worker, which saves a hop
on every query: if it dies, the daemon closes the connection and the shim resends."""

from __future__ import annotations

import math
import socket
from typing import Any

from memsight.engine.session import Session
from memsight.engine.workspace import BUDGET, Workspace
from memsight.options import Options
from memsight.server import protocol
from memsight.workers import loop
from parsers.wire.requests import PRINT, Requests, WireUnit
from rewriter.errors import InputError, past_limit

_STATUS = {"unsat": protocol.UNSAT, "unknown": protocol.UNKNOWN, "error": protocol.REFUSED}


def converse(connection: socket.socket, options: Options) -> None:
    """The magic has been read. Returns at the end of the input or after the first failure."""
    source = connection.makefile("rb")
    version = int.from_bytes(source.read(4), "little")
    worker = _Worker(options)
    milliseconds = min(math.ceil((options.timeout or 0) * 1000), (1 << 32) - 1)
    connection.sendall(protocol.SERVER_HELLO.pack(protocol.MAGIC, protocol.VERSION, milliseconds))
    requests = Requests(options.max_size)
    while version == protocol.VERSION and len(prefix := source.read(4)) == 4:
        size = int.from_bytes(prefix, "little")
        try:
            if size > options.max_size:
                raise past_limit("the size of the request", size, options.max_size, "max-size")
            message = source.read(size)
            if len(message) < size:
                raise InputError("the request is cut short")
            unit = requests.decode(message)
            status, body = worker.print(unit) if unit.kind == PRINT else worker.solve(unit)
        except InputError as error:
            status, body = protocol.REFUSED, str(error).encode()
        connection.sendall(protocol.REPLY.pack(4 + len(body), status) + body)
        if status in (protocol.UNKNOWN, protocol.REFUSED):
            return


class _Worker:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._session = Session(options)
        self._printing: Workspace | None = None  # Its own terms, so that recording a run changes no model.
        if options.timeout is not None:
            self._session.portfolio.start()  # Before the greeting: loading it is not the first query's time.

    def solve(self, unit: WireUnit) -> tuple[int, bytes]:
        answer, _ = loop.answer_in_time(self._session, unit, self._options.timeout)
        if answer.result == "sat":
            return protocol.SAT, _cells(answer.model or {})
        return _STATUS[answer.result], (answer.reason or "").encode(errors="replace")

    def print(self, unit: WireUnit) -> tuple[int, bytes]:
        import gc

        from parsers.kquery.printer import print_query

        if self._printing is None or self._printing.size() > BUDGET:
            self._printing = Workspace("arrays", self._options.limits())
            gc.collect()
        return protocol.TEXT, print_query(self._printing.terms, self._printing.read(unit)).encode()


def _cells(model: dict[str, Any]) -> bytes:
    """The cells that are not 0, in ascending order."""
    found = [
        (int(node), index, value)
        for node, cells in model.items()
        for index, value in (enumerate(cells) if isinstance(cells, list) else cells.items())
        if value
    ]
    return b"".join([protocol.CELL.pack(*cell) for cell in sorted(found)])

"""`memsight solve --server`: a client of the text protocol."""

from __future__ import annotations

import json
import os
import select
import socket
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from memsight.answer import CONFIRMED, DISPUTED, UNFINISHED, Answer
from memsight.server import protocol, sockets
from memsight.workers.supervisor import Outcome
from parsers.splitting import STDIN, find_logs
from parsers.text.decoding import CHUNK
from parsers.text.units import Pause
from rewriter.errors import InputError

_FIELDS = ("file", "index", "line", "model", "solver", "encoding", "seconds", "stages")


def solve_files(server: str, paths: Iterable[str], check: bool) -> Iterator[Outcome]:
    """What `Supervisor.run` would give for these files. Each has a connection of its own."""
    for path in paths:
        try:
            if path == "-":
                yield from _solve(server, 0, STDIN, check)
            elif os.path.isdir(path):
                yield from solve_files(server, _logs(path), check)
            else:
                with open(path, "rb", buffering=0) as file:
                    yield from _solve(server, file.fileno(), path, check)
        except OSError as error:
            yield InputError(error.strerror or str(error), file=path)
        except InputError as error:
            yield InputError(error.cause, file=STDIN if path == "-" else path)


def _logs(folder: str) -> list[str]:
    logs = find_logs(folder)
    if not logs:
        raise InputError("this folder holds no query log")
    return logs


def _solve(server: str, source: int, name: str, check: bool) -> Iterator[Outcome]:
    settings = json.dumps({"file": name, "check": check}).encode()
    header = b"%s%d %s\n" % (protocol.HEADER, protocol.VERSION, settings)
    with sockets.connect(server) as connection:
        partial = bytearray()
        for data in _exchange(connection, header, source):
            partial += data
            end = partial.rfind(b"\n", -len(data)) + 1
            for line in partial[:end].splitlines():
                record = _parse(line, server)
                if "done" in record:
                    return
                yield _answer(record) if "result" in record else InputError(str(record.get("error")))
            del partial[:end]
            yield Pause()
    raise InputError(f"the server at {server} hung up before it had answered everything")


def _exchange(connection: socket.socket, unsent: bytes, source: int) -> Iterator[bytes]:
    """Sends the source and yields the replies at once, or both sides could block on a full socket."""
    connection.setblocking(False)
    server, sources = connection.fileno(), [source]
    while True:
        waited = ([server], [server]) if unsent else ([server, *sources], [])
        readable, writable, _ = select.select(*waited, [])
        if server in readable:
            try:
                data = connection.recv(CHUNK)
            except ConnectionError:
                return
            if not data:
                return
            yield data
        if writable:
            try:
                unsent = unsent[connection.send(unsent) :]
            except ConnectionError:  # What the server said before it hung up can still be read.
                unsent, sources = b"", []
        if source in readable and not (unsent := os.read(source, CHUNK)):
            sources = []
            with suppress(OSError):
                connection.shutdown(socket.SHUT_WR)


def _parse(line: bytearray, server: str) -> dict[str, Any]:
    with suppress(ValueError):
        record = json.loads(line)
        if isinstance(record, dict):
            return record
    raise InputError(f"what answers at {server} is not a MemSight server")


def _answer(record: dict[str, Any]) -> Answer:
    answer = Answer(record["result"], record.get("reason"))
    for field in _FIELDS:
        setattr(answer, field, record[field])
    answer.values = record.get("values", [] if record["value"] is None else [record["value"]])
    if "verified" in record:
        answer.verification = {True: CONFIRMED, False: DISPUTED, None: UNFINISHED}[record["verified"]]
    answer.recorded = record.get("recorded")
    if answer.model:
        answer.model = {name: _with_indices(value) for name, value in answer.model.items()}
    return answer


def _with_indices(value: Any) -> Any:
    """JSON has made strings of an array's indices, and of those of its rows."""
    if not isinstance(value, dict):
        return value
    return {int(key) if key.isdigit() else key: _with_indices(cell) for key, cell in value.items()}

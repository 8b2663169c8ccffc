"""The server's side of the text protocol: KQuery or SMT-LIB in, JSON Lines out."""

from __future__ import annotations

import gc
import json
import socket
from collections.abc import Iterator
from itertools import chain
from typing import Any

from memsight.answer import Answer
from memsight.options import Options
from memsight.server import protocol
from memsight.workers.supervisor import Supervisor
from parsers.splitting import split_chunks
from parsers.text import decoding
from parsers.text.units import Pause
from rewriter.errors import InputError, MemSightError

NAME = "<socket>"
Chunks = Iterator[bytes | int]


def converse(connection: socket.socket, start: bytes, options: Options) -> None:
    """Serves one client, whose first bytes, `start`, have been read already."""
    gc.enable()
    chunks = chain([start], decoding.read_chunks(connection.fileno()))
    with connection.makefile("w", encoding="ascii") as sink:
        try:
            for record in _records(chunks, options):
                sink.write(json.dumps(record) + "\n")
                sink.flush()
        except MemSightError as error:
            sink.write(json.dumps({"error": str(error)}) + "\n")
    # A client that is still sending would meet a broken pipe, and might never read why.
    connection.shutdown(socket.SHUT_WR)
    while connection.recv(decoding.CHUNK):
        pass


def _records(chunks: Chunks, options: Options) -> Iterator[dict[str, Any]]:
    header, chunks = _take_header(chunks)
    name, check = (header or {}).get("file", NAME), (header or {}).get("check", False)
    if not isinstance(name, str) or not isinstance(check, bool):
        raise InputError("in the header, `file` must be a string and `check` a Boolean")
    with Supervisor(options, fork=True) as supervisor:
        for outcome in supervisor.run(split_chunks(chunks, name, options.limits(), check)):
            if isinstance(outcome, Answer):
                yield outcome.as_dict() | ({} if header is None else {"stages": outcome.stages})
            elif not isinstance(outcome, Pause):
                yield {"error": str(outcome)}
    if header is not None:
        yield {"done": True}


def _take_header(chunks: Chunks) -> tuple[dict[str, Any] | None, Chunks]:
    start = b""
    for chunk in chunks:
        if isinstance(chunk, bytes):
            start += chunk
        could_be = start[: len(protocol.HEADER)] == protocol.HEADER[: len(start)]
        if not could_be or b"\n" in start or len(start) > protocol.LONGEST_HEADER:
            break
    if not start.startswith(protocol.HEADER):
        return None, chain([start], chunks)
    line, _, rest = start.partition(b"\n")
    version, _, settings = line.removeprefix(protocol.HEADER).partition(b" ")
    if version.strip() != b"%d" % protocol.VERSION:
        raise InputError(f"the header asks for a version of the protocol other than {protocol.VERSION}")
    try:
        header = json.loads(settings.strip() or b"{}")
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict):
        raise InputError("the header's version must be followed by a JSON object, on the same line")
    return header, chain([rest], chunks)

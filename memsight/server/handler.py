"""A client's own process: it finds out which protocol the client speaks."""

from __future__ import annotations

import socket
import sys

from memsight.options import Options
from memsight.server import protocol, shim_protocol
from memsight.workers import loop


def run(connection: socket.socket, options: Options, for_klee: Options) -> None:
    try:
        loop.set_limits(options)
        start = _read_start(connection)
        if start == protocol.MAGIC:
            shim_protocol.converse(connection, for_klee)
        elif start:
            from memsight.server import text_protocol

            text_protocol.converse(connection, start, options)
    except ConnectionError:
        pass
    except Exception as error:
        print(f"memsight: a client's worker failed: {error!r}", file=sys.stderr, flush=True)


def _read_start(connection: socket.socket) -> bytes:
    """Reads the first bytes: enough to tell the protocols apart, and no more than the shim's magic number."""
    start = b""
    while start != protocol.MAGIC and protocol.MAGIC.startswith(start):
        more = connection.recv(len(protocol.MAGIC) - len(start))
        if not more:
            break
        start += more
    return start

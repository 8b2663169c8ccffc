"""The server of one run of KLEE."""

from __future__ import annotations

import socket
import sys

from memsight.options import Options
from memsight.server import protocol, sockets
from memsight.workers.child import Child, Parent
from rewriter.errors import UsageError

MOST_RESTARTS = 10


def time_limit_of(path: str, patience: float) -> float | None:
    """The `--timeout` of the user's own server. Raises UsageError if the shim could not use that server."""
    with sockets.connect(path) as connection:
        connection.settimeout(max(patience, 5))
        try:
            connection.sendall(protocol.CLIENT_HELLO.pack(protocol.MAGIC, protocol.VERSION))
            hello = connection.makefile("rb").read(protocol.SERVER_HELLO.size)
        except OSError:
            hello = b""
    if hello.startswith(b"{"):
        raise UsageError(f"{path}: {protocol.BUSY}")
    if len(hello) == protocol.SERVER_HELLO.size:
        magic, version, milliseconds = protocol.SERVER_HELLO.unpack(hello)
        if (magic, version) == (protocol.MAGIC, protocol.VERSION):
            return milliseconds / 1000 or None
    raise UsageError(
        f"what listens at {path} does not answer as a MemSight server of protocol {protocol.VERSION}"
    )


class PrivateServer:
    """A daemon in a child process, which loads while KLEE does. It ends with this process, come what may."""

    def __init__(self, listener: socket.socket, options: Options) -> None:
        self._listener = listener
        self._options = options
        self._restarts = 0
        self._child: Child | None = self._start()

    def _start(self) -> Child:
        return Child(self._serve, keep=(self._listener.fileno(),))

    def _serve(self, _: Parent) -> None:
        try:
            from memsight.server.daemon import Daemon

            Daemon(self._options).run(self._listener)
        except Exception as error:
            print(f"memsight: the server failed: {error!r}", file=sys.stderr, flush=True)

    def keep_up(self) -> None:
        """Starts it again if it has died."""
        if self._child is not None and self._child.has_ended():
            self._child.stop()
            self._restarts += 1
            self._child = self._start() if self._restarts <= MOST_RESTARTS else None

    def stop(self) -> None:
        """Its workers end by their lifelines; waiting for them to give back their memory would take time."""
        if self._child is not None:
            self._child.stop()

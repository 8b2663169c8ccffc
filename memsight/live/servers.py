"""The server of one run of KLEE."""

from __future__ import annotations

import os
import signal
import socket
import sys
from typing import NoReturn

from memsight.options import Options
from memsight.server import protocol, sockets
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
        self._start()

    def _start(self) -> None:
        theirs, self._lifeline = os.pipe()
        self._pid = os.fork()
        if not self._pid:
            self._serve(theirs)
        os.close(theirs)

    def _serve(self, lifeline: int) -> NoReturn:
        try:
            os.setpgid(0, 0)  # At once, while signals are still blocked: Ctrl-C is for KLEE.
            while signal.sigtimedwait(signal.sigpending(), 0):
                pass
            from memsight.engine import process

            process.close_all_but((self._listener.fileno(), lifeline))
            process.detach(lifeline, self._options.replace(max_memory=None))
            from memsight.server.daemon import Daemon

            Daemon(self._options).run(self._listener)
        except Exception as error:
            print(f"memsight: the server failed: {error!r}", file=sys.stderr, flush=True)
        finally:
            os._exit(0)

    def keep_up(self) -> None:
        """Starts it again if it has died."""
        if self._pid and os.waitpid(self._pid, os.WNOHANG)[0]:
            os.close(self._lifeline)
            self._pid, self._restarts = 0, self._restarts + 1
            if self._restarts <= MOST_RESTARTS:
                self._start()

    def stop(self) -> None:
        """Its workers end by their lifelines; waiting for them to give back their memory would take time."""
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)
            os.close(self._lifeline)
            os.waitpid(self._pid, 0)

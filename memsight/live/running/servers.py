"""The server of one run of KLEE: the user's own, or a private one."""

from __future__ import annotations

import socket
import sys
from contextlib import suppress

from memsight.child import Child, Parent
from memsight.options import Options
from memsight.server import protocol, sockets
from rewriter.errors import UsageError

MOST_RESTARTS = 10


class SharedServer:
    """A running `memsight serve`, which looks after itself. Raises UsageError if it is of no use."""

    def __init__(self, path: str, patience: float) -> None:
        self.address = path
        hello = _greeting(path, patience)
        if hello.startswith(b"{"):
            raise UsageError(f"{path}: {protocol.BUSY}")
        magic, version, milliseconds = protocol.SERVER_HELLO.unpack(hello.ljust(protocol.SERVER_HELLO.size))
        if magic != protocol.MAGIC:
            raise UsageError(f"what listens at {path} does not answer as a MemSight server")
        if version != protocol.SHIM_VERSION:
            raise UsageError(
                f"the server at {path} speaks version {version} of the shim's protocol, "
                f"not {protocol.SHIM_VERSION}; start it again with this MemSight"
            )
        self.timeout: float | None = milliseconds / 1000 or None
        self.is_known_to_verify = False  # Its greeting does not say.

    def start(self) -> None:
        pass

    def keep_up(self) -> None:
        pass

    def weigh(self) -> int:
        return 0

    def stop(self) -> None:
        pass


def _greeting(path: str, patience: float) -> bytes:
    """The server's, which may be cut short."""
    with sockets.connect(path) as connection, connection.makefile("rb") as source, suppress(OSError):
        connection.settimeout(max(patience, 5))
        connection.sendall(protocol.CLIENT_HELLO.pack(protocol.MAGIC, protocol.SHIM_VERSION))
        return source.read(protocol.SERVER_HELLO.size)
    return b""


class PrivateServer:
    """A daemon in a child process, which loads while KLEE does. It ends with this process, come what may."""

    def __init__(self, options: Options) -> None:
        self.timeout = options.timeout
        self.is_known_to_verify = options.verify
        self._options = options
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind("")  # The kernel picks an abstract name, which is no file.
        self._listener.listen()
        self._listener.setblocking(False)
        self.address = "@" + self._listener.getsockname()[1:].decode()
        self._restarts = 0
        self._child: Child | None = None

    def start(self) -> None:
        self._child = Child(self._serve, keep=(self._listener.fileno(),))

    def _serve(self, _: Parent) -> None:
        try:
            from memsight.server.daemon import Daemon

            Daemon(self._options, self._options, owner_only=True).run(self._listener)
        except Exception as error:
            print(f"memsight: the server failed: {error!r}", file=sys.stderr, flush=True)

    def keep_up(self) -> None:
        """Starts it again if it has died."""
        if self._child is not None and self._child.has_ended():
            self.stop()
            self._restarts += 1
            if self._restarts <= MOST_RESTARTS:
                self.start()

    def weigh(self) -> int:
        """The megabytes that its workers and their solvers hold now, with shared pages counted once.

        The kernel caps each of them. If together they are past that cap, the heaviest solver is killed, or
        the worker once it has none.
        """
        import psutil

        try:
            family = psutil.Process(self._child.pid).children(recursive=True) if self._child else []
        except psutil.Error:
            return 0
        weights, parents = {}, set()
        for process in family:
            with suppress(psutil.Error):  # It has just ended.
                weights[process] = process.memory_full_info().pss
                parents.add(process.ppid())
        total, cap = sum(weights.values()) >> 20, self._options.max_memory
        if cap is not None and total > cap:
            heaviest = max(weights, key=lambda process: (process.pid not in parents, weights[process]))
            with suppress(psutil.Error):
                heaviest.kill()
                print(f"memsight: a solver is stopped at {total} MB, past --solver-memory", file=sys.stderr)
        return total

    def stop(self) -> None:
        """Its workers end by their lifelines; waiting for them to give back their memory would take time."""
        child, self._child = self._child, None
        if child is not None:
            child.stop()

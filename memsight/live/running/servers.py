"""The server of one run of KLEE: the user's own, or a private one."""

from __future__ import annotations

import os
import select
import socket
import sys
import time
from contextlib import suppress
from typing import Any

from memsight.child import Child, Parent
from memsight.options import IN_KERNEL, Options
from memsight.server import protocol, sockets
from rewriter.errors import UsageError
from rewriter.thresholds import THRESHOLDS

LOADING_DELAY = 0.1  # seconds
MOST_RESTARTS = 10
GREETING_TIME = 5.0  # seconds, at least
RETRY_PAUSE = 0.05  # seconds


class Server:
    """A running `memsight serve`. It looks after itself, so the methods do nothing."""

    def __init__(self, address: str, timeout: float | None, is_known_to_verify: bool = False) -> None:
        self.address = address
        self.timeout = timeout  # for each query
        self.is_known_to_verify = is_known_to_verify

    def shim_settings(self) -> dict[str, Any]:
        """The shim may run the kernel itself only if we know which shortcuts the server may use."""
        return {}

    def start(self) -> None:
        pass

    def restart_if_dead(self) -> None:
        pass

    def measure_memory(self) -> int:
        return 0

    def stop(self) -> None:
        pass


def shared_server(path: str, patience: float) -> Server:
    """Waits for `patience` seconds while it is away or full. Raises UsageError if it cannot be used."""
    deadline = time.monotonic() + patience
    while True:
        try:
            hello = _greeting(path, max(deadline - time.monotonic(), GREETING_TIME))
            break
        except sockets.ServerAwayError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(RETRY_PAUSE)
    magic, version, milliseconds = protocol.SERVER_HELLO.unpack(hello.ljust(protocol.SERVER_HELLO.size))
    if magic != protocol.MAGIC:
        raise UsageError(f"what listens at {path} does not answer as a MemSight server")
    if version != protocol.SHIM_VERSION:
        raise UsageError(
            f"the server at {path} speaks version {version} of the shim's protocol, "
            f"not {protocol.SHIM_VERSION}; start it again with this MemSight"
        )
    return Server(path, milliseconds / 1000 or None)


def _greeting(path: str, timeout: float) -> bytes:
    """The server's first bytes, or as many of them as came."""
    hello = b""
    with sockets.connect(path) as connection, connection.makefile("rb") as source, suppress(OSError):
        connection.settimeout(timeout)
        connection.sendall(protocol.CLIENT_HELLO.pack(protocol.MAGIC, protocol.SHIM_VERSION))
        hello = source.read(protocol.SERVER_HELLO.size)
    if hello.startswith(b"{"):  # A refusal is in JSON.
        raise sockets.ServerAwayError(f"{path}: {protocol.BUSY}; --server-wait SECONDS waits for room")
    return hello


def kernel_settings(options: Options) -> dict[str, Any]:
    """For the kernel in the shim, which is to use no method that the server may not."""
    methods = [name for name in options.shortcuts if name in IN_KERNEL]
    values = {name: getattr(THRESHOLDS, name) for name in dir(THRESHOLDS)}
    thresholds = "".join(f" {name}={value}" for name, value in values.items() if isinstance(value, int))
    return {
        "kernel_methods": " ".join(methods),
        "thresholds": thresholds if methods else None,
        "doubts_kernel": options.verify or os.environ.get("MEMSIGHT_CHECK") == "1",
    }


class PrivateServer(Server):
    """A daemon in a child process, which loads while KLEE does and never outlives this process."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind("")  # The kernel picks an abstract name, which is no file.
        self._listener.listen()
        self._listener.setblocking(False)
        super().__init__("@" + self._listener.getsockname()[1:].decode(), options.timeout, options.verify)
        self._restarts = 0
        self._child: Child | None = None

    def shim_settings(self) -> dict[str, Any]:
        return kernel_settings(self._options)

    def start(self) -> None:
        self._child = Child(self._serve, keep=(self._listener.fileno(),))

    def _serve(self, _: Parent) -> None:
        # A short run may never need the daemon, so that loads at the first connection, or after a while.
        select.select([self._listener], [], [], LOADING_DELAY)
        try:
            from memsight.server.daemon import Daemon

            Daemon(self._options, self._options, owner_only=True).run(self._listener)
        except Exception as error:
            print(f"memsight: the server failed: {error!r}", file=sys.stderr, flush=True)

    def restart_if_dead(self) -> None:
        """Restarts the daemon if it has died."""
        if self._child is not None and self._child.has_ended():
            self.stop()
            self._restarts += 1
            if self._restarts <= MOST_RESTARTS:
                self.start()

    def measure_memory(self) -> int:
        """The megabytes that its workers and their solvers hold now, with shared pages counted once.

        The kernel holds each process to --solver-memory. If their total is past it, this kills the largest
        solver, or the worker if no solver is left.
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
        """The workers die with the daemon. We do not wait for them, since freeing their memory is slow."""
        child, self._child = self._child, None
        if child is not None:
            child.stop()

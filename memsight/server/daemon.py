"""Accepts clients and gives each a process. It never waits for a client, so none can stall it."""

from __future__ import annotations

import os
import select
import signal
import socket
from collections import deque
from contextlib import suppress

from memsight.child import Child
from memsight.options import Options
from memsight.server import handler, protocol, sockets

MAX_CLIENTS = 32
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
LINGERING = 64  # refused connections that stay open, so that their clients can read why


class _Client:
    def __init__(self, connection: socket.socket, options: Options, for_klee: Options) -> None:
        self.connection = connection
        self.child = Child(lambda _: handler.run(connection, options, for_klee), keep=(connection.fileno(),))

    def close(self) -> None:
        self.child.stop()
        sockets.hang_up(self.connection)


class Daemon:
    """Once a Daemon exists, a stop signal makes `run` return, and does not kill the process.

    `options` are for clients that send text, and `for_klee` for the shim. `owner_only` is for a socket that
    is no file, and so has no permissions to keep other users out.
    """

    def __init__(
        self, options: Options, for_klee: Options, max_clients: int = MAX_CLIENTS, owner_only: bool = False
    ) -> None:
        self._owner_only = owner_only
        self._options = options
        self._for_klee = for_klee
        self._max_clients = max_clients
        self._clients: dict[int, _Client] = {}  # by their connection's descriptor
        self._refused: deque[socket.socket] = deque()
        self._poll = select.poll()
        self._signals, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        for number in (*STOP_SIGNALS, signal.SIGCHLD):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, lambda *_: None)

    def run(self, listener: socket.socket) -> None:
        self._poll.register(self._signals, select.POLLIN)
        self._poll.register(listener, select.POLLIN)
        try:
            while True:
                ready = dict(self._poll.poll())
                if self._signals in ready and set(os.read(self._signals, 4096)) & set(STOP_SIGNALS):
                    return
                for descriptor, client in list(self._clients.items()):
                    if descriptor in ready or (self._signals in ready and client.child.has_ended()):
                        self._poll.unregister(descriptor)
                        self._clients.pop(descriptor).close()
                if listener.fileno() in ready:
                    self._accept(listener)
        finally:
            for client in self._clients.values():
                client.close()

    def _accept(self, listener: socket.socket) -> None:
        try:
            connection = listener.accept()[0]
        except OSError:  # Out of descriptors, most likely.
            self._close_refused(keep=0)
            select.select([], [], [], 0.05)
            return
        if self._owner_only and sockets.user_of(connection) != os.geteuid():
            connection.close()
            return
        if len(self._clients) >= self._max_clients:
            self._refuse(connection, protocol.BUSY)
            return
        try:
            self._clients[connection.fileno()] = _Client(connection, self._options, self._for_klee)
        except OSError as error:
            self._refuse(connection, f"the server cannot start a worker: {error.strerror}")
            return
        # With no events asked for, poll reports only a full close, and not the mere end of the input.
        self._poll.register(connection, 0)

    def _refuse(self, connection: socket.socket, reason: str) -> None:
        import json

        with suppress(OSError):
            connection.send(json.dumps({"error": reason}).encode() + b"\n", socket.MSG_DONTWAIT)
            connection.shutdown(socket.SHUT_WR)
        self._refused.append(connection)
        self._close_refused(keep=LINGERING)

    def _close_refused(self, keep: int) -> None:
        while len(self._refused) > keep:
            sockets.hang_up(self._refused.popleft())

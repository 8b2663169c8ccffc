"""Opening a Unix socket, from either side."""

from __future__ import annotations

import fcntl
import os
import socket
import stat
from contextlib import suppress
from struct import Struct

from rewriter.errors import UsageError

LONGEST_PATH = 107  # bytes
_ROOT = 0
_CREDENTIALS = Struct("iII")  # process, user, group


class ServerAwayError(UsageError):
    """No server listens at the path, or it has no room. That may pass."""


def _check(path: str) -> None:
    if not 0 < len(os.fsencode(path)) <= LONGEST_PATH:
        raise UsageError(f"a socket's path must have 1 to {LONGEST_PATH} bytes, unlike {path!r}")


def connect(path: str) -> socket.socket:
    """Refuses another user's listener, which could read the queries and make up the answers."""
    _check(path)
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(path)
    except OSError as error:
        connection.close()
        raise ServerAwayError(
            f"no server answers at {path} ({error.strerror}); `memsight serve --socket PATH` starts one"
        ) from None
    user = user_of(connection)
    if user not in (os.geteuid(), _ROOT):
        connection.close()
        raise UsageError(
            f"another user (uid {user}) listens at {path}, so nothing was sent; "
            "start your own server, in a folder that only you can write to"
        )
    return connection


def user_of(connection: socket.socket) -> int:
    """The id of the user at the other end."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return int(_CREDENTIALS.unpack(credentials)[1])


def hang_up(connection: socket.socket) -> None:
    """Drains the connection first. Closing it with unread input would give the peer an error, not an end."""
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)  # No more can arrive, so the loop is short.
        while connection.recv(1 << 16, socket.MSG_DONTWAIT):
            pass
    connection.close()


class Listener:
    """A listening socket that only its owner can open. Closing removes its file."""

    def __init__(self, path: str) -> None:
        _check(path)
        self.path = path
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self._bind_in_turn()
        except OSError as error:
            raise UsageError(f"cannot listen at {path}: {error.strerror}") from None
        self.socket.setblocking(False)
        self._file = os.lstat(path)

    def _bind_in_turn(self) -> None:
        """Under a lock: of two servers that start at once, one could remove the other's socket as stale."""
        folder = os.open(os.path.dirname(self.path) or ".", os.O_RDONLY | os.O_DIRECTORY)
        mask = os.umask(0o177)
        try:
            with suppress(OSError):  # Some file systems have no locks.
                fcntl.flock(folder, fcntl.LOCK_EX)
            self._clear_stale()
            self.socket.bind(self.path)
            self.socket.listen(socket.SOMAXCONN)
        finally:
            os.umask(mask)
            os.close(folder)

    def _clear_stale(self) -> None:
        if not os.path.lexists(self.path):
            return
        if not stat.S_ISSOCK(os.lstat(self.path).st_mode):
            raise UsageError(f"{self.path} exists and is not a socket")
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            try:
                with suppress(BlockingIOError):  # Its queue is full.
                    probe.connect(self.path)
            except ConnectionRefusedError:
                os.unlink(self.path)
                return
        raise UsageError(f"a server is already running at {self.path}")

    def __enter__(self) -> Listener:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            if os.path.samestat(os.lstat(self.path), self._file):  # It may be a newer server's by now.
                os.unlink(self.path)
        self.socket.close()

"""A real `memsight serve` for a test, and ways to watch processes."""

import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import MEMSIGHT

# Its factors have 32 bits each, which no solver finds while a test waits.
SEMIPRIME = 3_367_900_313 * 2_654_435_761


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def children(pid):
    with suppress(OSError):
        return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return []


def descendants(pid):
    return [found for child in children(pid) for found in (child, *descendants(child))]


def _status(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return None


def is_alive(pid):
    return (_status(pid) or "Z")[0] not in "ZX"


def cpu_seconds(pid):
    fields = _status(pid)
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") if fields else 0


def busy_worker(pid):
    """A process under `pid` that is well into a hard query."""
    return until(lambda: [p for p in descendants(pid) if not children(p) and cpu_seconds(p) > 0.25])[0]


@contextmanager
def socket_path():
    """pytest's own folders can be too deep for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        yield os.path.join(folder, "s")


class Server:
    def __init__(self, path, *options):
        self.path = path
        self.process = subprocess.Popen(
            [*MEMSIGHT, "serve", "--socket", path, *options], stderr=subprocess.PIPE
        )
        self.pid = self.process.pid
        assert b"listening" in self.process.stderr.readline()

    def connect(self):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(20)
        connection.connect(self.path)
        return connection

    def ask(self, data):
        with self.connect() as connection:
            connection.sendall(data.encode() if isinstance(data, str) else data)
            return finish(connection)

    def stop(self):
        """Its exit status. It must have had nothing to complain of."""
        self.process.terminate()
        assert self.process.communicate(timeout=20)[1] == b""
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if not self.process.stderr.closed:
            self.stop()


def finish(connection):
    """Ends the input, and returns the JSON records."""
    connection.shutdown(socket.SHUT_WR)
    with connection.makefile("rb") as lines:
        return [json.loads(line) for line in lines]


@contextmanager
def serving(*options):
    with socket_path() as path, Server(path, *options) as server:
        yield server

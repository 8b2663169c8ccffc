"""What must not grow: a query's cost with KLEE's heap, and memory with the number of queries."""

from __future__ import annotations

import json
import os
import socket
import sqlite3
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from bench.klee.lab import Lab
from memsight import UsageError
from memsight.server import sockets

QUARTERS = 4
# So that each query reaches the solver, and KLEE itself keeps none of them.
_NO_CACHES = ["--use-cex-cache=false", "--use-branch-cache=false"]


def query_cost(lab: Lab, start: list[str], heap_mb: int, queries: int) -> float:
    """Seconds for one easy query by KLEE's own clock, which includes its fork."""
    bitcode = lab.compile("queries", HEAP_MB=heap_mb, ROUNDS=queries // 2)
    lab.run([*start, *_NO_CACHES, "--max-solver-time=30s", f"--max-memory={2000 + 2 * heap_mb}"], bitcode)
    with closing(sqlite3.connect(lab.output / "run.stats")) as statistics:
        row = statistics.execute("SELECT max(QueryTime), max(SolverQueries), max(MallocUsage) FROM stats")
        microseconds, count, heap = row.fetchone()
    if heap < (heap_mb << 20):
        raise UsageError(f"KLEE's heap reached only {heap >> 20} of {heap_mb} MB")
    return float(microseconds / count / 1e6)


def _family(pid: int) -> list[int]:
    with suppress(OSError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return [pid, *(member for child in children for member in _family(int(child)))]
    return []


def _megabytes(pids: list[int]) -> float:
    pages = 0
    for pid in pids:
        with suppress(OSError):
            pages += int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def _peaks(done: Callable[[], int | None], total: int, *groups: Callable[[], list[int]]) -> list[list[float]]:
    """For each group of processes, its peak of resident memory in each quarter of the queries."""
    peaks = [[0.0] * QUARTERS for _ in groups]
    while (count := done()) is not None:
        quarter = min(QUARTERS * count // total, QUARTERS - 1)
        for row, group in zip(peaks, groups, strict=True):
            row[quarter] = max(row[quarter], _megabytes(group()))
        time.sleep(0.02)
    return peaks


def _shim_soak(lab: Lab, server: int, path: str, queries: int) -> list[list[float]]:
    bitcode = lab.compile("queries", HEAP_MB=0, ROUNDS=queries // 2)
    command = lab.command([*lab.ours, "--server", path, *_NO_CACHES], bitcode)
    record = lab.output / "memsight.json"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as launcher:

        def done() -> int | None:
            if launcher.poll() is not None:
                return None
            return int(json.loads(record.read_text())["queries"]) if record.exists() else 0

        peaks = _peaks(done, queries, lambda: _family(launcher.pid)[1:2], lambda: _family(server))
        said = launcher.communicate()[1]
    if launcher.returncode or _query_count(said) < queries:
        raise UsageError(f"the long run of KLEE failed: {said[-500:]}")
    return peaks


def _query_count(summary: str) -> int:
    return int(summary.partition(" queries took")[0].rpartition(" ")[2])


def _text_soak(server: int, path: str, queries: int) -> list[list[float]]:
    answered = 0

    def send() -> None:
        connection.sendall(b"array a[4] : w32 -> w8 = symbolic\n")
        for number in range(queries):
            sum_ = b"(Add w32 %d (ZExt w32 (Read w8 %d a)))" % (number, number % 4)
            connection.sendall(
                b"(query [(Eq %d (Xor w32 %d %s))] false [] [a])\n" % (number, number % 512, sum_)
            )
        connection.shutdown(socket.SHUT_WR)

    def receive() -> None:
        nonlocal answered
        with connection.makefile("rb") as lines:
            for line in lines:
                answered += b'sat"' in line

    with sockets.connect(path) as connection:
        receiver = threading.Thread(target=receive, daemon=True)
        threading.Thread(target=send, daemon=True).start()
        receiver.start()
        peaks = _peaks(lambda: answered if receiver.is_alive() else None, queries, lambda: _family(server))
    if answered != queries:
        raise UsageError(f"the server answered {answered} of {queries} queries")
    return peaks


def soak(lab: Lab, queries: int) -> dict[str, list[float]]:
    path = str(lab.folder / "socket")
    with subprocess.Popen([lab.memsight, "serve", "--socket", path], stderr=subprocess.PIPE) as server:
        try:
            assert server.stderr is not None
            server.stderr.readline()  # It listens now.
            rows = _shim_soak(lab, server.pid, path, queries) + _text_soak(server.pid, path, queries)
        finally:
            server.terminate()
    names = ("KLEE with the shim", "The server, for that KLEE", "The server, for a text client")
    return dict(zip(names, rows, strict=True))

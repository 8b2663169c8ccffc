"""Runs a command with all that it starts, and counts what they use together. Linux only."""

from __future__ import annotations

import ctypes
import os
import resource
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from time import perf_counter, sleep
from typing import NamedTuple

TICK = 0.2  # seconds between looks at a running command
PATIENCE = 2.0  # seconds that processes get to end by themselves
_PR_SET_CHILD_SUBREAPER = 36


class Ending(NamedTuple):
    seconds: float
    cpu_seconds: float
    status: int  # or minus a signal
    cut_off: bool
    was_computing: bool = False  # when it was cut off


def descendants(pid: int) -> list[int]:
    children: list[int] = []
    with suppress(OSError):  # It may end at any moment.
        for thread in Path(f"/proc/{pid}/task").iterdir():
            children += map(int, (thread / "children").read_text().split())
    return [member for child in children for member in (child, *descendants(child))]


def _is_instance(pid: int, program: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(f"/proc/{pid}/exe", program)
    return False


def _is_runnable(pid: int) -> bool:
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("R")
    return False


def _kill(pids: Iterable[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def megabytes_beside(program: str) -> list[float]:
    """The resident memory of each of our descendants that is not an instance of `program`."""
    sizes = []
    for pid in descendants(os.getpid()):
        with suppress(OSError):
            if not _is_instance(pid, program):
                pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
                sizes.append(pages * resource.getpagesize() / 2**20)
    return sizes


def run_family(
    command: list[str],
    program: str,
    log: Path,
    is_overdue: Callable[[float], bool],
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    stdin: str = os.devnull,
) -> Ending:
    """`command` is `program` or starts it. `is_overdue` gets the seconds so far, at each tick.

    This process must have no other children.
    """
    # Orphans become our children, so that their CPU time is counted and none outlives the run.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    cpu_before, start = _cpu_of_children(), perf_counter()
    with open(stdin, "rb") as source, log.open("wb") as output:
        # In a session of its own, since KLEE would take the user's Ctrl-C for an orderly end.
        child = subprocess.Popen(
            command, stdin=source, stdout=output, stderr=output,
            cwd=folder, env=environment, start_new_session=True,
        )  # fmt: skip
    ended = threading.Event()

    def wait() -> None:  # `child.wait(TICK)` polls, which would round each time up.
        child.wait()
        ended.set()

    threading.Thread(target=wait, daemon=True).start()
    try:
        while not ended.wait(TICK) and not is_overdue(perf_counter() - start):
            pass
        seconds, cut_off = perf_counter() - start, not ended.is_set()
        was_computing = cut_off and any(map(_is_runnable, descendants(os.getpid())))
    finally:
        _end_family(child, program, ended)
    return Ending(seconds, _cpu_of_children() - cpu_before, child.returncode, cut_off, was_computing)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _end_family(child: subprocess.Popen[bytes], program: str, ended: threading.Event) -> None:
    # A second Ctrl-C must not leave a KLEE running.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        if not ended.is_set():
            # KLEE would go on with its query after SIGTERM. Its launcher is spared, to remove its files.
            _kill(pid for pid in descendants(os.getpid()) if _is_instance(pid, program))
            if not ended.wait(PATIENCE):
                child.kill()
                ended.wait()
        _reap_orphans()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _reap_orphans() -> None:
    deadline = perf_counter() + PATIENCE
    with suppress(ChildProcessError):  # None is left.
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            if perf_counter() > deadline:
                _kill(descendants(os.getpid()))
            sleep(0.01)

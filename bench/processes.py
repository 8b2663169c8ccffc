"""Runs a command and tells what it cost. Linux only."""

from __future__ import annotations

import atexit
import ctypes
import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from resource import struct_rusage
from time import perf_counter, sleep
from typing import NamedTuple

import psutil

import memsight
from memsight.live.memory_file import memory_file

TICK = 0.2  # seconds between looks at a running command
PATIENCE = 2.0  # seconds that processes get to end by themselves
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_prctl = ctypes.CDLL(None).prctl
# `-c` puts the current folder on the path, where a user's `parsers.py` would hide ours.
_BOOT = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "home = sys.argv.pop(1); home in sys.path or sys.path.insert(0, home); "
    "from memsight.cli import run; run()"
)
_running: set[psutil.Process] = set()
atexit.register(lambda: _kill(list(_running)))  # Ctrl-C does not interrupt a `run` in another thread.


class Cost(NamedTuple):
    """Of one run of a command, with how it ended and what it printed."""

    seconds: float
    cpu_seconds: float = 0.0
    status: int = 0  # or minus a signal
    cut_off: bool = False
    was_computing: bool = False  # when it was cut off; known only for a `program`
    megabytes: float = 0.0  # the resident peak of its largest process, which starts at this one's size
    output: str = ""
    errors: str = ""

    def complaint(self) -> str:
        """Why it failed, in its own words if it left any."""
        cause = signal.strsignal(-self.status) if self.status < 0 else f"exit status {self.status}"
        lines = self.errors.splitlines()
        said = [line for line in lines if "error" in line.lower()] or lines[-1:]
        return f"{cause}: {said[0][:200]}" if said else str(cause)


def memsight_command(*arguments: str) -> list[str]:
    """The `memsight` that is running now, whichever one the PATH holds."""
    home = os.path.dirname(os.path.dirname(os.path.abspath(memsight.__file__)))
    return [sys.executable, "-c", _BOOT, home, *arguments]


def run(
    command: Sequence[str],
    cutoff: float | None = None,
    *,
    is_overdue: Callable[[float], bool] = lambda _: False,
    program: str | None = None,
    grace: float | None = None,
    log: Path | None = None,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    stdin: str = os.devnull,
) -> Cost:
    """Kills it after `cutoff` seconds, or once `is_overdue` says so of the seconds at a tick.

    With a `log`, what it prints goes there and not into the cost.
    `program` is an executable that `command` is or starts, such as KLEE. With one, all that the command
    starts is counted and none of it outlives the run, so this process must have no other children.

    With a `grace` it is first interrupted, and has that many seconds to end. Then its process group is
    killed. It dies with this thread. Several such commands may run at once.
    """
    cutoff = cutoff or math.inf
    if program:  # Orphans become our children.
        _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with ExitStack() as files:
        # In memory, so that neither a reader nor a full disk holds the command up.
        out, err = (files.enter_context(open(memory_file(name), "rb")) for name in ("output", "errors"))
        source = files.enter_context(open(stdin, "rb"))
        both = files.enter_context(log.open("wb")) if log else None
        start = perf_counter()
        # A session of its own for a program, since KLEE would take the user's Ctrl-C for an orderly end.
        child = subprocess.Popen(
            command, stdin=source, stdout=both or out, stderr=both or err,
            cwd=folder, env=environment, start_new_session=bool(program or grace),
            preexec_fn=(lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)) if grace else None,
        )  # fmt: skip
        cost = _Waiter(child, program, grace, start).wait(cutoff, is_overdue)
        out.seek(0)
        err.seek(0)
        output, errors = out.read().decode(errors="replace"), err.read().decode(errors="replace")
    if cost.status == -signal.SIGINT and not (program or grace):  # The user's Ctrl-C is no measurement.
        raise KeyboardInterrupt
    return cost._replace(output=output, errors=errors)


def output_of(command: Sequence[str]) -> str:
    """What a tool prints, such as a compiler or `--version`. Raises UsageError if it fails."""
    cost = run(command)
    if cost.status:
        raise memsight.UsageError(f"{' '.join(command)} failed ({cost.complaint()})")
    return cost.output


class _Waiter:
    """Waits in a thread, since a wait with a timeout polls, which would round each time up."""

    def __init__(
        self, child: subprocess.Popen[bytes], program: str | None, grace: float | None, start: float
    ) -> None:
        self._child, self._program, self._grace, self._start = child, program, grace, start
        self._process = psutil.Process(child.pid)
        self._ended = threading.Event()
        _running.add(self._process)
        threading.Thread(target=self._reap, daemon=True).start()

    def _reap(self) -> None:
        _, status, self._usage = os.wait4(self._child.pid, 0)
        self._child.returncode = os.waitstatus_to_exitcode(status)
        _running.discard(self._process)
        self._ended.set()

    def _seconds(self) -> float:
        return perf_counter() - self._start

    def wait(self, cutoff: float, is_overdue: Callable[[float], bool]) -> Cost:
        try:
            while not self._ended.wait(min(TICK, cutoff - self._seconds())):
                if self._seconds() >= cutoff or is_overdue(self._seconds()):
                    break
            seconds = min(self._seconds(), cutoff)
            cut_off = seconds == cutoff or not self._ended.is_set()
            was_computing = cut_off and bool(self._program) and any(map(_is_runnable, descendants()))
        finally:
            orphans = self._end()
        usages = [self._usage, *orphans]
        cpu_seconds = sum(usage.ru_utime + usage.ru_stime for usage in usages)
        peak = max(usage.ru_maxrss for usage in usages) / 1024
        return Cost(seconds, cpu_seconds, self._child.returncode, cut_off, was_computing, peak)

    def _end(self) -> list[struct_rusage]:
        """Returns what its orphans used."""
        # A second Ctrl-C must not leave a KLEE running.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        try:
            if self._grace:
                with suppress(ProcessLookupError):  # Nothing is left of its group.
                    os.killpg(self._child.pid, signal.SIGINT)
                    self._ended.wait(self._grace)
                    os.killpg(self._child.pid, signal.SIGKILL)
            if self._program and not self._ended.is_set():
                # KLEE would go on with its query after SIGTERM. Its launcher is spared, to remove its files.
                _kill(process for process in descendants() if is_instance(process, self._program))
                self._ended.wait(PATIENCE)
            if not self._ended.is_set():
                _kill([self._process])
                self._ended.wait()
            return _reap_orphans() if self._program else []
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _reap_orphans() -> list[struct_rusage]:
    usages, deadline = [], perf_counter() + PATIENCE
    with suppress(ChildProcessError):  # None is left.
        while True:
            pid, _, usage = os.wait4(-1, os.WNOHANG)
            if pid:
                usages.append(usage)
                continue
            if perf_counter() > deadline:
                _kill(descendants())
            sleep(0.01)
    return usages


def descendants(pid: int | None = None) -> list[psutil.Process]:
    """By default, this process's. Each may end at any moment, which the functions here allow for."""
    with suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def megabytes(process: psutil.Process) -> float:
    """Resident now."""
    with suppress(psutil.Error):
        return process.memory_info().rss / 2**20
    return 0.0


def is_instance(process: psutil.Process, program: str) -> bool:
    with suppress(psutil.Error, OSError):
        return os.path.samefile(process.exe(), program)
    return False


def is_in(process: psutil.Process, folder: Path) -> bool:
    with suppress(psutil.Error):
        return Path(process.cwd()).is_relative_to(folder)
    return False


def _is_runnable(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() == psutil.STATUS_RUNNING
    return False


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()

"""Times a program from its start to its exit."""

from __future__ import annotations

import atexit
import os
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from time import perf_counter
from typing import TextIO

import memsight
from memsight.live.memory_file import memory_file

# `-c` puts the current folder on the path, where a user's `parsers.py` would hide ours.
_BOOT = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "home = sys.argv.pop(1); home in sys.path or sys.path.insert(0, home); "
    "from memsight.cli import run; run()"
)
_running: set[subprocess.Popen[bytes]] = set()


@dataclass(frozen=True)
class Exit:
    seconds: float
    status: int
    cut_off: bool
    output: str
    errors: str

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


def time_process(command: list[str], cutoff: float | None) -> Exit:
    """Its output goes to files in memory, so that neither a reader nor a full disk holds it up."""
    with _capture() as out, _capture() as err:
        seconds, status = _run(command, out, err, cutoff)
        out.seek(0)
        err.seek(0)
        output, errors = out.read(), err.read()
    if cutoff is not None and seconds >= cutoff:
        return Exit(cutoff, status, True, output, errors)
    if status == -signal.SIGINT:  # The user's Ctrl-C is no measurement.
        raise KeyboardInterrupt
    return Exit(seconds, status, False, output, errors)


def _capture() -> TextIO:
    return open(memory_file("output"), encoding="utf-8", errors="replace")


def _run(command: list[str], out: TextIO, err: TextIO, cutoff: float | None) -> tuple[float, int]:
    """Its seconds and its exit status."""
    start = perf_counter()
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
    _running.add(child)
    # `wait` with a timeout polls, which would round every time up by as much as 50 ms.
    alarm = threading.Timer(cutoff or threading.TIMEOUT_MAX, child.kill)
    alarm.daemon = True
    alarm.start()
    status = child.wait()
    seconds = perf_counter() - start
    alarm.cancel()
    _running.discard(child)
    return seconds, status


@atexit.register
def _kill_running() -> None:
    for child in list(_running):
        child.kill()

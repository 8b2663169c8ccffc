"""Times a program from its start to its exit."""

from __future__ import annotations

import atexit
import os
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import memsight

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
    output: Path
    errors: Path

    def complaint(self) -> str:
        """Why it failed, in its own words if it left any."""
        cause = signal.strsignal(-self.status) if self.status < 0 else f"exit status {self.status}"
        lines = self.errors.read_text(errors="replace").splitlines()
        said = [line for line in lines if "error" in line.lower()] or lines[-1:]
        return f"{cause}: {said[0][:200]}" if said else str(cause)


def memsight_command(*arguments: str) -> list[str]:
    """The `memsight` that is running now, whichever one the PATH holds."""
    home = os.path.dirname(os.path.dirname(os.path.abspath(memsight.__file__)))
    return [sys.executable, "-c", _BOOT, home, *arguments]


def time_process(command: list[str], folder: Path, cutoff: float | None) -> Exit:
    """Its output goes to files in `folder`, so that no reader competes with it or holds it up."""
    output, errors = folder / "stdout", folder / "stderr"
    with output.open("wb") as out, errors.open("wb") as err:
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
    if cutoff is not None and seconds >= cutoff:
        return Exit(cutoff, status, True, output, errors)
    if status == -signal.SIGINT:  # The user's Ctrl-C is no measurement.
        raise KeyboardInterrupt
    return Exit(seconds, status, False, output, errors)


@atexit.register
def _kill_running() -> None:
    for child in list(_running):
        child.kill()

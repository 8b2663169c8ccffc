"""Gets each signal to KLEE exactly once: a second SIGINT would make it quit without writing its tests."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

FORWARDED = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2}
GROUP_DELAY = 0.05  # seconds; `timeout` signals its child first and the whole group next


class Witness:
    """KLEE shares our process group, so that the terminal treats it as usual. A signal does not say whether
    it went to that group or to us alone, but an idle third member can. FORWARDED must be blocked.

    It also calls `last_wish` if this process is killed.
    """

    def __init__(self, last_wish: Callable[[], None]) -> None:
        questions, self._ask = os.pipe()
        self._hear, answers = os.pipe()
        self._pid = os.fork()
        if not self._pid:
            os.close(self._ask)
            _watch(questions, answers, last_wish)
        os.close(questions)
        os.close(answers)

    def forward(self, number: int, pid: int) -> None:
        """Sends a signal that we got to `pid`, unless that got it too."""
        seen = b""
        with suppress(BrokenPipeError):
            os.write(self._ask, bytes([number]))
            seen = os.read(self._hear, 1)
        if seen == b"\1":
            signal.sigtimedwait([number], 0)  # We may have got it both ways.
        else:
            os.kill(pid, number)

    def stop(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        os.close(self._ask)
        os.close(self._hear)


def _watch(questions: int, answers: int, last_wish: Callable[[], None]) -> NoReturn:
    try:
        while number := os.read(questions, 1):
            os.write(answers, b"\1" if signal.sigtimedwait(number, GROUP_DELAY) else b"\0")
        last_wish()
    finally:
        os._exit(0)


def die_like(number: int) -> None:
    """Ends this process by the signal that ended KLEE, so that its parent sees the same."""
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # SIGKILL has no handler to reset.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    os.kill(os.getpid(), number)

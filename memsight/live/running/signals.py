"""Gets each signal to KLEE exactly once: a second SIGINT would make it quit without writing its tests."""

from __future__ import annotations

import os
import select
import signal
from collections.abc import Callable
from contextlib import suppress

from memsight.child import Child, Parent

FORWARDED = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2}
AWAITED = FORWARDED | {signal.SIGCHLD, signal.SIGALRM}
GROUP_DELAY = 0.05  # seconds; `timeout` signals its child first and the whole group next


class Witness:
    """KLEE shares our process group, so that the terminal treats it as usual. A signal does not say whether
    it went to that group or to us alone, but an idle third member can. FORWARDED must be blocked.

    It also calls `last_wish` if this process is killed.
    """

    def __init__(self, last_wish: Callable[[], None]) -> None:
        self._child = Child(lambda parent: _watch(parent, last_wish), tied=False)

    def forward(self, number: int, pid: int) -> None:
        """Sends a signal that we got to `pid`, unless that got it too."""
        self._child.send(int(number))
        select.select([self._child.source], [], [])
        if any(self._child.receive()):
            signal.sigtimedwait([number], 0)  # We may have got it both ways.
        else:
            os.kill(pid, number)

    def stop(self) -> None:
        self._child.stop()


def _watch(parent: Parent, last_wish: Callable[[], None]) -> None:
    for number in parent.messages():
        parent.send(signal.sigtimedwait([number], GROUP_DELAY) is not None)
    last_wish()


def die_like(number: int) -> None:
    """Ends this process by the signal that ended KLEE, so that its parent sees the same."""
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # SIGKILL has no handler to reset.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    os.kill(os.getpid(), number)

"""Gets each signal to KLEE exactly once: a second SIGINT would make it quit without writing its tests."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable
from contextlib import suppress

from memsight.child import Child, Parent

FORWARDED = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2}
AWAITED = FORWARDED | {signal.SIGCHLD, signal.SIGALRM}
GROUP_DELAY = 0.05  # seconds; `timeout` signals its child first and the whole group next


class Witness:
    """An idle child that tells whether a signal went to our whole process group.

    KLEE is in our group, so that the terminal treats it as usual. A signal does not say whether it was sent
    to the group or to us alone. If the witness got it too, then so did KLEE. FORWARDED must be blocked.

    The witness also calls `on_kill` if this process is killed.
    """

    def __init__(self, on_kill: Callable[[], None]) -> None:
        self._child = Child(lambda parent: _watch(parent, on_kill), tied=False)

    def forward(self, number: int, pid: int) -> None:
        """Sends a signal that we got to `pid`, unless that got it too."""
        if self._child.call(int(number)):
            signal.sigtimedwait([number], 0)  # We may have got it twice: by our id, and with the group.
        else:
            os.kill(pid, number)

    def stop(self) -> None:
        self._child.stop()


def _watch(parent: Parent, on_kill: Callable[[], None]) -> None:
    for number in parent.messages():
        parent.send(signal.sigtimedwait([number], GROUP_DELAY) is not None)
    on_kill()


def die_like(number: int) -> None:
    """Ends this process by the signal that ended KLEE, so that its parent sees the same."""
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # SIGKILL has no handler to reset.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    os.kill(os.getpid(), number)

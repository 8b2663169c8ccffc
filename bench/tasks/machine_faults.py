"""Tells a failure of the machine from a contender's. It is no measurement, so it is never stored."""

from __future__ import annotations

import errno
import os
import signal

from memsight import MemSightError
from memsight.child import cause_of_death

# Lack of memory is not among these, since a solver can bring that about by itself.
_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS, errno.EMFILE, errno.ENFILE)
_FAULTS = (*map(os.strerror, _ERRORS), str(signal.strsignal(signal.SIGXFSZ)))
_KILLINGS = (
    *(str(signal.strsignal(number)) for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)),
    cause_of_death(-signal.SIGKILL),
)


class MachineError(MemSightError):
    def __init__(self, fault: str, doing: str) -> None:
        super().__init__(fault, doing)  # so that it survives the pickling on a cluster

    def __str__(self) -> str:
        return (
            f"{self.args[0]} while {self.args[1]}. That is the machine's failure, and is not stored; "
            "mend it (scratch files go to $TMPDIR), and resume with the same --out"
        )


def raise_if_named(words: str, doing: str) -> None:
    """`words` are a contender's own, on why it failed."""
    for fault in _FAULTS:
        if fault in words:
            raise MachineError(fault, doing)


def was_killed(reason: str) -> bool:
    """By a signal from outside: a user's, or the kernel's when some process has used up the memory."""
    return any(killing in reason for killing in _KILLINGS)

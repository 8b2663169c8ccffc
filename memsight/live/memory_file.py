"""Files that have no name and live in memory."""

from __future__ import annotations

import ctypes
import os

_CLOSE_ON_EXEC = 1


def memory_file(label: str) -> int:
    """A descriptor. Not from `os.memfd_create`, which conda's Pythons lack."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(label.encode(), _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), label)
    return descriptor

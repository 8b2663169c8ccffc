"""Whether this install is the slow one. pip hides a build's warnings, so we have to say it ourselves."""

from __future__ import annotations

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES

_ENGINE = os.path.join(os.path.dirname(__file__), "engine")


def slowness() -> str | None:
    """Why this install is slow, and the cure, in one line. None if it is compiled."""
    has_kernel = _is_compiled("_kernel")
    has_hot_modules = _is_compiled("scheduler")  # mypyc compiles all of them or none.
    if has_kernel and has_hot_modules:
        return None
    if has_kernel:
        return (
            "slow install: only the C kernel is compiled, as after `pip install -e`; "
            "for full speed, install MemSight again without -e"
        )
    headers = f"python3.{sys.version_info.minor}-dev"
    return (
        "slow install: MemSight is not compiled; install a C compiler and Python's headers "
        f"(`apt install build-essential {headers}`), then install MemSight again"
    )


def _is_compiled(module: str) -> bool:
    """By its file, since importing the engine would delay KLEE's start."""
    return any(os.path.exists(os.path.join(_ENGINE, module + suffix)) for suffix in EXTENSION_SUFFIXES)

"""KLEE's environment: the user's own, plus variables that the shim removes before KLEE's `main`."""

from __future__ import annotations

import os
import sys


def users_environment(klee: str) -> dict[bytes, bytes]:
    """As the shell would have given it to KLEE."""
    environment = dict(os.environb)
    try:
        with open("/proc/self/environ", "rb") as file:
            original = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0"))
    except OSError:
        original = environment
    # Python sets this one at its start if the locale is C.
    if b"LC_CTYPE" in original:
        environment[b"LC_CTYPE"] = original[b"LC_CTYPE"]
    else:
        environment.pop(b"LC_CTYPE", None)
    # A shell puts the command's path here.
    if os.path.basename(os.environ.get("_", "?")) in map(os.path.basename, (sys.argv[0], sys.executable)):
        environment[b"_"] = os.fsencode(klee)
    return environment


def with_shim(
    environment: dict[bytes, bytes], library: str, **settings: str | int | None
) -> dict[bytes, bytes]:
    """shim/settings.c takes these out again."""
    preloads = [os.fsencode(library), *([environment[b"LD_PRELOAD"]] if b"LD_PRELOAD" in environment else [])]
    added = {
        f"MEMSIGHT_SHIM_{name.upper()}".encode(): os.fsencode(
            value if isinstance(value, str) else str(int(value))
        )
        for name, value in settings.items()
        if value is not None
    }
    return environment | {b"LD_PRELOAD": b":".join(preloads)} | added

"""Finds `libstp`, which no package installs in a known place."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from backends.search_path import first_match

_programs = ["stp", "stp_simple", "klee"]  # that may show where it is


def prefer_klee(path: str) -> None:
    """Look with this KLEE, and not the one on the PATH."""
    _programs[-1] = path


def find_libstp() -> str | None:
    import shutil

    folders = [folder for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
    programs = [os.path.realpath(path) for path in map(shutil.which, _programs) if path]
    beside = [
        os.path.join(os.path.dirname(path), up)
        for path in programs
        for up in ("../lib", "../lib64", "lib", ".")
    ]
    found = first_match(folders + beside, "libstp")
    # The other ways come last, since they run programs.
    found = found or next(filter(None, map(_loaded_by, programs)), None)
    if found is None:
        from ctypes.util import find_library

        return find_library("stp")
    return os.path.normpath(found)


def _loaded_by(program: str) -> str | None:
    """The loader knows best: it follows the program's RPATH."""
    import subprocess

    with suppress(OSError):
        listing = subprocess.run(["ldd", program], stdin=subprocess.DEVNULL, capture_output=True).stdout
        if found := re.search(rb"\blibstp\.so\S* => (/.*) \(0x", listing):
            return os.fsdecode(found[1])
    return None

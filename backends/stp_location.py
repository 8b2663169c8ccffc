"""Finds `libstp`, which no package installs in a known place."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from backends.search_path import first_match

_SYSTEM_FOLDERS = ["/usr/local/lib", "/usr/local/lib64", "/usr/lib", "/usr/lib64"]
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
    for program in programs:
        found = found or _listed_by("ldd", program)  # The loader follows the program's RPATH.
    # `ctypes.util.find_library` would go on to start gcc, which leaves files behind if it is killed.
    found = found or _listed_by("/sbin/ldconfig", "-p") or first_match(_SYSTEM_FOLDERS, "libstp")
    return found and os.path.normpath(found)


def _listed_by(*command: str) -> str | None:
    import subprocess

    with suppress(OSError):
        listing = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout
        if found := re.search(rb"\blibstp\.so.* => (/.*?)(?: \(0x\w+\))?$", listing, re.MULTILINE):
            return os.fsdecode(found[1])
    return None

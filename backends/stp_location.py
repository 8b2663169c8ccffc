"""Finds `libstp`, which no package installs in a known place."""

from __future__ import annotations

import os

from backends.search_path import first_match


def find_libstp() -> str | None:
    import shutil

    folders = [folder for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
    programs = [os.path.realpath(path) for path in map(shutil.which, ("stp", "stp_simple", "klee")) if path]
    beside = [
        os.path.join(os.path.dirname(path), up)
        for path in programs
        for up in ("../lib", "../lib64", "lib", ".")
    ]
    found = first_match(folders + beside, "libstp")
    if found is None:
        from ctypes.util import find_library  # Last, since it runs other programs.

        return find_library("stp")
    return os.path.normpath(found)

"""Finds KLEE, and checks that the shim can take STP's place in it."""

from __future__ import annotations

import os
import sys

from memsight.live import build, elf
from rewriter.errors import UsageError

_STP_PREFIXES = ("vc_", "getBV", "make_division_total")
_EMULATED = {"fork", "_exit", "waitpid"}
_INSTEAD = "or record a log with KLEE's --use-query-log=solver:kquery and give it to `memsight solve`"


def find_klee(name: str) -> str:
    if sys.platform != "linux":
        raise UsageError(f"KLEE can be attached only on Linux; run it there, {_INSTEAD}")
    folders = [""] if os.sep in name else os.get_exec_path()
    for path in [os.path.join(folder, name) for folder in folders]:
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    where = "is not a program" if os.sep in name else "is not on the PATH"
    raise UsageError(f"{name} {where}; install KLEE, or give its path with --klee")


def shim_functions() -> set[str]:
    with open(os.path.join(build.SOURCES, "stp.h"), encoding="ascii") as header:
        return {line.partition("(")[0].split()[-1] for line in header if line.startswith("EXPORT ")}


def check_program(path: str) -> bool:
    """Raises UsageError unless it can be attached. True if its fork for each query can be emulated."""
    imports = elf.imported_symbols(path)
    if imports is None:
        raise UsageError(
            f"cannot attach to {path}: it is a script or a launcher, not KLEE's own executable; "
            "give the path of that with --klee"
        )
    if "vc_query" not in imports:
        raise UsageError(
            f"cannot attach to {path}: it does not link STP dynamically (it was built without STP, or with a "
            f"static one); rebuild KLEE with -DENABLE_SOLVER_STP=ON against a shared libstp, {_INSTEAD}"
        )
    unknown = {name for name in imports if name.startswith(_STP_PREFIXES)} - shim_functions()
    if unknown:
        raise UsageError(
            f"cannot attach to {path}: it calls STP functions that KLEE 3.2 does not "
            f"({', '.join(sorted(unknown))}); use KLEE 3.2, {_INSTEAD}"
        )
    if os.stat(path).st_mode & 0o6000:
        raise UsageError(
            f"cannot attach to {path}: nothing is preloaded into a set-id program; use a plain copy"
        )
    return imports >= _EMULATED


def check_backend(backend: str | None) -> None:
    """A KLEE that has STP uses it unless it is told otherwise."""
    if backend not in (None, "stp"):
        raise UsageError(
            f"cannot attach to KLEE with --solver-backend={backend}: MemSight takes the place of STP; "
            "drop that option, and choose MemSight's own solver with --solver"
        )

"""Finds KLEE, and checks that the shim can take its solver's place."""

from __future__ import annotations

import os
import sys

from memsight.live.attaching import build, elf
from rewriter.errors import UsageError

STP, Z3 = "stp", "z3"  # KLEE's names for its back ends, and ours for the shim's front ends
_QUERY_FUNCTION = {STP: "vc_query", Z3: "Z3_solver_check"}
_PREFIXES = {STP: ("vc_", "getBV", "make_division_total"), Z3: ("Z3_",)}
_EMULATED = {"fork", "_exit", "waitpid"}
_KLEEF_BANNER = b"projects/kleef.html"  # in what its --version prints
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


def shim_functions(front_end: str) -> set[str]:
    """Those of the solver's functions that KLEE may call."""
    with open(os.path.join(build.SOURCES, front_end, "functions.h"), encoding="ascii") as table:
        rows = [row.partition("(")[2] for row in table if row[0].isupper()]
    return {row.split()[0].rstrip(",)") for row in rows}


class Attachment:
    """How the shim gets into a KLEE. `backend` is its --solver-backend. Raises UsageError if it cannot."""

    def __init__(self, path: str, backend: str | None = None) -> None:
        self._path = path
        imports = elf.imported_symbols(path)
        if imports is None:
            raise self._refusal(
                "it is a script or a launcher, not KLEE's own executable; give the path of that with --klee"
            )
        if elf.holds(path, _KLEEF_BANNER):
            raise self._refusal(
                "it is KLEEF, which MemSight does not support: it calls its solvers in ways that KLEE does "
                "not, and its KQuery logs are in a dialect that `memsight solve` cannot read; use KLEE"
            )
        if os.stat(path).st_mode & 0o6000:
            raise self._refusal("nothing is preloaded into a set-id program; use a plain copy")
        self.linked = [name for name, function in _QUERY_FUNCTION.items() if function in imports]
        self.front_end = self._choose(backend)
        self._check_functions(imports)
        self.may_emulate_fork = imports >= _EMULATED
        # Such a KLEE would use its STP unless it is told otherwise.
        self.has_static_stp = STP not in self.linked and elf.holds(path, b"Using STP solver backend")

    def _refusal(self, reason: str) -> UsageError:
        return UsageError(f"cannot attach to {self._path}: {reason}")

    def _choose(self, backend: str | None) -> str:
        if not self.linked:
            raise self._refusal(
                f"it links neither STP nor Z3 dynamically; rebuild KLEE against a shared one, {_INSTEAD}"
            )
        if backend not in (None, *self.linked):
            raise self._refusal(
                f"with --solver-backend={backend} it calls no shared library whose place MemSight can take; "
                "drop that option, and choose MemSight's own solver with --solver"
            )
        return backend or self.linked[0]

    def _check_functions(self, imports: set[str]) -> None:
        called = {name for name in imports if name.startswith(_PREFIXES[self.front_end])}
        unknown = called - shim_functions(self.front_end)
        if unknown:
            others = [f"--solver-backend={name} or " for name in self.linked if name != self.front_end]
            raise self._refusal(
                f"it calls {self.front_end.upper()} functions that KLEE 3.2 does not "
                f"({', '.join(sorted(unknown))}); use {''.join(others)}KLEE 3.2, {_INSTEAD}"
            )

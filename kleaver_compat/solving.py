"""From kleaver's options to MemSight's."""

from __future__ import annotations

from backends import registry
from kleaver_compat.flags import Flags
from kleaver_compat.notices import warn
from memsight import UsageError
from memsight.options import Options

LONGEST_TIMEOUT = 1e8  # seconds


def options_of(flags: Flags) -> Options:
    if flags.backend == "metasmt":
        raise UsageError("there is no metaSMT back end; --solver-backend takes stp, z3, yices or bitwuzla")
    solver = "auto" if flags.backend == "dummy" else flags.backend
    timeout = min(flags.timeout, LONGEST_TIMEOUT) or None
    return Options(
        solver=solver,
        timeout=timeout,
        verify_with=_second_solver(flags, solver),
        verify_timeout=timeout or Options().verify_timeout,
        verify_folder=flags.log_folder,
    )


def _second_solver(flags: Flags, first: str) -> str | None:
    chosen = flags.crosscheck
    if chosen == "none":
        return first if flags.validates else None
    if chosen == "auto" or (chosen in registry.SOLVERS and registry.locate(chosen)):
        return chosen
    warn(f"there is no solver {chosen} here, so the installed ones do the cross-check")
    return "auto"

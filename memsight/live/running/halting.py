"""A run that halts has found no bug by that. KLEE's files and status say otherwise, and are put right."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from memsight.explain import klee_output
from memsight.explain.halt import HALTING
from memsight.live.report import CUT_OFF, Report

# How KLEE ends a path after a failed query: at once, or since a value that must be concrete is not.
_AFTER_FAILURE = (".solver.err", ".exec.err", ".user.err")
_TIMED_OUT = b"Error: Query timed out"
_EXITING = b"KLEE: ERROR: EXITING ON ERROR:\n"
_ERROR_STATUS = 1


def settle(report: Report, status: int) -> tuple[int, list[str]]:
    """Once KLEE has ended with `status`. Returns the run's status, and remarks on what was changed."""
    if not report.folder():
        return status, []
    folder, remarks = Path(report.folder()), []
    not_errors = [HALTING]
    with suppress(OSError):  # The folder may be gone.
        if report.by_status[CUT_OFF]:
            not_errors.append(_TIMED_OUT)
            errors = klee_output.in_order(path.name for path in folder.glob("*.err"))
            for name in errors[report.errors_before_cut_off :]:
                if name.endswith(_AFTER_FAILURE):
                    error = folder / name
                    not_errors.append(error.read_bytes())
                    remarks.append(f"{name} was only the halt, and is now {_mark_as_halted(error)}")
        if status == _ERROR_STATUS and _exit_reason(folder).startswith(tuple(filter(None, not_errors))):
            status = 0
            remarks.append("--exit-on-error took the halt for an error; it is none, so the status is 0")
    return status, remarks


def _mark_as_halted(error: Path) -> str:
    """Its test is a true one, of a path that is unfinished like any other at the halt."""
    early = error.rename(error.with_name(f"{error.name.partition('.')[0]}.early"))
    early.write_bytes(HALTING)
    return early.name


def _exit_reason(folder: Path) -> bytes:
    """The error at which --exit-on-error ended the run, if it did."""
    return (folder / "warnings.txt").read_bytes().partition(_EXITING)[2]

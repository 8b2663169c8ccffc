"""KLEE can take its own halt for an error, in its files and its exit status. This corrects both."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from memsight.explain import klee_output
from memsight.explain.halt import HALTING
from memsight.live.report import CUT_OFF, Report

# The errors with which KLEE ends a path after a failed query: a timeout, or a value that stayed symbolic.
_AFTER_FAILURE = (".solver.err", ".exec.err", ".user.err")
_TIMED_OUT = b"Error: Query timed out"
_EXITING = b"KLEE: ERROR: EXITING ON ERROR:\n"
_ERROR_STATUS = 1


def correct(report: Report, status: int) -> tuple[int, list[str]]:
    """Call it once KLEE has ended with `status`. Returns the run's status, and what to tell the user."""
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
    """Renames the error file. Its test is kept, like that of any other path that the halt left unfinished."""
    early = error.rename(error.with_name(f"{error.name.partition('.')[0]}.early"))
    early.write_bytes(HALTING)
    return early.name


def _exit_reason(folder: Path) -> bytes:
    """The error at which --exit-on-error ended the run, if it did."""
    return (folder / "warnings.txt").read_bytes().partition(_EXITING)[2]

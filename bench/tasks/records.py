"""What is measured, and under which settings. The fields of `Row` and `Run` are stored columns."""

from __future__ import annotations

from typing import NamedTuple

ANSWERED = ("sat", "unsat")
TIMEOUT = "timeout"
FINISHED, CUT_OFF, FAILED = "finished", "cut off", "failed"


class RunKey(NamedTuple):
    log: str
    config: str
    repeat: int


class Settings(NamedTuple):
    """All that makes two measurements of one log and configuration incomparable."""

    whole_process: bool = False
    timeout: float | None = None  # for each query
    cutoff: float | None = None  # for each whole process
    check: bool = False


class Row(NamedTuple):
    """One query under one configuration, once. None is what that contender does not tell."""

    log: str
    config: str
    repeat: int
    query: int
    result: str  # sat, unsat, timeout, unknown or error
    seconds: float | None = None
    parse_seconds: float | None = None
    rewrite_seconds: float | None = None
    solve_seconds: float | None = None
    check_seconds: float | None = None
    terms_before: int | None = None
    terms_after: int | None = None
    recorded: str = ""
    reason: str = ""


class Run(NamedTuple):
    """One log under one configuration, once. It is stored after the last of its rows."""

    log: str
    config: str
    repeat: int
    status: str
    wall_seconds: float
    reason: str = ""

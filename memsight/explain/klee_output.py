"""What KLEE's output folder tells of a run, even of one that was killed."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

_ERROR = "KLEE: ERROR: "


class Sample(NamedTuple):
    """A row of `run.stats`. KLEE's clock starts once it has loaded the program."""

    seconds: float = 0.0
    instructions: int = 0
    covered: int = 0
    solver_seconds: float = 0.0
    chain_seconds: float = 0.0  # in the solver and in KLEE's caches before it


def samples(folder: Path) -> list[Sample]:
    """Empty if KLEE did not get as far as running the program."""
    path = folder / "run.stats"
    if not path.exists():
        return []
    columns = "WallTime / 1e6, Instructions, CoveredInstructions, QueryTime / 1e6, SolverTime / 1e6"
    try:
        with closing(sqlite3.connect(path)) as database:
            return [Sample(*row) for row in database.execute(f"SELECT {columns} FROM stats ORDER BY rowid")]
    except sqlite3.Error:
        return []


def _messages(folder: Path) -> list[str]:
    path = folder / "messages.txt"
    return path.read_text(errors="replace").splitlines() if path.exists() else []


def ran_out_of_time(folder: Path) -> bool:
    return "KLEE: HaltTimer invoked" in _messages(folder)


def distinct_errors(folder: Path) -> list[str]:
    """Each as `FILE:LINE: MESSAGE`. A query's timeout is no error of the program."""
    errors = {line.removeprefix(_ERROR) for line in _messages(folder) if line.startswith(_ERROR)}
    return sorted(error for error in errors if "Query timed out" not in error)


def count_tests(folder: Path) -> int:
    return sum(1 for _ in folder.glob("test*.ktest"))

"""What KLEE's output folder tells of a run, even of one that was killed or is still going."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

try:
    import sqlite3  # Here, so that `memsight klee` loads it while KLEE runs, and not after.

    _HAS_SQLITE = True
except ImportError:  # Python can be built without it.
    _HAS_SQLITE = False

RECORD = "memsight.json"
_ERROR = "KLEE: ERROR: "
_SAMPLE = "WallTime / 1e6, Instructions, CoveredInstructions, QueryTime / 1e6, SolverTime / 1e6"


class Sample(NamedTuple):
    """A row of `run.stats`. KLEE's clock starts once it has loaded the program."""

    seconds: float = 0.0
    instructions: int = 0
    covered: int = 0
    solver_seconds: float = 0.0
    chain_seconds: float = 0.0  # in the solver and in KLEE's caches before it


def newest_rows(folder: Path, columns: str, most: int = -1) -> list[Any]:
    """Of `run.stats`, the newest first. Empty if KLEE did not get as far as running the program."""
    if not _HAS_SQLITE:
        return []
    # Until KLEE closes the file, its rows are in the write-ahead log. Neither mode leaves a new file behind.
    mode = "mode=ro" if (folder / "run.stats-wal").exists() else "immutable=1&mode=ro"
    address = f"{(folder / 'run.stats').absolute().as_uri()}?{mode}"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True, timeout=0.1)) as database:
        return database.execute(f"SELECT {columns} FROM stats ORDER BY rowid DESC LIMIT {most}").fetchall()
    return []


def samples(folder: Path) -> list[Sample]:
    """The oldest first."""
    return [Sample(*row) for row in reversed(newest_rows(folder, _SAMPLE))]


def last_sample(folder: Path) -> Sample | None:
    rows = newest_rows(folder, _SAMPLE, 1)
    return Sample(*rows[0]) if rows else None


def text_of(path: Path) -> str:
    """Empty if KLEE has not written it."""
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def _lines(path: Path) -> list[str]:
    return text_of(path).splitlines()


def ran_out_of_time(folder: Path) -> bool:
    return "KLEE: HaltTimer invoked" in _lines(folder / "messages.txt")


def wrote_unfinished_paths(folder: Path) -> bool:
    return "KLEE: halting execution, dumping remaining states" in _lines(folder / "messages.txt")


def has_finished(folder: Path) -> bool:
    """Otherwise the statistics lack the run's end, which may be one long query."""
    return any(line.startswith("Finished: ") for line in _lines(folder / "info"))


def has_seeded(folder: Path) -> bool:
    return "KLEE: seeding done" in text_of(folder / "messages.txt")


def messages_while_seeding(folder: Path) -> str:
    before = text_of(folder / "messages.txt").partition("KLEE: seeding done")[0]
    return before if "KLEE: using " in before else ""  # "using 3 seeds"


def error_messages(folder: Path) -> list[str]:
    """Each as `FILE:LINE: MESSAGE`."""
    return [line.removeprefix(_ERROR) for line in _lines(folder / "messages.txt") if line.startswith(_ERROR)]


def errors(folder: Path) -> list[str]:
    """KLEE's error messages, but for timeouts. `findings.py` tells the program's bugs from the rest."""
    return [message for message in error_messages(folder) if "Query timed out" not in message]


def in_order(names: Iterable[str]) -> list[str]:
    """The names of tests' files, oldest first. Their numbers can outgrow six digits."""
    return sorted(names, key=lambda name: (name.index("."), name))


def distinct_errors(folder: Path) -> list[str]:
    return sorted(set(errors(folder)))


def count_tests(folder: Path) -> int:
    return sum(1 for _ in folder.glob("test*.ktest"))

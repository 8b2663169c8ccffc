"""What the tests that KLEE writes at a halt cost. Its statistics bill them to the last instruction."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memsight.explain import klee_output

Row = dict[bytes, int]  # an instruction's counters in `run.istats`
HALTING = b"Execution halting.\n"  # in the .early file of such a test


class Cost(NamedTuple):
    microseconds: int
    queries: int  # that the solver answered

    @classmethod
    def of(cls, row: Row) -> Cost:
        """The valid and the invalid queries. `Q` would also count each branch on a constant."""
        return cls(row[b"Qtime"], row.get(b"Qv", 0) + row.get(b"Qiv", 0))


class _Ending(NamedTuple):
    """What the run did between the last two rows of `run.stats`."""

    instructions: int
    calls: int  # of KLEE's chain of solvers, as `Q` counts them
    queries: int
    microseconds: int


def halts_share(folder: str, rows: list[Row]) -> tuple[int, Cost] | None:
    """The row that was billed, and for how much. None if there was no halt, or the files leave it open.

    KLEE does not say which instruction was last. But one calls the solvers either never or, like a branch,
    once each time that it runs, so the tests' calls stand out.
    """
    ending = _ending(Path(folder), sum(row[b"Qtime"] for row in rows))
    if ending is None or not ending.microseconds:
        return None
    calls = ending.calls if not ending.instructions else _halted_tests(Path(folder))
    suspects = [at for at, row in enumerate(rows) if calls <= row.get(b"Q", 0) != row.get(b"I")]
    if not ending.instructions:  # As after --max-time: the ending is the halt and nothing else.
        suspects = [at for at in suspects if rows[at][b"Qtime"] >= ending.microseconds]
    if ending.instructions or len(suspects) > 1:
        suspects = [at for at in suspects if rows[at][b"Q"] - calls in (0, rows[at].get(b"I"))]
    if len(suspects) != 1 or not calls:
        return None
    billed = Cost.of(rows[suspects[0]])
    return suspects[0], Cost(
        min(billed.microseconds, ending.microseconds), min(billed.queries, ending.queries)
    )


def _ending(folder: Path, microseconds: int) -> _Ending | None:
    """`microseconds` is the solver's time by `run.istats`. A killed run's two files do not agree on it."""
    if not klee_output.wrote_unfinished_paths(folder):
        return None
    rows = klee_output.newest_rows(folder, "Instructions, Queries, SolverQueries, QueryTime", 2)
    if len(rows) < 2 or rows[0][-1] != microseconds:
        return None
    return _Ending(*(now - then for now, then in zip(*rows, strict=True)))


def _halted_tests(folder: Path) -> int:
    with suppress(OSError):
        return sum(path.read_bytes() == HALTING for path in folder.glob("test*.early"))
    return 0

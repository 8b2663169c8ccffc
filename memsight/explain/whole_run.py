"""How long a run of KLEE took, and how much of that was solving."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memsight.explain import klee_output
from memsight.explain.klee_output import Sample

SMALL_SHARE = 1 / 20  # of a run


class WholeRun(NamedTuple):
    """All in seconds. Solving, caches and verifying are parts of exploring, and do not overlap."""

    seconds: float
    exploring: float  # from the loading of the program to KLEE's end
    solving: float
    caches: float  # KLEE's own, before the solver
    verifying: float  # that KLEE waited for
    is_complete: bool  # or else the figures stop before the run's end
    lines_include_verifying: bool = False  # whether KLEE billed that wait to the source lines

    def is_solving_negligible(self) -> bool:
        """KLEE's caches count, since MemSight can take their place. A slow loading must not hide solving."""
        without_verifying = self.exploring - self.verifying
        return self.is_complete and self.solving + self.caches < SMALL_SHARE * without_verifying


def from_record(record: dict[str, Any], last: Sample | None) -> WholeRun:
    """Only our record has the query that was running at a kill, and only KLEE's figures its own overhead."""
    last, seconds, chain = last or Sample(), record["seconds"], record.get("chain")
    verifying = record.get("seconds_by", {}).get("verifying", 0.0)
    waited = max(seconds["queries"] + (chain["seconds"] if chain else 0.0), last.solver_seconds)
    return WholeRun(
        seconds=seconds["run"],
        exploring=seconds.get("exploring", last.seconds),
        solving=round(max(waited - verifying, 0.0), 6),
        caches=0.0 if chain else round(max(last.chain_seconds - waited, 0.0), 6),
        verifying=verifying,
        is_complete=record["status"] is not None,
        lines_include_verifying=record.get("lines_include_verifying", verifying > 0),
    )


def from_folder(folder: Path) -> WholeRun | None:
    """Of a run on MemSight or on stock KLEE. None if nothing there tells its length."""
    last = klee_output.last_sample(folder)
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # KLEE's figures will do.
        return from_record(json.loads((folder / klee_output.RECORD).read_bytes()), last)
    if last is None or not last.seconds:
        return None
    caches = round(max(last.chain_seconds - last.solver_seconds, 0.0), 6)
    return WholeRun(
        last.seconds, last.seconds, last.solver_seconds, caches, 0.0, klee_output.has_finished(folder)
    )

"""What the shim counted, as a person reads it."""

from __future__ import annotations

import struct

from memsight.commands.display import duration

# The layout and the statuses of shim/report.c.
_COUNTERS = struct.Struct("=9Q")
_SLOW = struct.Struct("=3Q")
_RESULTS = ("sat", "unsat", "unknown", "refused", "", "timed out")


class Report:
    def __init__(self, data: bytes) -> None:
        self.queries, nanoseconds, self.resends, *counts = _COUNTERS.unpack_from(data)
        self.seconds = nanoseconds / 1e9
        self.results = {result: count for result, count in zip(_RESULTS, counts, strict=True) if count}
        if unfinished := self.queries - sum(counts):
            self.results["unfinished"] = unfinished
        self.slowest = [
            (index, time / 1e9, _RESULTS[status])
            for time, index, status in _SLOW.iter_unpack(data[_COUNTERS.size :])
            if time
        ]

    def lines(self, wall: float) -> list[str]:
        counts = ", ".join(f"{count} {result}" for result, count in self.results.items())
        noun = "query" if self.queries == 1 else "queries"
        lines = [f"{self.queries} {noun} took {duration(self.seconds)} of the run's {duration(wall)}"]
        if self.queries:
            lines[0] += f": {counts}"
        if self.slowest:
            slow = [f"query {index} ({result}) {duration(time)}" for index, time, result in self.slowest]
            lines.append(f"slowest: {', '.join(slow)}")
        if self.resends:
            lines.append(f"queries resent after the loss of a worker: {self.resends}")
        return lines


def read_report(path: str) -> Report | None:
    """None if KLEE ended before it made its solver."""
    try:
        with open(path, "rb") as file:
            return Report(file.read())
    except (FileNotFoundError, struct.error):
        return None

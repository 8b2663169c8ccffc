"""Answers as a person reads them."""

from __future__ import annotations

import os
from typing import Any

from memsight.answer import CONFIRMED, DISPUTED, PHASES, UNFINISHED, Answer
from memsight.installation import slowness

MOST_CELLS = 32  # of an array on one line; JSON Lines has them all


def printable(text: str) -> str:
    """A user's name or path, with nothing in it that a terminal would obey."""
    return text if text.isprintable() else ascii(text)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.2f} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def percentage(share: float) -> str:
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def source_place(line: dict[str, Any]) -> str:
    """Of one of the run record's `lines`."""
    place = f"{os.path.basename(line['file'])}:{line['line']} in " if line["file"] else ""
    return printable(place + line["function"])


def shares_of_time(seconds: dict[str, float]) -> str:
    """The costliest first."""
    return ", ".join(
        [f"{name} {duration(seconds[name])}" for name in sorted(seconds, key=lambda name: -seconds[name])]
    )


def _value(value: Any) -> str:
    if isinstance(value, (list, dict)) and len(value) > MOST_CELLS:
        head = str(value[:MOST_CELLS] if isinstance(value, list) else dict(list(value.items())[:MOST_CELLS]))
        return f"{head[:-1]}, ... {len(value) - MOST_CELLS} more{head[-1]}"
    return str(value)


def answer_line(answer: Answer) -> str:
    line = f"{printable(answer.file)}:{answer.line}: query {answer.index}: {answer.result}"
    if answer.result == "error":
        return line
    line += f" in {duration(sum(answer.seconds.values()))}"
    for value in answer.values:
        line += f"  value = {value}"
    for name, cells in (answer.model or {}).items():
        line += f"  {printable(name)} = {_value(cells)}"
    if answer.differs:
        return f"{line}  DIFFERS: the log has {answer.recorded}"
    return f"{line}  ({printable(answer.reason)})" if answer.reason else line


class Summary:
    def __init__(self) -> None:
        self.results = {"sat": 0, "unsat": 0, "unknown": 0, "error": 0}
        self.seconds = dict.fromkeys(PHASES, 0.0)
        self.stages: dict[str, int] = {}
        self.method_seconds: dict[str, float] = {}
        self.solver_queries: dict[str, int] = {}
        self.solver_seconds: dict[str, float] = {}
        self.by_clock = 0
        self.verifications = {CONFIRMED: 0, DISPUTED: 0, UNFINISHED: 0}
        self.compared = 0
        self.differences = 0
        self.damaged = False  # outside any query
        self.configuration = ""

    def add(self, answer: Answer) -> None:
        self.results[answer.result] += 1
        for phase, seconds in answer.seconds.items():
            self.seconds[phase] += seconds
        for stage, count in answer.stages.items():
            self.stages[stage] = self.stages.get(stage, 0) + count
        for method, seconds in answer.method_seconds.items():
            self.method_seconds[method] = self.method_seconds.get(method, 0.0) + seconds
        for solver, seconds in answer.solver_seconds.items():
            self.solver_queries[solver] = self.solver_queries.get(solver, 0) + 1
            self.solver_seconds[solver] = self.solver_seconds.get(solver, 0.0) + seconds
        self.by_clock += answer.by_clock
        if answer.verification:
            self.verifications[answer.verification] += 1
        if answer.recorded is not None and answer.result in ("sat", "unsat"):
            self.compared += 1
            self.differences += answer.differs
        self.configuration = self.configuration or f" (solver {answer.solver}, encoding {answer.encoding})"

    def total(self) -> int:
        return sum(self.results.values())

    def status(self) -> int:
        if self.differences or self.verifications[DISPUTED]:
            return 1
        return 2 if self.damaged or self.results["error"] else 3 if self.results["unknown"] else 0

    def solver_lines(self) -> list[str]:
        """Who answered, and what verification found."""
        lines: list[str] = []
        if self.solver_queries:
            shares = [
                f"{printable(solver)} {count} in {duration(self.solver_seconds[solver])}"
                for solver, count in self.solver_queries.items()
            ]
            lines.append(f"solvers: {', '.join(shares)}")
        if self.by_clock:  # One of our own searches may have won the race, so this is no count of solvers.
            lines.append(f"timing chose the method for {self.by_clock}, so another run's models may differ")
        found = self.verifications
        if any(found.values()):
            counts = f"{found[CONFIRMED]} verified, {found[DISPUTED]} disputed"
            lines.append(f"verify: {counts}, {found[UNFINISHED]} not finished")
        return lines

    def text(self, wall: float, checked: bool) -> str:
        total = self.total()
        counts = ", ".join(f"{count} {result}" for result, count in self.results.items() if count)
        lines = [f"{total} {'query' if total == 1 else 'queries'} in {duration(wall)}{self.configuration}"]
        if total:
            lines[0] += f": {counts}"
            lines.append(
                "time: " + ", ".join(f"{phase} {duration(time)}" for phase, time in self.seconds.items())
            )
        if self.stages:
            busiest = sorted(self.stages.items(), key=lambda item: -item[1])
            lines.append("stages: " + ", ".join(f"{stage} {count}" for stage, count in busiest))
        if self.method_seconds:
            lines.append(f"solving: {shares_of_time(self.method_seconds)}")
        lines += self.solver_lines()
        if checked:
            agreed, skipped = self.compared - self.differences, total - self.compared
            lines.append(
                f"check: {agreed} agree with the log, {self.differences} differ, {skipped} not compared"
            )
        if warning := slowness():
            lines.append(warning)
        return "\n".join(lines)

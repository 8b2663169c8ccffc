"""KLEE's own kleaver, tuned: its fastest setting on logs of the queries that reached the solver."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from pathlib import Path

from bench import processes
from bench.contenders.common import conclude, plain_log
from bench.tasks.records import TIMEOUT, Row, Run, Settings
from bench.tasks.task import Task

TUNING = (
    "--stp-sat-solver=minisat",
    "--use-independent-solver=false",
    "--use-cex-cache=false",
    "--use-branch-cache=false",
)
_VERDICT = re.compile(r"(?m)^Query \d+:\t ?(VALID|INVALID|FAIL)(.*)\n")
_ELAPSED = re.compile(r"#   (?:OK|FAIL) -- Elapsed: ([0-9.e+-]+)")


def _flags(settings: Settings) -> list[str]:
    if settings.timeout is None:
        flags = ["--use-forked-solver=false"]
    else:  # It can stop only a forked solver, and only after whole seconds.
        flags = ["--use-forked-solver=true", f"--max-solver-time={math.ceil(settings.timeout)}"]
    return [*flags, *TUNING] + ([] if settings.whole_process else ["--use-query-log=all:kquery"])


def measure(task: Task, path: str) -> Iterator[Row | Run]:
    with plain_log(task, path) as log:
        command = ["kleaver", *_flags(task.settings), f"--query-log-dir={log.parent}", str(log)]
        ended = processes.run(command, task.settings.cutoff)
        verdicts = _VERDICT.finditer(ended.output)
        rows = [_row(task, query, *verdict.groups()) for query, verdict in enumerate(verdicts)]
        problem = ""
        if not task.settings.whole_process:
            times = _times(task, log.parent / "all-queries.kquery")
            if len(times) == len(rows) or (ended.status and len(times) > len(rows)):
                rows = [_timed(row, time, task.settings) for row, time in zip(rows, times, strict=False)]
            elif rows:
                problem = f"its query log has {len(times)} times for {len(rows)} answers"
        yield from conclude(task, rows, ended, problem)


def _row(task: Task, query: int, verdict: str, detail: str) -> Row:
    if verdict == "FAIL":
        return Row(*task.key, query, TIMEOUT if "TIMEOUT" in detail else "unknown", reason=verdict + detail)
    return Row(*task.key, query, "unsat" if verdict == "VALID" else "sat")


def _times(task: Task, query_log: Path) -> list[float]:
    if not query_log.exists():
        return []
    with query_log.open(errors="replace") as lines:
        times = [float(match[1]) for match in map(_ELAPSED.match, lines) if match]
    for query in task.survey.literal:  # kleaver answers these at once, and does not log them.
        times.insert(query, 0.0)
    return times


def _timed(row: Row, seconds: float, settings: Settings) -> Row:
    limit = settings.timeout
    if limit is not None and (row.result == TIMEOUT or seconds > limit):
        row, seconds = row._replace(result=TIMEOUT, reason=f"timeout after {limit:g} s"), limit
    return row._replace(seconds=seconds, solve_seconds=seconds)

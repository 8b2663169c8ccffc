"""What the contenders that run as a process share."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.campaign import machine_faults
from bench.campaign.records import CUT_OFF, FAILED, FINISHED, TIMEOUT, Row, Run
from bench.campaign.task import Task
from bench.contenders.process import Exit
from memsight.explain.survey import plain_text


@contextmanager
def unpacked(task: Task, path: str) -> Iterator[Path]:
    """A plain copy in a scratch folder. Every contender gets one, since some cannot read xz."""
    with tempfile.TemporaryDirectory(prefix="memsight-bench-") as folder:
        copy = Path(folder, "log.kquery" if task.survey.language == "kquery" else "log.smt2")
        try:
            with copy.open("w", encoding="utf-8", errors="surrogateescape") as file:
                file.writelines(plain_text(path))
        except OSError as error:
            raise machine_faults.MachineError(str(error.strerror), task.doing) from None
        yield copy


def conclude(task: Task, rows: list[Row], ended: Exit, problem: str = "") -> Iterator[Row | Run]:
    """`rows`, a row for each query that the process did not get to, and the run."""
    for words in (ended.errors, ended.complaint()):  # The second names a signal.
        machine_faults.raise_if_named(words, task.doing)
    if ended.cut_off:
        status, problem = CUT_OFF, f"cut off after {ended.seconds:g} s"
    else:
        if len(rows) != task.survey.queries and not problem:
            problem = f"{len(rows)} answers to {task.survey.queries} queries; {ended.complaint()}"
        status = FAILED if problem else FINISHED
    yield from rows
    for query in range(len(rows), task.survey.queries):
        yield Row(*task.key, query, TIMEOUT if ended.cut_off else "unknown", reason=problem)
    yield Run(*task.key, status, ended.seconds, problem)

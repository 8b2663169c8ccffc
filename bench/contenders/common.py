"""What the contenders that run as a process share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench.processes import Cost
from bench.tasks import machine_faults
from bench.tasks.records import CUT_OFF, FAILED, FINISHED, TIMEOUT, Row, Run
from bench.tasks.task import Task
from bench.unpacking import unpacked


@contextmanager
def plain_log(task: Task, path: str) -> Iterator[Path]:
    """Every contender gets one, since some cannot read xz."""
    with ExitStack() as scratch:
        name = "log.kquery" if task.survey.language == "kquery" else "log.smt2"
        try:
            log = scratch.enter_context(unpacked(path, name))
        except OSError as error:
            raise machine_faults.MachineError(str(error.strerror), task.doing) from None
        yield log


def conclude(task: Task, rows: list[Row], ended: Cost, problem: str = "") -> Iterator[Row | Run]:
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

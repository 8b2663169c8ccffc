"""One module for each kind of configuration. Each turns a task into its rows, and then its run."""

from __future__ import annotations

from collections.abc import Iterator

from bench.contenders import kleaver, ours, smtlib
from bench.tasks import machine_faults
from bench.tasks.configuration import KLEAVER, SMTLIB
from bench.tasks.records import Row, Run
from bench.tasks.task import Task


def measure(task: Task, path: str) -> Iterator[Row | Run]:
    """`path` is where this machine has the task's log. Raises MachineError.

    A run that is killed is done once more. Only a second killing is laid at the contender's door.
    """
    for is_last_try in (False, True):
        for record in _run(task, path):
            machine_faults.raise_if_named(record.reason, task.doing)
            if machine_faults.was_killed(record.reason) and not is_last_try:
                break
            yield record
        else:
            return


def _run(task: Task, path: str) -> Iterator[Row | Run]:
    if task.configuration.kind == KLEAVER:
        return kleaver.measure(task, path)
    if task.configuration.kind == SMTLIB:
        return smtlib.measure(task, path)
    return ours.measure_process(task, path) if task.settings.whole_process else ours.measure(task, path)

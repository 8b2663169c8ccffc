"""One module for each kind of configuration. Each turns a task into its rows, and then its run."""

from __future__ import annotations

from collections.abc import Iterator

from bench.campaign.configuration import KLEAVER, SMTLIB
from bench.campaign.records import Row, Run
from bench.campaign.task import Task
from bench.contenders import kleaver, ours, smtlib


def measure(task: Task, path: str) -> Iterator[Row | Run]:
    """`path` is where this machine has the task's log."""
    if task.configuration.kind == KLEAVER:
        return kleaver.measure(task, path)
    if task.configuration.kind == SMTLIB:
        return smtlib.measure(task, path)
    return ours.measure_process(task, path) if task.settings.whole_process else ours.measure(task, path)

"""The unit of work, and the order in which a campaign's tasks are done."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.tasks.configuration import Configuration
from bench.tasks.logs import Log
from bench.tasks.records import RunKey, Settings
from memsight.explain.survey import Survey


@dataclass(frozen=True)
class Task:
    """One whole log, so that caches work as they do in real use, in a process that has seen no other."""

    log: Log
    survey: Survey
    configuration: Configuration
    repeat: int
    settings: Settings

    @property
    def key(self) -> RunKey:
        return RunKey(self.log.name, self.configuration.name, self.repeat)

    @property
    def doing(self) -> str:
        return f"running {self.configuration.name} on {self.log.name}"


def interleave(
    surveys: dict[Log, Survey], configurations: list[Configuration], repeats: int, settings: Settings
) -> Iterator[Task]:
    """Rivals run back to back and take turns to go first, so that a machine's drift favours none."""
    for repeat in range(repeats):
        for place, (log, survey) in enumerate(surveys.items()):
            first = (repeat + place) % len(configurations)
            for configuration in configurations[first:] + configurations[:first]:
                yield Task(log, survey, configuration, repeat, settings)


def comparable(tasks: list[Task], is_done: Callable[[Task], bool]) -> list[Task]:
    """Of an unfinished campaign, the logs and repeats that every begun configuration has done."""
    begun = {task.configuration for task in tasks if is_done(task)}
    tasks = [task for task in tasks if task.configuration in begun]
    left_out = {task.log for task in tasks if task.repeat == 0 and not is_done(task)}
    tasks = [task for task in tasks if task.log not in left_out]
    repeats = min((task.repeat for task in tasks if not is_done(task)), default=math.inf)
    return [task for task in tasks if task.repeat < repeats]

"""Resuming a folder whose configurations had a shortcut that is gone. Their rows are kept, and none added."""

from __future__ import annotations

import math
from collections.abc import Callable

from bench.tasks.configuration import Configuration
from bench.tasks.task import Task


def successors(asked: list[Configuration]) -> list[Configuration]:
    """All are replaced at once, so that no table compares a retired configuration with a successor."""
    replaced = [chosen.successor or chosen for chosen in asked]
    return list({chosen.name: chosen for chosen in replaced}.values())


def comparable(tasks: list[Task], is_done: Callable[[Task], bool]) -> list[Task]:
    """The logs that every begun configuration has done, in the repeats that are whole for all of those."""
    begun = {task.configuration for task in tasks if is_done(task)}
    tasks = [task for task in tasks if task.configuration in begun]
    left_out = {task.log for task in tasks if task.repeat == 0 and not is_done(task)}
    tasks = [task for task in tasks if task.log not in left_out]
    repeats = min((task.repeat for task in tasks if not is_done(task)), default=math.inf)
    return [task for task in tasks if task.repeat < repeats]

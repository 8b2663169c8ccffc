"""Does what a campaign still lacks, storing each row as it comes."""

from __future__ import annotations

from bench import contenders
from bench.campaign.executors import Executor
from bench.campaign.folder import Campaign
from bench.tasks import logs
from bench.tasks.logs import Log, Reading
from bench.tasks.records import Row, Run
from bench.tasks.task import Task
from memsight.commands.progress import Progress
from memsight.explain.survey import Survey


def survey_all(campaign: Campaign, executor: Executor, found: list[Log]) -> dict[Log, Survey]:
    surveys = {log: survey for log in found if (survey := campaign.survey(log))}
    progress = Progress()
    try:
        for item in executor.run(logs.read, [Reading(log) for log in found if log not in surveys]):
            if item is not None:
                surveys[item[0]] = item[1]
                if item[1].queries:  # The user may yet repair a file that has none.
                    campaign.add_survey(*item)
            if progress.due():
                progress.show(len(surveys) / len(found), "reading the logs")
    finally:
        progress.clear()
    return {log: surveys[log] for log in found}


def measure_all(campaign: Campaign, executor: Executor, tasks: list[Task]) -> None:
    """A task that was interrupted is done from its start, so that its missing rows meet the same caches."""
    progress = Progress()
    queries = sum(task.survey.queries for task in tasks)
    rows = runs = 0
    try:
        for item in executor.run(contenders.measure, tasks):
            if isinstance(item, Row):
                campaign.rows.add(item)
                rows += 1
            elif isinstance(item, Run):
                campaign.runs.add(item)
                runs += 1
            if progress.due() and runs < len(tasks):
                log, config, _ = tasks[runs].key
                progress.show(min(1.0, rows / queries), f"run {runs + 1} of {len(tasks)}: {log}, {config}")
    finally:
        progress.clear()

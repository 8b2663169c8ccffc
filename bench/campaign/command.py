"""`memsight bench`."""

from __future__ import annotations

import argparse
import shlex
import signal
import sys
import warnings
from contextlib import closing
from functools import cache
from pathlib import Path

import memsight
from bench.campaign import machine, runner
from bench.campaign.executors import Executor, LocalCores
from bench.campaign.folder import FILES, Campaign, new_folder, replace_file
from bench.report import page, tables
from bench.report.analysis import Analysis
from bench.tables import markdown
from bench.tasks import configuration, logs
from bench.tasks.configuration import Configuration
from bench.tasks.logs import Log
from bench.tasks.records import Settings
from bench.tasks.task import Task, comparable, interleave
from memsight import UsageError
from memsight.commands.arguments import new_parser
from memsight.display import printable
from memsight.explain.survey import Survey
from memsight.options import SHORTCUTS, Options
from memsight.overwriting import refuse_overwriting

CUTOFF = 60.0
MOST_LINES = 20
MOST_ABREAST = 3  # configurations in a table that still fits a terminal


def _parser() -> argparse.ArgumentParser:
    parser = new_parser("bench", "Compare solvers and encodings on your logs.")
    add = parser.add_argument
    add("logs", nargs="+", metavar="LOG", help="a KQuery or SMT-LIB file, or a klee-out-N folder")
    add("--config", action="append", metavar="CONFIG",
        help="SOLVER:ENCODING[:SHORTCUTS], kleaver, or smtlib:COMMAND; repeatable; the first is the baseline "
        "(default: our encodings arrays and auto, on each installed solver)")  # fmt: skip
    add("--repeat", type=int, default=3, metavar="N", help="runs of each log and configuration (default: 3)")
    add("--out", metavar="DIR", help="for the results; naming it again resumes (default: a new bench-out-N)")
    add("--shortcuts", default="all", metavar="LIST", help="as for solve, where a CONFIG names none")
    add("--timeout", type=float, metavar="SECONDS", help="for each query (default: none)")
    add("--check", action="store_true", help="also compare with the answers recorded in the logs")
    add("--whole-process", action="store_true", help="time each log from start to exit; implies --check")
    add("--cutoff", type=float, metavar="SECONDS", help=f"for each whole process (default: {CUTOFF:g})")
    add("--jobs", "-j", type=int, metavar="N", help="runs at a time on this machine (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    return parser


def _settings(arguments: argparse.Namespace) -> Settings:
    Options(timeout=arguments.timeout)  # It refuses bad values.
    for name in ("repeat", "cutoff", "jobs"):
        value = getattr(arguments, name)
        if value is not None and not 0 < value < 1e6:
            raise UsageError(f"--{name} must be a positive number of a sane size, not {value}")
    if arguments.scheduler and arguments.jobs:
        raise UsageError("--jobs is for this machine; with --scheduler the cluster's workers decide")
    if not arguments.whole_process:
        if arguments.cutoff:
            raise UsageError("--cutoff needs --whole-process; --timeout limits each query")
        return Settings(False, arguments.timeout, None, arguments.check)
    if arguments.timeout:
        raise UsageError("--whole-process has no --timeout for each query; --cutoff limits each log")
    return Settings(True, None, arguments.cutoff or CUTOFF, True)


def _executor(arguments: argparse.Namespace) -> Executor:
    if not arguments.scheduler:
        return LocalCores(arguments.jobs or 1)
    from bench.campaign.cluster import Cluster

    return Cluster(arguments.scheduler)


def _default_configs(executor: Executor) -> list[str]:
    installed = executor.everywhere(memsight.solvers)
    common = [solver for solver in installed[0] if all(solver in solvers for solvers in installed)]
    common.sort(key=lambda solver: solver != "stp")  # Arrays on STP comes nearest to KLEE.
    return [f"{solver}:{encoding}" for solver in common or ["z3"] for encoding in ("arrays", "auto")]


def _configurations(
    texts: list[str], arguments: argparse.Namespace, campaign: Campaign | None
) -> list[Configuration]:
    """In a campaign they have the names, the shortcuts and the meaning of `auto` that its rows have."""
    known = campaign.shortcut_tables if campaign else (SHORTCUTS,)
    configurations = configuration.parse_all(texts, arguments.shortcuts, known)
    for chosen in configurations:
        if chosen.kind == configuration.SMTLIB and not arguments.whole_process:
            raise UsageError(f"--config {chosen.name} tells no time for each query; add --whole-process")
    if campaign is None or (solver := campaign.solver_of_auto()) is None:
        return configurations
    if any(chosen.solver == "auto" for chosen in configurations):
        _say(f"auto was {solver} alone when {campaign.folder} began, and stays so there")
    return [chosen.with_auto_as(solver) for chosen in configurations]


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    stored = [Path(arguments.out, name) for name in FILES] if arguments.out else []
    refuse_overwriting(arguments.logs, stored)
    refuse_overwriting(stored)  # Resuming reads them.
    settings = _settings(arguments)
    warnings.simplefilter("ignore", memsight.InputWarning)  # Each run would repeat what the survey says.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Children and scratch files must go too.
    with logs.snapshots(arguments.logs) as found, closing(_executor(arguments)) as executor:
        texts = arguments.config or _default_configs(executor)
        describe = cache(lambda *chosen: executor.everywhere(machine.describe, list(chosen)))
        if not (stored and stored[0].exists()):  # What cannot run is refused before a folder is made.
            describe(*_configurations(texts, arguments, None))
        with Campaign(Path(arguments.out) if arguments.out else new_folder(), settings) as campaign:
            configurations = _configurations(texts, arguments, campaign)
            surveys = runner.survey_all(campaign, executor, logs.named_as_in(campaign.origins, found))
            usable = _usable(surveys, configurations)
            tasks = list(interleave(usable, configurations, arguments.repeat, settings))
            damaged = any(survey.damage for survey in surveys.values())
            left = [task for task in tasks if not campaign.has_done(task)]
            if retired := [task.configuration.name for task in left if task.configuration.is_retired]:
                if done := comparable(tasks, campaign.has_done):
                    _present(campaign, configurations, done, arguments.logs, damaged)
                raise UsageError(
                    f"in {campaign.folder}, {retired[0]} has a shortcut that is gone, so it gets no more "
                    "runs; measure it in a new folder, with another --out"
                )
            if len(left) < len(tasks):
                _say(f"resuming {campaign.folder}: {len(tasks) - len(left)} of {len(tasks)} runs are done")
            if left:
                campaign.add_invocation(_invocation(argv, describe(*configurations)))
            try:
                runner.measure_all(campaign, executor, left)
            except KeyboardInterrupt:
                _say(f"interrupted; the same command with --out {campaign.folder} resumes")
                raise
            return _present(campaign, configurations, tasks, arguments.logs, damaged)


def _usable(surveys: dict[Log, Survey], configurations: list[Configuration]) -> dict[Log, Survey]:
    for log, survey in surveys.items():
        if not survey.queries and not survey.damage:
            survey.damage.append(f"{log.path}: it holds no query")
        _say_all(survey.damage)
        for chosen in configurations:
            if survey.queries and not chosen.reads(survey.language):
                language = "KQuery" if survey.language == "kquery" else "SMT-LIB"
                raise UsageError(f"{chosen.name} cannot read {printable(log.path)}, which is {language}")
    usable = {log: survey for log, survey in surveys.items() if survey.queries}
    if not usable:
        raise UsageError("there is no query to measure")
    return usable


def _invocation(argv: list[str], machines: list[dict[str, str]]) -> dict[str, object]:
    return {
        "date": machine.now(),
        "command": shlex.join(["memsight", "bench", *argv]),
        "machines": [facts for place, facts in enumerate(machines) if facts not in machines[:place]],
    }


def _present(
    campaign: Campaign, order: list[Configuration], tasks: list[Task], paths: list[str], damaged: bool
) -> int:
    analysis = Analysis(
        {task.log.name: task.survey for task in tasks},
        [chosen.name for chosen in order if any(task.configuration == chosen for task in tasks)],
        tasks[-1].repeat + 1, tasks[0].settings,
        campaign.rows.records.values(), campaign.runs.records.values(),
    )  # fmt: skip
    disagreements, failures = analysis.disagreements(), analysis.failures()
    _say_all([f"DISAGREEMENT: {line}" for line in disagreements])
    _say_all(failures)
    path = campaign.folder / "report.html"
    replace_file(path, page.render(analysis, campaign.invocations, paths))
    if disagreements:
        print(f"FAILED: a disagreement on {len(disagreements)} of the queries; the times mean nothing.\n")
    if analysis.settings.whole_process or (
        len(analysis.surveys) > 1 and len(analysis.configs) <= MOST_ABREAST
    ):
        print(markdown(tables.per_log(analysis, analysis.configs)), end="\n\n")
    print(markdown(tables.summary(analysis)), end="\n\n")
    print(tables.method(analysis))
    print(printable(tables.baseline(analysis, paths)), flush=True)
    if not disagreements:
        print(tables.verdict(analysis), flush=True)
    _say(f"wrote {path} and results.csv" + ("" if page.can_plot() else f". {page.NO_PLOTS}"))
    if disagreements:
        return 1
    if damaged:
        return 2
    return 3 if failures else 0


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def _say_all(lines: list[str]) -> None:
    for line in lines[:MOST_LINES]:
        _say(line)
    if len(lines) > MOST_LINES:
        _say(f"and {len(lines) - MOST_LINES:,} more")

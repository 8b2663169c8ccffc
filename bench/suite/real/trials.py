"""Runs the configurations on one program, or records its queries."""

from __future__ import annotations

import lzma
import os
import shlex
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from bench.compare.configurations import Configuration, option_name, without
from bench.compare.runner import CUT_OFF, FAILED, FINISHED, Run, Workload, in_turns, measure
from bench.suite.real import programs
from bench.suite.real.results import Results, Trial
from bench.suite.real.tables import is_stock_candidate
from memsight.display import printable
from rewriter.errors import UsageError

TIME, COVERAGE, RECORD = "time", "coverage", "record"
GRACE = 2.0  # seconds past its time for KLEE to end; its coverage is final by then
TIMED_SAMPLES = 50  # Few, since KLEE takes a while to measure its heap for each.
OUTRUN = 1.25  # times a rival's time, by which a run has lost beyond noise


@dataclass(frozen=True)
class Method:
    bitcode: str  # the folder
    mode: str
    seconds: float
    cutoff: float
    solver_limit: float
    search: str | None
    flags: list[str]
    arguments: str | None
    reference: str  # the configuration whose reach sets the instructions

    @property
    def is_batched(self) -> bool:
        return set(programs.BATCHED) <= set(self.flags)


def _workload(method: Method, trial: Trial) -> Workload:
    options = [
        *without(programs.OPTIONS, set(map(option_name, method.flags))),
        *method.flags,
        *([f"--search={method.search}"] if method.search else []),
        *([f"--max-solver-time={round(method.solver_limit * 1000)}ms"] if trial.limited else []),
    ]
    arguments = programs.ARGUMENTS.get(trial.program, "") if method.arguments is None else method.arguments
    program = [str(programs.bitcode(method.bitcode, trial.program)), *shlex.split(arguments)]
    return Workload(options, program, method.seconds, GRACE, environment=programs.bare_environment())


def _run(configuration: Configuration, workload: Workload, trial: Trial, repeat: int) -> Run:
    title = f"{trial.program}{', limit' if trial.limited else ''}, {configuration.name}"
    # In memory, so that no disk is timed. The program's system calls are real, so it gets an empty folder.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as scratch:
        sandbox = Path(scratch, "sandbox")
        sandbox.mkdir()
        run = measure(configuration, workload._replace(folder=sandbox), repeat, Path(scratch, "out"), title)
    print(printable(f"{title}: {run.outcome()} {run.reason}".rstrip()), file=sys.stderr)
    return run


def run_trial(
    method: Method, trial: Trial, configurations: list[Configuration], repeats: int, results: Results
) -> None:
    """Does the runs that `results` lacks."""
    workload = _workload(method, trial)
    if method.mode == TIME:
        workload = workload._replace(samples=TIMED_SAMPLES)
        if trial not in results.instructions:
            reference = next(each for each in configurations if each.name == method.reference)
            _set_instructions(reference, workload, trial, results)
        if trial not in results.instructions:
            return
        workload = workload._replace(instructions=results.instructions[trial], patience=method.cutoff)
    for configuration, repeat in in_turns(configurations, repeats):
        done = results.runs(trial, configuration.name)
        # One that failed, or that was too slow to be timed, would only do so again.
        hopeless = any(
            run.status == FAILED or (workload.instructions and run.status == CUT_OFF) for run in done
        )
        if len(done) <= repeat and not hopeless:
            patience = _patience(workload, configuration, configurations, trial, results)
            results.add(trial, _run(configuration, workload._replace(patience=patience), trial, repeat))


def _patience(
    workload: Workload,
    own: Configuration,
    configurations: list[Configuration],
    trial: Trial,
    results: Results,
) -> float:
    """Only the faster of two stock KLEEs counts, so one is not timed far beyond the other."""
    if not workload.instructions or not is_stock_candidate(own):
        return workload.patience
    rivals = [each.name for each in configurations if is_stock_candidate(each) and each != own]
    times = [run.seconds for name in rivals for run in results.runs(trial, name) if run.ended_by_itself]
    return min(workload.patience, OUTRUN * max(times) + 1) if times else workload.patience


def _set_instructions(reference: Configuration, workload: Workload, trial: Trial, results: Results) -> None:
    if results.runs(trial, reference.name):  # It failed.
        return
    run = _run(reference, workload, trial, 0)
    if run.status == FAILED or not run.instructions:
        results.add(trial, replace(run, status=FAILED))
        return
    results.instructions[trial] = run.instructions
    if run.status != CUT_OFF:  # It did just the work that the others will do, so it is the first repeat.
        results.add(trial, replace(run, status=FINISHED))


def record(method: Method, trial: Trial, ours: Configuration, folder: Path) -> Path:
    """The new log."""
    search = "batched" if method.is_batched else method.search
    name = "-".join(filter(None, (trial.program, search, "limit" if trial.limited else "")))
    packed = folder / f"{name}.kquery.xz"
    if packed.exists():
        raise UsageError(f"{packed} exists; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder.absolute(), suffix=".kquery") as plain:
        recording = ours._replace(start=(*ours.start, f"--record={plain.name}"))
        # Longer, since a run that is killed may leave half a query at the end of its log.
        run = _run(recording, _workload(method, trial)._replace(patience=method.cutoff), trial, 0)
        if run.status == FAILED:
            raise UsageError(f"{trial.program}: {run.reason}")
        with open(plain.name, "rb") as source, lzma.open(packed, "wb", preset=2) as target:
            shutil.copyfileobj(source, target)
    return packed

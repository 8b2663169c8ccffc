"""One whole run of KLEE under one configuration, and what is kept of it."""

from __future__ import annotations

import json
import os
import re
import signal
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

from bench import processes
from bench.campaign.folder import replace_file
from bench.compare.configurations import Configuration, option_name, without
from memsight.commands.progress import Progress
from memsight.explain import findings, klee_output
from memsight.explain.findings import Bug, Loss

# How a run ended: it explored every path, or had none left since it gave some up, or halted at its time,
# or was killed some while after that, or failed.
FINISHED, LOST_PATHS, HALTED, CUT_OFF, FAILED = "finished", "lost paths", "halted", "cut off", "failed"
LEAST_STALL = 1.0  # seconds, which is the longest that KLEE goes without statistics when it is not stalled
_NOT_STORED = ()
_T = TypeVar("_T")


class Workload(NamedTuple):
    """What each configuration is to do. It runs for `seconds`, or else until `instructions`."""

    options: Sequence[str]  # KLEE's
    program: Sequence[str]  # with its arguments
    seconds: float
    patience: float  # seconds past its time or, with `instructions`, in all, after which KLEE is killed
    instructions: int | None = None
    folder: Path | None = None  # to start in
    environment: Mapping[str, str] | None = None
    stdin: str = os.devnull  # a file, which each run reads from its start
    samples: int = 250  # of KLEE's statistics, if that puts them between 0.1 s and 1 s apart


class Point(NamedTuple):
    """How far a run had got, by KLEE's clock."""

    seconds: float
    instructions: int
    covered: int


class MemoryUse(NamedTuple):
    """Resident megabytes of the processes beside KLEE. Pages that they share count in each."""

    seconds: float
    largest: int
    total: int


@dataclass(frozen=True)
class Run:
    """docs/compare.md explains the fields, which are stored as they are."""

    config: str
    repeat: int
    status: str
    reason: str
    seconds: float
    cpu_seconds: float
    exploring_seconds: float
    solver_seconds: float
    cache_seconds: float
    stalled_seconds: float
    instructions: int
    covered: int
    tests: int
    errors: int
    error_sites: list[str]
    progress: list[Point]
    memory: list[MemoryUse]
    # A stored run may have neither. That does not mean that it found none, so they are not stored for it.
    bugs: Sequence[Bug] = _NOT_STORED
    losses: Sequence[Loss] = _NOT_STORED

    @property
    def ended_by_itself(self) -> bool:
        return self.status in (FINISHED, LOST_PATHS)

    def outcome(self) -> str:
        ended = f"{self.status} after {self.seconds:.2f} s"
        if self.status == FAILED:
            return ended
        return f"{ended}; {self.instructions:,} instructions, {self.covered:,} covered"

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Run:
        run = Run(**stored)
        progress = [Point(*point) for point in run.progress]
        return replace(run, progress=progress, memory=[MemoryUse(*point) for point in run.memory])


def mean(runs: Sequence[Run], name: str) -> float:
    return fmean(getattr(run, name) for run in runs)


def solver_share(runs: Sequence[Run]) -> float:
    return mean(runs, "solver_seconds") / mean(runs, "seconds")


def in_turns(rivals: Sequence[_T], repeats: int) -> Iterator[tuple[_T, int]]:
    """Each with its repeat. They take turns to go first, so that a machine's drift favours none."""
    for repeat in range(repeats):
        for place in range(len(rivals)):
            yield rivals[(repeat + place) % len(rivals)], repeat


def save(path: Path, content: Mapping[str, object]) -> None:
    def fields(run: Run) -> dict[str, object]:
        return {name: value for name, value in vars(run).items() if value is not _NOT_STORED}

    replace_file(path, json.dumps(content, default=fields) + "\n")


def command_of(configuration: Configuration, workload: Workload, results: Path) -> list[str]:
    interval = min(max(workload.seconds / workload.samples, 0.1), 1.0)
    ours = [
        f"--output-dir={results}",
        f"--max-time={0 if workload.instructions else round(workload.seconds * 1000)}ms",
        *([f"--max-instructions={workload.instructions}"] if workload.instructions else []),
        "--output-stats=true",
        "--output-istats=true",  # Without it KLEE counts no coverage.
        "--timer-interval=100ms",
        f"--stats-write-interval={round(interval * 1000)}ms",
    ]
    replaced = {*map(option_name, ours), "stats-write-after-instructions", "stats-commit-after"}
    shared = without(workload.options, {*replaced, *configuration.dropped})
    return [*configuration.start, *shared, *ours, *workload.program]


class _Watch:
    """Looks at a run at each tick: shows progress, notes memory, and tells when it is overdue."""

    def __init__(self, klee: str, workload: Workload, results: Path, title: str) -> None:
        self.progress = Progress()
        self.memory: list[MemoryUse] = []
        self.loading = 0.0  # seconds before KLEE's own clock started
        self._klee, self._workload, self._results, self._title = klee, workload, results, title

    def is_overdue(self, seconds: float) -> bool:
        workload = self._workload
        if not (self._results / "run.stats").exists():
            self.loading = seconds
        if seconds >= len(self.memory):
            self._note_memory(seconds)
        if self.progress.due():
            done = None if workload.instructions else min(1.0, (seconds - self.loading) / workload.seconds)
            self.progress.show(done, f"{self._title}, {seconds:.0f} s")
        due = 0.0 if workload.instructions else self.loading + workload.seconds
        return seconds >= due + workload.patience

    def _note_memory(self, seconds: float) -> None:
        beside = [each for each in processes.descendants() if not processes.is_instance(each, self._klee)]
        if sizes := [processes.megabytes(each) for each in beside]:
            self.memory.append(MemoryUse(round(seconds, 1), round(max(sizes)), round(sum(sizes))))


def measure(configuration: Configuration, workload: Workload, repeat: int, results: Path, title: str) -> Run:
    """`results` becomes KLEE's output folder; what KLEE prints goes beside it, with `.log` added."""
    log = Path(f"{results}.log")
    watch = _Watch(configuration.klee, workload, results, title)
    command = command_of(configuration, workload, results.absolute())
    try:
        ending = processes.run(
            command, is_overdue=watch.is_overdue, program=configuration.klee, log=log,
            folder=workload.folder, environment=workload.environment, stdin=workload.stdin,
        )  # fmt: skip
    finally:
        watch.progress.clear()
    samples = klee_output.samples(results)
    last = samples[-1] if samples else klee_output.Sample()
    reason = _fault(ending, log, started=bool(samples))
    bugs, losses = findings.read(results)
    if ending.cut_off:
        ended = CUT_OFF
    elif klee_output.ran_out_of_time(results):
        ended = HALTED
    else:
        ended = LOST_PATHS if losses else FINISHED
    stalled = _stall(ending, ending.seconds - watch.loading - last.seconds)
    return Run(
        config=configuration.name,
        repeat=repeat,
        status=FAILED if reason else ended,
        reason=reason,
        seconds=round(ending.seconds, 3),
        cpu_seconds=round(ending.cpu_seconds, 3),
        exploring_seconds=round(last.seconds + stalled, 3),
        solver_seconds=round(last.solver_seconds + stalled, 3),
        cache_seconds=round(max(0.0, last.chain_seconds - last.solver_seconds), 3),
        stalled_seconds=round(stalled, 3),
        instructions=last.instructions,
        covered=last.covered,
        tests=klee_output.count_tests(results),
        errors=len(bugs),
        error_sites=sorted(f"{bug['file']}:{bug['line']}: {bug['message']}" for bug in bugs),
        progress=[Point(round(each.seconds, 2), each.instructions, each.covered) for each in samples],
        memory=watch.memory,
        bugs=bugs,
        losses=losses,
    )


def _stall(ending: processes.Cost, silence: float) -> float:
    """The seconds that a killed run had been waiting for the solver, which its statistics leave out.

    KLEE writes none during a query, so `silence` is the time since its last. If nothing was computing,
    KLEE was waiting in a system call of the program, not for the solver.
    """
    return silence if ending.was_computing and silence > LEAST_STALL else 0.0


def _fault(ending: processes.Cost, log: Path, started: bool) -> str:
    """Why the run is no measurement, in KLEE's own words if it left any. Empty if it is one."""
    if ending.cut_off or (started and not ending.status):
        return ""
    lines = [line.strip() for line in log.read_text(errors="replace").splitlines() if line.strip()]
    if started and any("EXITING ON ERROR" in line for line in lines):  # as --exit-on-error asks
        return ""
    if not ending.status:
        return "it ran no program"
    if ending.status < 0:  # Its last lines are a stack trace.
        return f"killed by a signal ({signal.strsignal(-ending.status)})"
    complaints = [line for line in lines if re.search("error|unknown|cannot", line, re.IGNORECASE)]
    said = (complaints or lines or ["it said nothing"])[-1]
    return f"exit status {ending.status}: {said[:400]}"

"""One run of KLEE, on any machine. All that it needs comes with it, and all that it finds is sent back."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bench import processes
from bench.campaign.executors import Channel
from bench.compare import configurations
from bench.hunt import ktest
from bench.hunt.program import Program
from memsight import InputError
from memsight.explain import findings, klee_output, lines
from memsight.explain.findings import Bug, Loss

GRACE = 3.0  # seconds in which a KLEE that is told to halt writes its last tests
SETTLING = 0.05  # seconds after which a file that KLEE has written is taken to be whole
# What the launcher needs. The program under test can see these too.
_PASSED_ON = (
    "PATH", "TMPDIR", "LD_LIBRARY_PATH", "PYTHONPATH", "KLEE_RUNTIME_LIBRARY_PATH",
    "MEMSIGHT_LIBSTP", "MEMSIGHT_LIBYICES",
)  # fmt: skip
_ENDED_WELL = "NumStates + TerminationExit + TerminationEarly + TerminationEarlyUser"
_UNEXPLORED = "NumStates + TerminationEarly + TerminationEarlyAlgorithm + InhibitedForks"


class Job(NamedTuple):
    program: Program
    options: list[str]  # the user's and ours
    seeds: list[ktest.Test]
    megabytes: float  # resident, with its solver, at which it is halted
    scratch: str | None  # a folder to work under, or None for the machine's temporary one
    lists_functions: bool


class Found(NamedTuple):
    """A test that is not a bug's."""

    content: bytes
    lines: frozenset[str]  # those that it was the job's first to cover


class Ending(NamedTuple):
    explored: bool  # Some path ran that did not end in a loss.
    exhausted: bool  # No path is left, but for its losses.
    fault: str  # in KLEE's words, if it failed
    outgrew: bool = False  # It was halted for its memory.


@dataclass
class Update:
    """What is new since the last one."""

    tests: list[Found] = field(default_factory=list)
    bugs: list[tuple[Bug, bytes | None]] = field(default_factory=list)  # each with its .ktest
    covered: set[int] = field(default_factory=set)  # instructions, by their line in assembly.ll
    functions: list[lines.Function] = field(default_factory=list)
    losses: list[Loss] | None = None  # all so far
    is_running: bool = False  # KLEE has loaded the program.
    has_seeded: bool = False
    ending: Ending | None = None


def start_of(program: Program) -> list[str]:
    klee = configurations.locate(program.klee)
    return [klee] if program.is_stock else processes.memsight_command("klee", f"--klee={klee}")


def banner(program: Program) -> str:
    """KLEE's --version. This also builds the shim, before jobs would race to. Raises UsageError."""
    return configurations.ask([*start_of(program), "--version"])


def run(job: Job, channel: Channel[Update]) -> None:
    with tempfile.TemporaryDirectory(prefix="job-", dir=job.scratch, ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        command, environment = _set_up(job, folder)
        reader = _Reader(job, folder / "klee")
        weights = [0.0]  # its megabytes, once a second

        def is_overdue(seconds: float) -> bool:
            channel.send(reader.update())
            if seconds >= len(weights):
                weights.append(_megabytes_in(folder))
            return channel.is_stopped() or weights[-1] > job.megabytes

        log = folder / "log"
        cost = processes.run(
            command,
            is_overdue=is_overdue,
            grace=GRACE,
            log=log,
            folder=folder / "work",
            environment=environment,
        )
        update = reader.update(is_last=True)
        fault = "" if cost.cut_off or not cost.status else cost._replace(errors=_complaints(log)).complaint()
        if not shutil.disk_usage(folder).free:
            fault = f"{folder.parent}: no space is left on its disk"
        update.ending = reader.ending(fault)._replace(outgrew=weights[-1] > job.megabytes)
        channel.send(update)


def _set_up(job: Job, folder: Path) -> tuple[list[str], dict[str, str]]:
    """Returns the command and its environment. Paths are relative, so that they are the same in each job."""
    for name in ("work", "files", "seeds"):
        (folder / name).mkdir()
    for name, content in job.program.files.items():
        (folder / "files" / name).write_bytes(content)
    for number, seed in enumerate(job.seeds):
        (folder / "seeds" / f"{number}.ktest").write_bytes(ktest.as_seed(seed))
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    if not job.program.is_stock:
        (folder / "shim-seeds").write_bytes(ktest.for_shim(job.seeds))
        environment["MEMSIGHT_SHIM_HUNT_SEEDS"] = str(folder / "shim-seeds")
        environment["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    ours = ["--output-dir=../klee", *(["--seed-dir=../seeds"] if job.seeds else [])]
    return [*start_of(job.program), *job.options, *ours, *job.program.words], environment


def _megabytes_in(folder: Path) -> float:
    """Of the job's processes, which are those that work in its folder."""
    return sum(processes.megabytes(each) for each in processes.descendants() if processes.is_in(each, folder))


def _complaints(log: Path) -> str:
    """The last line of the log that may say why KLEE failed. Its errors of the program do not."""
    said = [line for line in klee_output.text_of(log).splitlines()[-200:] if line.strip()]
    marks = ("KLEE: ERROR", "LLVM ERROR", "klee: ", "memsight: ", "error:")
    failures = [line for line in said if any(mark in line for mark in marks) and "Did you mean" not in line]
    return (failures or said or [""])[-1]


class _Reader:
    """Follows KLEE's output folder."""

    def __init__(self, job: Job, folder: Path) -> None:
        self._folder = folder
        self._wants_functions = job.lists_functions
        self._counts_pins = not any("track-instruction-time" in word for word in job.options)
        self._versions: dict[str, int] = {}  # of the files that KLEE rewrites, when they were last read
        self._taken: set[str] = set()  # tests
        self._sites: set[str] = set()  # of bugs
        self._covered: set[int] = set()
        self._pins: list[Loss] = []
        self._has_seeded = not job.seeds

    def update(self, is_last: bool = False) -> Update:
        update = Update(is_running=(self._folder / "run.stats").exists())
        tests = {path.stem for path in self._folder.glob("test*.ktest")} - self._taken
        # KLEE writes a test's .cov after its other files.
        tests = {stem for stem in tests if is_last or self._is_settled(f"{stem}.cov")}
        has_statistics = self._has_changed("run.istats", is_last)
        if has_statistics:
            self._read_statistics(update)
        unfinished = {stem for stem in tests if (self._folder / f"{stem}.kquery").exists()}  # such as errors
        if is_last or has_statistics or unfinished:
            self._read_findings(update, is_last)
        for stem in sorted(tests):
            self._taken.add(stem)
            covered = frozenset(klee_output.text_of(self._folder / f"{stem}.cov").splitlines())
            if not (stem in unfinished and findings.is_bug_test(self._folder, stem)):
                update.tests.append(Found((self._folder / f"{stem}.ktest").read_bytes(), covered))
        self._has_seeded = update.has_seeded = self._has_seeded or klee_output.has_seeded(self._folder)
        return update

    def _is_settled(self, name: str) -> bool:
        with suppress(OSError):
            return time.time() - (self._folder / name).stat().st_mtime > SETTLING
        return False

    def _has_changed(self, name: str, is_last: bool) -> bool:
        if not (self._folder / name).exists() or not (is_last or self._is_settled(name)):
            return False
        before, self._versions[name] = self._versions.get(name), (self._folder / name).stat().st_mtime_ns
        return before != self._versions[name]

    def _read_statistics(self, update: Update) -> None:
        with suppress(InputError):  # KLEE has yet to write them.
            statistics = lines.Statistics(str(self._folder))
            update.covered = statistics.covered() - self._covered
            self._covered |= update.covered
            if self._counts_pins:  # The shim's direct/hunt.c counts them in this column.
                pins = statistics.by_line(b"Ireal").items()
                self._pins = [findings.loss("pinned", file, line, count) for (file, line), count in pins]
            if self._wants_functions:
                update.functions, self._wants_functions = statistics.functions(), False

    def _read_findings(self, update: Update, is_last: bool) -> None:
        bugs, losses = findings.read(self._folder)
        update.losses = losses + self._pins
        for bug in bugs:
            test = self._folder / bug["test"] if bug["test"] else None
            is_whole = is_last or not test or self._is_settled(f"{test.stem}.cov")
            if is_whole and findings.site(bug) not in self._sites:
                self._sites.add(findings.site(bug))
                update.bugs.append((bug, test.read_bytes() if test else None))

    def ending(self, fault: str) -> Ending:
        rows = klee_output.newest_rows(self._folder, f"Instructions, {_ENDED_WELL}, {_UNEXPLORED}", 1)
        instructions, ended_well, unexplored = rows[0] if rows else (0, 0, 0)
        explored = bool(self._sites or (instructions and ended_well))
        if "EXITING ON ERROR" in klee_output.text_of(self._folder / "warnings.txt"):  # as the user asked
            return Ending(explored, False, "")
        return Ending(explored, klee_output.has_finished(self._folder) and not unexplored, fault)

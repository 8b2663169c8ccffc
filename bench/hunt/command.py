"""`memsight hunt`."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import signal
import sys
from contextlib import closing
from pathlib import Path
from time import monotonic

import psutil

from bench.campaign.executors import Executor, LocalCores
from bench.campaign.folder import new_folder, replace_file
from bench.hunt import job, page, sarif
from bench.hunt.coordinator import JOBS_FAIL, Hunt, Settings
from bench.hunt.folder import Folder, key, read_baseline
from bench.hunt.program import from_command, with_sizes
from bench.hunt.samples import Samples
from memsight import UsageError
from memsight.commands.arguments import new_parser
from memsight.commands.program import INTERRUPTED
from memsight.commands.progress import Progress
from memsight.display import printable
from memsight.explain import findings
from memsight.live.attaching.command_line import CommandLine

NEW_BUG = 1  # the exit status
USUAL_MEGABYTES, AMPLE_MEGABYTES, LEAST_MEGABYTES = 2700, 1000, 20  # for one job
LINE_INTERVAL = 10.0  # seconds between lines of progress, where there is no terminal to draw on
MOST_LOSSES = 5  # that are printed
_VALUED = ("--seconds", "--jobs", "--samples", "--out", "--baseline", "--scheduler", "--klee")
_SWITCHES = ("--exit-on-bug", "--stock-solver", "--help", "-h")
_INTERRUPTED = "interrupted"


def _parser() -> argparse.ArgumentParser:
    parser = new_parser("hunt", "Look for bugs with KLEE on every core, starting from your samples.")
    parser.usage = "memsight hunt [OPTIONS] [KLEE'S OPTIONS] PROGRAM.bc [ITS ARGUMENTS]"
    parser.epilog = "Everything else goes to each `memsight klee`. --max-memory is for all jobs together."
    add = parser.add_argument
    add("--seconds", type=float, default=60, metavar="S", help="wall time (default: 60)")
    add("--jobs", type=int, metavar="N", help="KLEEs at a time (default: the cores, as far as memory allows)")
    add("--samples", type=Path, metavar="DIR", help="input files or .ktests to start from; it is only read")
    add("--out", type=Path, metavar="DIR", help="name it again to go on (default: a new hunt-out-N)")
    add("--exit-on-bug", action="store_true", help="stop at the first new bug")
    add("--baseline", metavar="FILE", help="an earlier findings.json, whose bugs are not new")
    add("--scheduler", metavar="ADDRESS", help="run the jobs on this Dask cluster")
    add("--stock-solver", action="store_true", help="leave KLEE its own solver")
    add("--klee", default="klee", metavar="PATH", help="KLEE's executable (default: klee on the PATH)")
    return parser


class _Console:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self.progress = Progress()
        self._line_due = LINE_INTERVAL

    def say(self, text: str) -> None:
        self.notes.append(text)
        self._print(text)

    def _print(self, text: str) -> None:
        self.progress.clear()
        print(f"memsight: {printable(text)}", file=sys.stderr, flush=True)

    def show(self, seconds: float, settings: Settings, folder: Folder) -> None:
        if self.progress.due():
            self.progress.show(
                min(seconds / settings.seconds, 1), page.summary(folder.state, settings.baseline)
            )
        elif not self.progress.enabled and seconds >= self._line_due:
            self._line_due += LINE_INTERVAL
            self._print(page.summary(folder.state, settings.baseline))


def main(argv: list[str]) -> int:
    line = CommandLine(argv, _VALUED, _SWITCHES)
    parser = _parser()
    arguments = parser.parse_args(line.ours)
    if not line.program:
        parser.error("the program to run is missing, or is not a file")
    _check(arguments)
    program = from_command(line, arguments.klee, arguments.stock_solver)
    console = _Console()
    with closing(_executor(arguments.scheduler)) as executor:
        settings = _settings(arguments, line, executor)
        banner = executor.everywhere(job.banner, program._replace(files={}))[0]
        start = monotonic()  # Building the shim, which happens once, is not billed.
        llvm = re.search(r"LLVM version (\d+)", banner)
        program = with_sizes(program, llvm[1] if llvm else "", console.say)
        folder = Folder(arguments.out or new_folder("hunt-out"), program.identity(), program.has_posix)
        folder.inputs |= folder.state.followed
        samples = Samples(arguments.samples, folder.inputs, console.say)
        hunt = Hunt(program, settings, folder, samples, executor, console.say)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
                signal.signal(number, lambda *_: setattr(hunt, "end_reason", _INTERRUPTED))
        try:
            hunt.run(start, lambda seconds: console.show(seconds, settings, folder))
        finally:
            console.progress.clear()
    facts = {"Command": shlex.join(["memsight", "hunt", *argv]), "KLEE": banner.partition(" (")[0]}
    facts |= {"Ended": hunt.end_reason} | ({"Samples": samples.summary()} if samples.folder else {})
    _present(hunt, folder, settings, facts, console.notes)
    folder.close()
    return _status(hunt, folder, settings)


def _check(arguments: argparse.Namespace) -> None:
    if not 0 < arguments.seconds < 1e9:
        raise UsageError(f"--seconds must be a positive number, not {arguments.seconds}")
    if arguments.jobs is not None and not 0 < arguments.jobs <= 10_000:
        raise UsageError(f"--jobs must be from 1 to 10000, not {arguments.jobs}")
    if arguments.samples is None:
        return
    if not arguments.samples.is_dir() or not os.access(arguments.samples, os.R_OK | os.X_OK):
        raise UsageError(f"--samples {arguments.samples} is not a folder that can be read")
    samples, out = arguments.samples.resolve(), (arguments.out or Path("hunt-out-N")).resolve()
    if out.is_relative_to(samples) or samples.is_relative_to(out):
        raise UsageError(
            f"--samples {samples} is never written to, and {out} overlaps it; choose another --out"
        )


def _executor(scheduler: str | None) -> Executor:
    if scheduler is None:
        return LocalCores(len(os.sched_getaffinity(0)))
    from bench.campaign.cluster import Cluster

    return Cluster(scheduler)


def _settings(arguments: argparse.Namespace, line: CommandLine, executor: Executor) -> Settings:
    is_local, given = arguments.scheduler is None, line.value("max-memory")
    if given is not None and not re.fullmatch(r"[0-9]{1,12}", given):
        raise UsageError(f"--max-memory must be a number of megabytes, not {given!r}")
    # A cluster's workers have been given their memory.
    available = psutil.virtual_memory().available * 3 // 4 >> 20 if is_local else sys.maxsize
    room = (int(given or 0) or available) // AMPLE_MEGABYTES
    jobs = arguments.jobs or max(1, min(executor.cores(), room))
    megabytes = min(available, jobs * USUAL_MEGABYTES) if given is None else int(given)
    if 0 < megabytes < jobs * LEAST_MEGABYTES:
        raise UsageError(f"{megabytes} MB is too little for {jobs} jobs; raise --max-memory or lower --jobs")
    baseline = read_baseline(arguments.baseline) if arguments.baseline else set()
    return Settings(arguments.seconds, jobs, megabytes, arguments.exit_on_bug, baseline, is_local)


def _present(hunt: Hunt, folder: Folder, settings: Settings, facts: dict[str, str], notes: list[str]) -> None:
    state, baseline = folder.state, settings.baseline
    folder.save()
    replace_file(folder.path / "findings.sarif", sarif.render(state, baseline, hunt.has_explored))
    replace_file(folder.path / "report.html", page.render(state, baseline, facts, notes))
    lines = [f"{page.summary(state, baseline)}; {hunt.end_reason}"]
    if "Samples" in facts:
        lines.append(f"samples: {facts['Samples']}")
    for bug in state.bugs:
        place = f"; input {folder.path / bug['input']}" if bug["input"] else ""
        lines.append(f"{'known bug' if key(bug) in baseline else 'bug'}: {findings.describe_bug(bug)}{place}")
    lines += [
        f"loss: {findings.describe_loss(loss)}: {loss['remedy']}" for loss in state.losses[:MOST_LOSSES]
    ]
    print(*map(printable, [*lines, f"report: {folder.path / 'report.html'}"]), sep="\n")


def _status(hunt: Hunt, folder: Folder, settings: Settings) -> int:
    if hunt.end_reason == _INTERRUPTED:
        return INTERRUPTED
    if not hunt.has_explored:
        cause = "every path ended in a loss" if folder.state.losses else "KLEE did not start within --seconds"
        raise UsageError(f"no job could explore the program ({hunt.fault or cause})")
    if {key(bug) for bug in folder.state.bugs} - settings.baseline:
        return NEW_BUG
    if hunt.end_reason == JOBS_FAIL:
        raise UsageError(f"the hunt ended early, since its jobs fail ({hunt.fault})")
    return 0

"""`memsight compare`."""

from __future__ import annotations

import argparse
import os
import shlex
import signal
import sys
from pathlib import Path

from bench.campaign import machine
from bench.campaign.folder import new_folder
from bench.compare import configurations, page
from bench.compare.configurations import MEMSIGHT, STOCK, STOCK_BEST, Configuration, option_name
from bench.compare.runner import FAILED, Run, Workload, command_of, in_turns, measure, save
from bench.compare.verdict import Runs, obstacles, remarks, verdict
from bench.tables import markdown
from memsight.commands.arguments import new_parser
from memsight.commands.program import BAD_INPUT, INTERRUPTED
from memsight.display import printable
from memsight.explain.explanation import legible
from memsight.live.attaching.command_line import CommandLine
from memsight.overwriting import refuse_overwriting
from rewriter.errors import UsageError

FORMAT = 1  # of compare.json
NO_VERDICT = 3  # the exit status
LEAST_GRACE = 5.0  # seconds past its time in which KLEE may write its last tests
_VALUED = ("--seconds", "--repeat", "--out", "--klee", "--solver")
_WRITTEN = ("compare.json", "report.html", "runs")
_OF_KLEE = ("run.stats", "messages.txt")  # They mark one of its output folders.
_REPLACED = {"max-time": "--seconds", "output-dir": "a new folder for each run"}


def _parser() -> argparse.ArgumentParser:
    parser = new_parser(
        "compare", "Run your KLEE command on stock KLEE and on MemSight, and say which does better."
    )
    parser.usage = "memsight compare [OPTIONS] [KLEE'S OPTIONS] PROGRAM.bc [ITS ARGUMENTS]"
    parser.epilog = "Everything else goes to KLEE, except that --max-time and --output-dir are replaced."
    add = parser.add_argument
    add("--seconds", type=float, default=60, metavar="S", help="for each run (default: 60)")
    add("--repeat", type=int, default=1, metavar="N", help="runs of each configuration (default: 1)")
    add("--out", metavar="DIR", help="for the report and KLEE's folders (default: a new compare-out-N)")
    add("--klee", default="klee", metavar="PATH", help="KLEE's executable (default: klee on the PATH)")
    add("--solver", help="MemSight's, as for `memsight solve` (default: auto)")
    return parser


def main(argv: list[str]) -> int:
    line = CommandLine(argv, _VALUED, ("--help", "-h"))
    parser = _parser()
    arguments = parser.parse_args(line.ours)
    if not 0.001 <= arguments.seconds < 1e7 or not 0 < arguments.repeat < 1e4:
        raise UsageError("--seconds and --repeat must be positive numbers of a sane size")
    if not line.program:
        parser.error("the program to run is missing, or is not a file")
    if line.program[:1] in (["klee"], ["-"]):
        raise UsageError("give KLEE's arguments without `klee` itself, and the program as a file")
    refuse_overwriting(line.inputs())
    klee = configurations.locate(arguments.klee)
    chosen = [
        configurations.as_given(klee),
        configurations.at_its_best(STOCK_BEST, klee),
        configurations.on_memsight(MEMSIGHT, klee, None, arguments.solver),
    ]
    version = configurations.version(chosen[-1])
    workload = _workload(line, arguments.seconds)
    for name, replacement in _REPLACED.items():
        if name in map(option_name, workload.options):
            _say(f"your --{name} is replaced by {replacement}")
    out = _new_out(arguments.out)
    facts = {"date": machine.now(), "command": shlex.join(["memsight", "compare", *argv]), "KLEE": version}
    facts |= {each.name: _shown(each, workload, out) for each in chosen} | machine.describe([])
    comparison = _Comparison(out, workload, facts, best_flags=shlex.join(chosen[1].start[1:]))
    for number in (signal.SIGINT, signal.SIGTERM):  # KLEE must go too.
        signal.signal(number, signal.default_int_handler)
    try:
        comparison.run(chosen, arguments.repeat)
    except KeyboardInterrupt:
        comparison.present(interrupted=True)
        return INTERRUPTED
    return comparison.present(interrupted=False)


def _workload(line: CommandLine, seconds: float) -> Workload:
    options = line.options
    if unread := [option for option in options if option.startswith("@")]:
        raise UsageError(f"{unread[0][1:]}: cannot read KLEE's options from it")
    if "istats-write-interval" not in map(option_name, options):  # A run that is killed keeps its last.
        options.append(f"--istats-write-interval={round(min(max(seconds / 4, 0.5), 10) * 1000)}ms")
    stdin = "/dev/stdin" if os.path.isfile("/dev/stdin") else os.devnull
    return Workload(options, line.program, seconds, patience=max(LEAST_GRACE, seconds / 2), stdin=stdin)


def _new_out(given: str | None) -> Path:
    out = new_folder("compare-out") if given is None else Path(given)
    for name in (*_WRITTEN, *_OF_KLEE):
        if os.path.lexists(out / name):
            raise UsageError(f"{out / name} exists, and its folder is left as it is; choose another --out")
    (out / "runs").mkdir(parents=True)
    return out


def _shown(configuration: Configuration, workload: Workload, out: Path) -> str:
    """The command of its first run, as a user would type it."""
    words = command_of(configuration, workload, page.folder_of(out, configuration.name, 0))
    return shlex.join(words if configuration.is_stock else ["memsight", *words[words.index("klee") :]])


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


class _Comparison:
    def __init__(self, out: Path, workload: Workload, facts: dict[str, str], best_flags: str) -> None:
        self._out, self._workload, self._facts, self._best_flags = out, workload, facts, best_flags
        self._runs: list[Run] = []

    def run(self, chosen: list[Configuration], repeats: int) -> None:
        total = len(chosen) * repeats
        _say(f"{total} runs of up to {self._workload.seconds:g} s each; Ctrl-C keeps those that are finished")
        for place, (configuration, repeat) in enumerate(in_turns(chosen, repeats), 1):
            if repeat and obstacles(_by_configuration(self._runs)):
                break
            title = f"run {place} of {total}, {configuration.name}"
            folder = page.folder_of(self._out, configuration.name, repeat)
            run = measure(configuration, self._workload, repeat, folder, title)
            self._runs.append(run)
            self._save([])
            _say(f"{title}: {run.outcome()}")
            if run.status == FAILED and run.config == STOCK:  # The command itself is at fault.
                break

    def _save(self, said: list[str]) -> None:
        content = {
            "format": FORMAT,
            "seconds": self._workload.seconds,
            "facts": self._facts,
            "runs": self._runs,
        }
        save(self._out / "compare.json", content | {"verdict": " ".join(said) or None})

    def _conclude(self, usable: Runs, interrupted: bool) -> page.Conclusion:
        problems = obstacles(_by_configuration(self._runs))
        for run in self._runs:
            if run.status == FAILED:
                problems.append(f"its output is in {page.folder_of(self._out, run.config, run.repeat)}.log")
        rounds = min(len(usable.get(config, [])) for config in (STOCK, STOCK_BEST, MEMSIGHT))
        if interrupted and not rounds:
            problems.append("interrupted before each configuration had run once")
        said = [] if problems else verdict({config: own[:rounds] for config, own in usable.items()})
        notes = [f"{STOCK_BEST} is your command with {self._best_flags}", *remarks(usable)]
        return page.Conclusion(said, problems, notes)

    def present(self, interrupted: bool) -> int:
        """Prints and writes all that is known. Returns the exit status."""
        usable = _by_configuration([run for run in self._runs if run.status != FAILED])
        conclusion = self._conclude(usable, interrupted)
        self._save(conclusion.verdict)
        report = self._out / "report.html"
        report.write_text(
            page.render(usable, conclusion, self._out, self._workload.seconds, self._facts), "utf-8"
        )
        if usable:
            for paragraph in ([markdown(page.summary(usable))], conclusion.notes, conclusion.verdict):
                print("", *(legible(line) for line in paragraph), sep="\n", flush=True)
        for obstacle in conclusion.obstacles:
            _say(f"memsight: {obstacle}")
        _say(f"{'' if conclusion.verdict else 'No verdict. '}Wrote {report} and compare.json")
        if any(run.status == FAILED for run in self._runs):
            return BAD_INPUT
        return 0 if conclusion.verdict else NO_VERDICT


def _by_configuration(runs: list[Run]) -> Runs:
    grouped: dict[str, list[Run]] = {}
    for run in runs:
        grouped.setdefault(run.config, []).append(run)
    return grouped

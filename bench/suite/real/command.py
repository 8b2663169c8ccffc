"""Whole runs of KLEE on real programs, stock at its best flags beside MemSight. See docs/development.md."""

from __future__ import annotations

import argparse
import dataclasses
import os
import shutil
import sys
from pathlib import Path

from bench.campaign import machine
from bench.campaign.folder import new_folder
from bench.compare import configurations
from bench.compare.configurations import MEMSIGHT, STOCK, Configuration, at_its_best, locate, on_memsight
from bench.compare.runner import FAILED
from bench.suite.real import programs
from bench.suite.real.results import Results, Trial
from bench.suite.real.tables import PEER, STOCK_Z3, Figures
from bench.suite.real.trials import COVERAGE, RECORD, TIME, Method, record, run_trial
from bench.tables import markdown
from rewriter.errors import UsageError

LIMITS = {"without": [False], "with": [True], "both": [False, True]}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench real", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("bitcode", metavar="FOLDER", help="what the scripts of bench/programs/real built")
    add("programs", nargs="*", metavar="PROGRAM", help="default: all that are built")
    add("--mode", choices=(TIME, COVERAGE, RECORD), default=TIME,
        help="time for the same instructions (default), coverage in the same time, or new logs")  # fmt: skip
    add("--seconds", type=float, default=15, help="of a run; for times, of the reference's (default: 15)")
    add("--repeat", type=int, default=1, metavar="N", help="runs of each; medians are shown (default: 1)")
    add("--limit", choices=LIMITS, help="a solver time limit (default: both; for logs, without)")
    add("--solver-limit", type=float, default=10, metavar="SECONDS", help="that limit (default: 10)")
    add("--cutoff", type=float, metavar="SECONDS", help="for a timed run (default: 4 × --seconds + 5)")
    add("--out", metavar="DIR", help="for the results; naming it again resumes (default: a new real-out-N)")
    add("--plot", metavar="FILE", help="with --mode coverage, write coverage over time as SVG")
    add = parser.add_argument_group("what is compared").add_argument
    add("--klee", action="append", metavar="[NAME=]PATH",
        help="a stock KLEE; repeatable, and the best on each program counts (default: klee)")  # fmt: skip
    add("--z3-klee", metavar="PATH", help=f"also run this KLEE on Z3, as {STOCK_Z3}")
    add("--no-stock", action="store_true", help="leave out the KLEEs of --klee")
    add("--host", metavar="PATH", help="the KLEE that MemSight attaches to (default: the first --klee)")
    add("--memsight", metavar="PATH", help="the executable to measure (default: this installation)")
    add("--peer", metavar="PATH", help=f"also run this other `memsight`, as {PEER}")
    add("--solver", action="append", default=[], help="also run MemSight on this solver alone; repeatable")
    add("--reference", metavar="NAME", help="whose reach sets the instructions (default: the first stock)")
    group = parser.add_argument_group("how KLEE runs")
    add = group.add_mutually_exclusive_group().add_argument
    add("--search", help="KLEE's searcher (default: random-path for times, else KLEE's own)")
    add("--batched", action="store_true", help=f"as in a long campaign: {' '.join(programs.BATCHED)}")
    add = group.add_argument
    add("--flag", action="append", default=[], help="for each KLEE, as in --flag=--optimize; repeatable")
    add("--arguments", metavar="TEXT", help="for each program, as in --arguments='--sym-stdin 16'")
    return parser


def _executable(path: str | None) -> str | None:
    if path is None:
        return None
    found = shutil.which(path)
    if found is None:
        raise UsageError(f"{path} is not a program")
    return os.path.abspath(found)


def _configurations(arguments: argparse.Namespace) -> list[Configuration]:
    given = [text.rpartition("=") for text in arguments.klee or ["klee"]]
    chosen = []
    for place, (name, _, path) in enumerate([] if arguments.no_stock else given, 1):
        chosen.append(at_its_best(name or (f"stock-{place}" if len(given) > 1 else STOCK), locate(path)))
    if arguments.z3_klee:
        chosen.append(at_its_best(STOCK_Z3, locate(arguments.z3_klee), z3=True))
    host, ours = locate(arguments.host or given[0][2]), _executable(arguments.memsight)
    if arguments.peer:
        chosen.append(on_memsight(PEER, host, _executable(arguments.peer)))
    chosen += [on_memsight(f"{MEMSIGHT}-{solver}", host, ours, solver) for solver in arguments.solver]
    chosen.append(on_memsight(MEMSIGHT, host, ours))
    if len({each.name for each in chosen}) < len(chosen):
        raise UsageError(f"two of these have one name: {', '.join(each.name for each in chosen)}")
    return chosen


def _method(arguments: argparse.Namespace, names: list[str]) -> Method:
    for name in ("seconds", "repeat", "solver_limit", "cutoff"):
        value = getattr(arguments, name)
        if value is not None and not 0.001 <= value < 1e6:
            raise UsageError(f"--{name.replace('_', '-')} must be a positive number of a sane size")
    if arguments.plot and arguments.mode != COVERAGE:
        raise UsageError("--plot needs --mode coverage")
    if arguments.reference not in (None, *names):
        raise UsageError(f"--reference is none of {', '.join(names)}")
    timed = arguments.mode == TIME
    return Method(
        bitcode=os.path.abspath(arguments.bitcode),
        mode=arguments.mode,
        seconds=arguments.seconds,
        cutoff=arguments.cutoff or 4 * arguments.seconds + 5,
        solver_limit=arguments.solver_limit,
        # KLEE's own search depends on the clock, so that a faster solver would get other work.
        search=arguments.search or ("random-path" if timed and not arguments.batched else None),
        flags=[*programs.BATCHED, *arguments.flag] if arguments.batched else arguments.flag,
        arguments=arguments.arguments,
        reference=(arguments.reference or names[0]) if timed else "",
    )


def _print_tables(figures: Figures, method: Method, limited: bool) -> None:
    limit = f"A limit of {method.solver_limit:g} s for each query" if limited else "No solver time limit"
    if method.mode == TIME:
        cells = f"Wall (CPU) seconds for the instructions that {method.reference} reaches in"
    else:
        cells = "Instructions covered in"
    search = ", batched" if method.is_batched else ""
    print(f"{limit}{search}. {cells} {method.seconds:g} s, and the solver's share of the run.\n")
    print(markdown(figures.main_table()), end="\n\n")
    if method.mode == COVERAGE:
        print("Peak resident megabytes of MemSight's largest process (and of all together).\n")
        print(markdown(figures.memory_table()), end="\n\n")
    sys.stdout.flush()


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    chosen = _configurations(arguments)
    method = _method(arguments, [each.name for each in chosen])
    built = [name for name in programs.ARGUMENTS if Path(method.bitcode, f"{name}.bc").exists()]
    names = list(dict.fromkeys(arguments.programs or built or programs.ARGUMENTS))
    for name in names:
        programs.bitcode(method.bitcode, name)
    versions = {configurations.version(each) for each in chosen}
    limits = LIMITS[arguments.limit or ("without" if method.mode == RECORD else "both")]
    folder = Path(arguments.out) if arguments.out else new_folder("real-out")
    trials = [Trial(name, limited) for limited in limits for name in names]
    if method.mode == RECORD:
        for trial in trials:
            print(record(method, trial, chosen[-1], folder), flush=True)
        return 0
    commands = {f"the command of {each.name}": list(each.start) for each in chosen}
    results = Results(folder, dataclasses.asdict(method) | commands)
    facts = machine.describe([])
    print(f"{', '.join(sorted(versions))}; {facts['processor']}; Python {facts['Python']}\n")
    for limited in limits:
        own = [trial for trial in trials if trial.limited == limited]
        for trial in own:
            run_trial(method, trial, chosen, arguments.repeat, results)
        figures = Figures(results, own, chosen, timed=method.mode == TIME)
        _print_tables(figures, method, limited)
        if arguments.plot and limited == limits[0]:
            Path(arguments.plot).write_text(figures.svg(method.seconds), encoding="utf-8")
    print(f"wrote {folder / 'real.json'}", file=sys.stderr)
    runs = [run for trial in trials for each in chosen for run in results.runs(trial, each.name)]
    return 3 if any(run.status == FAILED for run in runs) else 0

"""MemSight against angr's concrete, partial and full memory settings.

The exit status is 1 if MemSight misses a path that another setting finds, or a target for its speed.
"""

from __future__ import annotations

import argparse
import json
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Final

from bench import processes
from bench.suite import angr_explore
from bench.suite.angr_explore import PROGRAMS, compiled
from bench.tables import markdown
from rewriter.errors import UsageError

NAMES: Final = ("indices", "table", "vla", "wide", "plain")
SETTINGS: Final = ("concrete", "partial", "full", "memsight")
WIDE: Final = ("vla", "wide")
LEAST_GAIN_ON_WIDE: Final = 10.0
MOST_LOSS_ON_PLAIN: Final = 1.5


@dataclass(frozen=True)
class Run:
    # Each path as its blocks' addresses. None if the run was cut off; its figures are then lower bounds.
    paths: frozenset[tuple[int, ...]] | None
    seconds: float
    megabytes: float


def run_once(binary: Path, setting: str, limit: float) -> Run:
    cost = processes.run([sys.executable, angr_explore.__file__, str(binary), setting, str(limit)])
    if cost.status == -signal.SIGALRM:
        return Run(None, limit, cost.megabytes)
    if cost.status:
        raise UsageError(f"{binary.name} under {setting} ended with status {cost.status}:\n{cost.errors}")
    result = json.loads(cost.output)
    return Run(frozenset(map(tuple, result["paths"])), result["seconds"], cost.megabytes)


def median_run(binary: Path, setting: str, limit: float, repeat: int) -> Run:
    runs = [run_once(binary, setting, limit)]
    while len(runs) < repeat and runs[0].paths is not None:
        runs.append(run_once(binary, setting, limit))
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def row(name: str, setting: str, run: Run, ours: Run) -> list[str]:
    paths, over = ("cut off", "over ") if run.paths is None else (str(len(run.paths)), "")
    figures = (f"{run.seconds:.2f}", f"{run.seconds / ours.seconds:.2f}", f"{run.megabytes:.0f}")
    return [name, setting, paths, *(over + figure for figure in figures)]


def misses(name: str, runs: dict[str, Run]) -> Iterator[str]:
    ours = runs["memsight"]
    for setting, run in runs.items():
        if ours.paths is None or not (run.paths or frozenset()) <= ours.paths:
            yield f"{name}: MemSight did not find every path of {setting}"
    if name != "plain" and ours.paths == runs["partial"].paths:
        yield f"{name}: MemSight found no path that the default misses"
    if name in WIDE and runs["full"].seconds < LEAST_GAIN_ON_WIDE * ours.seconds:
        yield f"{name}: MemSight was not shown to be {LEAST_GAIN_ON_WIDE:g} times faster than full"
    if name == "plain" and ours.seconds > MOST_LOSS_ON_PLAIN * runs["partial"].seconds:
        yield f"{name}: MemSight was over {MOST_LOSS_ON_PLAIN:g} times slower than the default"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench angr", description=__doc__)
    add = parser.add_argument
    add("--program", action="append", choices=NAMES, help="repeatable (default: all)")
    add("--limit", type=float, default=30, help="seconds before a run is cut off (default: 30)")
    add("--repeat", type=int, default=3, help="runs to take the median of (default: 3)")
    options = parser.parse_args(argv)
    if not options.limit > 0:
        parser.error("--limit must be positive")
    if find_spec("angr") is None or shutil.which("cc") is None:
        parser.error("this needs a C compiler (cc) and angr: pip install angr, on Python 3.12 or later")
    table = [["Program", "Memory", "Paths", "Seconds", "Times MemSight's", "Peak MB"]]
    missed: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        for name in options.program or NAMES:
            binary = compiled(PROGRAMS / f"{name}.c", Path(folder))
            runs = {
                setting: median_run(binary, setting, options.limit, options.repeat) for setting in SETTINGS
            }
            table += [row(name, setting, run, runs["memsight"]) for setting, run in runs.items()]
            missed.extend(misses(name, runs))
    print(markdown(table), flush=True)
    for miss in missed:
        print(miss, file=sys.stderr)
    return 1 if missed else 0

"""Whole processes on recorded logs, beside tuned kleaver and another `memsight`: wall and CPU time."""

from __future__ import annotations

import argparse
import math
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench.contenders.kleaver import TUNING
from bench.processes import memsight_command, run
from bench.tables import markdown
from memsight.explain.survey import plain_text
from rewriter.errors import UsageError

OURS, PEER, KLEAVER = "MemSight", "Peer", "kleaver"


class Cost(NamedTuple):
    wall: float
    cpu: float
    cut_off: bool

    def __str__(self) -> str:
        return f"≥ {self.wall:.2f}" if self.cut_off else f"{self.wall:.2f} ({self.cpu:.2f})"


def _run(command: list[str], log: Path, cutoff: float) -> Cost:
    output = log.with_name("output")
    ended = run([*command, str(log)], cutoff, program=command[0], log=output)
    if ended.status and not ended.cut_off:
        raise UsageError(f"{command[0]} exits with {ended.status} on {log.name}")
    return Cost(ended.seconds, ended.cpu_seconds, ended.cut_off)


def _measure(log: Path, arguments: argparse.Namespace) -> dict[str, Cost]:
    solve = ["solve", "--check", "--quiet"]
    commands = {OURS: memsight_command(*solve)}
    commands |= {solver: [*commands[OURS], "--solver", solver] for solver in arguments.solver}
    if arguments.peer:
        commands[PEER] = [arguments.peer, *solve]
    turns: list[dict[str, Cost]] = [{} for _ in range(arguments.repeat)]
    for turn in turns:
        for name, command in commands.items():
            turn[name] = _run(command, log, math.inf if name == OURS else arguments.cutoff)
    costs = {name: statistics.median_low([turn[name] for turn in turns]) for name in commands}
    cutoff = arguments.cutoff
    for kleaver in arguments.kleaver:  # Each is cut off at the best time so far.
        try:
            cost = _run([kleaver, "--use-forked-solver=false", *TUNING], log, cutoff)
        except UsageError as error:
            if kleaver == arguments.kleaver[-1] and KLEAVER not in costs:
                raise
            print(f"{error}, so it is left out there", file=sys.stderr)
            continue
        if KLEAVER not in costs or not cost.cut_off:
            costs[KLEAVER], cutoff = cost, cost.wall
    return costs


def _row(label: str, costs: dict[str, Cost]) -> list[str]:
    others = [costs[name] for name in (PEER, KLEAVER) if name in costs]
    gains = [f"{'≥ ' * cost.cut_off}{cost.wall / costs[OURS].wall:.2f}×" for cost in others]
    return [label, *map(str, costs.values()), *gains]


def _total(costs: list[Cost]) -> Cost:
    cut_off = any(cost.cut_off for cost in costs)
    return Cost(sum(cost.wall for cost in costs), sum(cost.cpu for cost in costs), cut_off)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench logs", description=__doc__)
    add = parser.add_argument
    add("logs", nargs="+", type=Path, metavar="LOG", help="it is unpacked before the clock starts")
    add("--peer", metavar="PATH", help="another `memsight` executable")
    add("--kleaver", action="append", default=[], metavar="PATH", help="repeatable; the fastest counts")
    add("--solver", action="append", default=[], help="also run MemSight on this solver alone; repeatable")
    add("--repeat", type=int, default=3, metavar="N", help="turns, of which the median counts (default: 3)")
    add("--cutoff", type=float, default=60, metavar="SECONDS", help="of the others (default: 60)")
    arguments = parser.parse_intermixed_args(argv)
    measured = []
    for path in arguments.logs:
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, path.name.removesuffix(".xz"))
            log.write_text("".join(plain_text(str(path))), encoding="utf-8", errors="surrogateescape")
            measured.append((log.stem, _measure(log, arguments)))
    names = list(measured[0][1])
    measured.append(("Total", {name: _total([costs[name] for _, costs in measured]) for name in names}))
    heading = ["Log", *names, *(f"Gain on {name}" for name in (PEER, KLEAVER) if name in names)]
    print("Wall (CPU) seconds.\n")
    print(markdown([heading, *(_row(label, costs) for label, costs in measured)]))
    return 0

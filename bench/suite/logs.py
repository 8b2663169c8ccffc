"""Whole processes of `memsight solve` on recorded logs, beside tuned kleaver and another `memsight`."""

from __future__ import annotations

import argparse
import shlex
import statistics
import sys
from pathlib import Path

from bench import processes
from bench.contenders.kleaver import TUNING
from bench.processes import Cost, memsight_command
from bench.tables import markdown
from bench.unpacking import unpacked
from rewriter.errors import UsageError

OURS, PEER, KLEAVER = "MemSight", "Peer", "kleaver"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench logs", description=__doc__)
    add = parser.add_argument
    add("logs", nargs="+", type=Path, metavar="LOG", help="it is unpacked before the clock starts")
    add("--peer", metavar="PATH", help="another `memsight` executable")
    add("--kleaver", action="append", default=[], metavar="PATH", help="repeatable; the fastest counts")
    add("--solver", action="append", default=[], help="also run MemSight on this solver alone; repeatable")
    add("--variant", action="append", default=[], metavar="OPTIONS",
        help="also run MemSight with these, as in --variant='--jobs 2'; repeatable")  # fmt: skip
    add("--repeat", type=int, default=3, metavar="N", help="turns, of which the median counts (default: 3)")
    add("--cutoff", type=float, default=60, metavar="SECONDS", help="of the others (default: 60)")
    return parser


def _run(command: list[str], log: Path, cutoff: float | None) -> Cost:
    output = log.with_name("output")
    cost = processes.run([*command, str(log)], cutoff, program=command[0], log=output)
    if cost.status and not cost.cut_off:
        raise UsageError(f"{command[0]} exits with {cost.status} on {log.name}")
    return cost


def _fastest_kleaver(kleavers: list[str], log: Path, cutoff: float) -> Cost:
    """Each is cut off at the best time so far."""
    best = None
    for kleaver in kleavers:
        try:
            cost = _run([kleaver, "--use-forked-solver=false", *TUNING], log, cutoff)
        except UsageError as error:
            print(f"{error}, so it is left out there", file=sys.stderr)
            continue
        if best is None or not cost.cut_off:
            best, cutoff = cost, cost.seconds
    if best is None:
        raise UsageError(f"every kleaver fails on {log.name}")
    return best


def _measure(log: Path, arguments: argparse.Namespace) -> dict[str, Cost]:
    solve = ["solve", "--check", "--quiet"]
    commands = {OURS: memsight_command(*solve)}
    commands |= {solver: [*commands[OURS], "--solver", solver] for solver in arguments.solver}
    commands |= {options: [*commands[OURS], *shlex.split(options)] for options in arguments.variant}
    if arguments.peer:
        commands[PEER] = [arguments.peer, *solve]
    runs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(arguments.repeat):  # In turns, so that a slow spell of the machine hits all alike.
        for name, command in commands.items():
            runs[name].append(_run(command, log, None if name == OURS else arguments.cutoff))
    costs = {name: statistics.median_low(own) for name, own in runs.items()}
    if arguments.kleaver:
        costs[KLEAVER] = _fastest_kleaver(arguments.kleaver, log, arguments.cutoff)
    return costs


def _cell(cost: Cost) -> str:
    if cost.cut_off:
        return f"≥ {cost.seconds:.2f}"
    return f"{cost.seconds:.2f} ({cost.cpu_seconds:.2f}), {cost.megabytes:.0f} MB"


def _gain(rival: Cost, ours: Cost) -> str:
    bound = "≥ " if rival.cut_off else ""
    return f"{bound}{rival.seconds / ours.seconds:.2f}×"


def _total(costs: list[Cost]) -> Cost:
    return Cost(
        seconds=sum(cost.seconds for cost in costs),
        cpu_seconds=sum(cost.cpu_seconds for cost in costs),
        cut_off=any(cost.cut_off for cost in costs),
        megabytes=max(cost.megabytes for cost in costs),
    )


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    measured = []
    for path in arguments.logs:
        with unpacked(str(path), path.name.removesuffix(".xz")) as log:
            measured.append((log.stem, _measure(log, arguments)))
    names = list(measured[0][1])
    measured.append(("Total", {name: _total([costs[name] for _, costs in measured]) for name in names}))
    rivals = [name for name in names if name in (*arguments.variant, PEER, KLEAVER)]
    table = [["Log", *names, *(f"Gain on {name}" for name in rivals)]]
    for label, costs in measured:
        gains = [_gain(costs[name], costs[OURS]) for name in rivals]
        table.append([label, *map(_cell, costs.values()), *gains])
    print(f"Wall (CPU) seconds, and the peak memory of the largest process.\n\n{markdown(table)}")
    return 0

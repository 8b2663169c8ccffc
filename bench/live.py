"""`python -m bench.live`: live KLEE on small programs, as Markdown tables. It needs KLEE and its clang."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import geometric_mean, median
from typing import Final

from bench.campaign import machine
from bench.klee import growth
from bench.klee.lab import Lab
from bench.klee.proof import prove
from memsight import UsageError
from memsight.commands.program import run_program

SOLVER_BOUND: Final = {"hashtab": 1000, "histogram": 2000, "stackvm": 18000, "crc": 46376}
TIMED: Final = SOLVER_BOUND | {"tokenizer": 150000}
OPTIMIZE: Final = "--optimize-array=all"
LIMIT: Final = "--max-solver-time=30s"
CUTOFF: Final = 20.0
MOST_RUNS: Final = 11
Row = list[str]


def _print_table(title: str, header: Row, rows: Iterable[Row]) -> None:
    print(f"{title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def _medians(lab: Lab, program: str, commands: list[list[str]], budget: float) -> list[float]:
    """The commands take turns, each until it has had MOST_RUNS or `budget` seconds."""
    bitcode = lab.compile(program)
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(MOST_RUNS):
        for command, found in zip(commands, times, strict=True):
            if sum(found) < budget:
                found.append(lab.run(command, bitcode, TIMED[program], CUTOFF).seconds)
    return [median(found) for found in times]


def _seconds(time: float) -> str:
    return f"over {CUTOFF:g}" if time >= CUTOFF else f"{time:.2f}"


def _speed_rows(lab: Lab, budget: float) -> Iterator[Row]:
    others = [lab.stock, [lab.stock[0], "--solver-backend=z3"]]
    pairs = [
        [*start, *limit] for limit in ([], [LIMIT]) for start in ([*lab.quick_stock, OPTIMIZE], lab.ours)
    ]
    lab.run(lab.ours, lab.compile("bomb"))  # The first use builds the shim.
    ratios: list[tuple[float, float]] = []
    for program, instructions in TIMED.items():
        close_call = 1 if program in SOLVER_BOUND else 4  # A few per cent show only over many runs.
        times = _medians(lab, program, others, budget / 2)
        times += _medians(lab, program, pairs, budget * close_call)
        ratios.append((times[2] / times[3], times[4] / times[5]))
        cells, gains = [_seconds(time) for time in times], [f"**{ratio:.2f}×**" for ratio in ratios[-1]]
        yield [f"{program} {instructions}", *cells[:4], gains[0], *cells[4:], gains[1]]
        if len(ratios) == len(SOLVER_BOUND):
            means = [f"**{geometric_mean(column):.2f}×**" for column in zip(*ratios, strict=True)]
            yield ["Geometric mean of these", "", "", "", "", means[0], "", "", means[1]]


def speed(lab: Lab, arguments: argparse.Namespace) -> None:
    stock = ["Program, instructions", "Stock", "Stock on Z3", "Best stock"]
    header = [*stock, "MemSight", "Gain", "Best stock, limit", "MemSight, limit", "Gain"]
    _print_table(f"Wall seconds; the limit is `{LIMIT}`.", header, _speed_rows(lab, arguments.seconds))


def heap(lab: Lab, _: argparse.Namespace) -> None:
    # A real fork's cost is large and steady, so fewer queries show it.
    commands = {
        "Best stock": ([*lab.quick_stock, OPTIMIZE], 200),
        "MemSight, `--plain-fork`": ([*lab.ours, "--plain-fork"], 200),
        "MemSight": (lab.ours, 4000),
    }
    rows = (
        [name, *(f"{1000 * growth.query_cost(lab, start, size, queries):.2f}" for size in (0, 1024))]
        for name, (start, queries) in commands.items()
    )
    _print_table(f"Milliseconds for an easy query with `{LIMIT}`.", ["", "Small heap", "1 GB heap"], rows)


def memory(lab: Lab, _: argparse.Namespace) -> None:
    queries = 100_000
    ends = [f"to {queries * (quarter + 1) // growth.QUARTERS:,}" for quarter in range(growth.QUARTERS)]
    rows = [[name, *(f"{peak:.0f}" for peak in peaks)] for name, peaks in growth.soak(lab, queries).items()]
    _print_table("Peak resident megabytes in each quarter of the queries.", ["", *ends], rows)


def _proof_rows(lab: Lab) -> Iterator[Row]:
    runs = TIMED | dict.fromkeys(("bomb", "merged", "oddnames"), 0)
    if lab.backend == "z3":
        runs["hashtab"] = 330  # Stock KLEE on Z3 needs minutes for its later queries.
    for program, instructions in runs.items():
        found = prove(lab, lab.compile(program), instructions)
        if not found.holds():
            raise UsageError(f"{program}: the run differs from stock KLEE's, or Z3 disputes an answer")
        counts = (
            len(found.ours.trace),
            found.ours.tests,
            len(found.ours.errors),
            *map(found.of_z3.count, ("sat", "unsat")),
        )
        yield [program, *(f"{count:,}" for count in counts)]


def proof(lab: Lab, _: argparse.Namespace) -> None:
    header = ["Program", "Instructions", "Tests", "Errors", "`sat`", "`unsat`"]
    _print_table(
        "Stock KLEE's trace, tests and errors; each model validated, each result confirmed by Z3.",
        header,
        _proof_rows(lab),
    )


PARTS: Final = {part.__name__: part for part in (speed, heap, memory, proof)}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.live", description=__doc__)
    add = parser.add_argument
    add("--only", choices=PARTS, action="append", help="this table alone (repeatable)")
    add("--seconds", type=float, default=3, help="spent on repeating each timed command (default: 3)")
    add("--memsight", default=str(Path(sys.executable).with_name("memsight")), help="the command to measure")
    add("--klee", default="klee", metavar="PATH", help="default: klee on the PATH")
    add("--backend", choices=("stp", "z3"), help="KLEE's --solver-backend (default: its own)")
    arguments = parser.parse_args(argv)
    if not arguments.seconds > 0:
        parser.error("--seconds must be positive")
    # In memory where that is possible: writing thousands of tests to a disk would drown the difference.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as folder:
        lab = Lab(Path(folder), arguments.memsight, arguments.klee, arguments.backend)
        facts = machine.describe([])
        klee = f"{lab.version} on {lab.backend.upper()}"
        print(f"{klee}; {facts['processor']}; {facts['system']}; Python {facts['Python']}\n")
        for name in arguments.only or PARTS:
            PARTS[name](lab, arguments)
    return 0


if __name__ == "__main__":
    run_program("bench.live", main)

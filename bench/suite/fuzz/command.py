"""Runs generated C programs on stock KLEE and on MemSight.

Other paths than stock's are a fault, and so is a program that stock finishes in 1 s and MemSight not in 5 s.
"""

from __future__ import annotations

import argparse
import tempfile
from collections import Counter
from itertools import count, islice
from pathlib import Path

from bench import processes
from bench.suite.fuzz.generator import FAMILIES, generate
from bench.suite.fuzz.trial import FAULTS, Result, try_program
from bench.suite.lab import MEMSIGHT, Lab


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench fuzz", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="of the first program (default: 0)")
    add("--count", type=int, default=100, help="programs, with one seed after another (default: 100)")
    add("--family", choices=[path.stem for path in FAMILIES], help="only the programs of this one")
    add("--out", type=Path, default=Path("fuzz-faults"), help="for each fault's files (default: fuzz-faults)")
    add("--memsight", default=MEMSIGHT, metavar="PATH", help="the executable to try")
    add("--flag", action="append", default=[], help="for `memsight klee`, as in --flag=--verify; repeatable")
    add("--patience", type=float, default=1, metavar="FACTOR", help="on both time limits, for a slow machine")
    add("--print", action="store_true", help="print the programs and run nothing")
    return parser


def _line(name: str, result: Result) -> str:
    ours = "" if result.our_seconds is None else f", MemSight {result.our_seconds:.2f} s"
    mark = "FAULT, " if result.judgement in FAULTS else ""
    return f"{name}: {mark}{result.judgement}; stock {result.stock_seconds:.2f} s{ours}"


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    every = map(generate, count(arguments.seed))
    programs = islice(
        (each for each in every if each.name.startswith(arguments.family or "")), arguments.count
    )
    if arguments.print:
        print(*(program.text for program in programs), sep="\n", end="")
        return 0
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(Path(scratch), arguments.memsight)
        lab.ours += arguments.flag
        processes.run([*lab.ours, "--version"])  # The first call builds the shim.
        for program in programs:
            source = lab.folder / f"{program.name}.c"
            source.write_text(program.text)
            result = try_program(lab, source, arguments.out, arguments.patience)
            counts[result.judgement] += 1
            print(_line(program.name, result), flush=True)
    print(f"{counts.total()} programs: {', '.join(f'{number} {kind}' for kind, number in counts.items())}")
    if not any(counts[fault] for fault in FAULTS):
        return 0
    print(f"each fault's program, output and query logs are in {arguments.out}")
    return 1

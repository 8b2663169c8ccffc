"""Checks that KLEE explores a program with MemSight exactly as it does with its own solver.

The trace, tests and errors must be stock KLEE's. KLEE validates each model, and Z3 confirms each result.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import z3

import memsight
from bench.suite.lab import MEMSIGHT, Lab
from bench.tables import markdown
from memsight.engine.workspace import Workspace
from parsers.smtlib.klee_script import print_script
from parsers.splitting import split_files
from parsers.text.limits import Limits
from parsers.text.units import Unit

TRACE = "--debug-print-instructions=compact:file"
# Its SMT-LIB log leaves some arrays undeclared, and its multi-byte reads can merge different arrays.
LOG = ("--use-query-log=solver:kquery", "--pc-multibyte-reads=false")
# The instructions that each program runs for; 0 is to its end.
PROGRAMS = {
    "hashtab": 1000,
    "histogram": 2000,
    "stackvm": 18000,
    "crc": 46376,
    "tokenizer": 150000,
    "bomb": 0,
    "merged": 0,
    "oddnames": 0,
}
HASHTAB_ON_Z3 = 330  # Stock KLEE on Z3 needs minutes for its later queries.


class Exploration(NamedTuple):
    trace: list[bytes]
    errors: list[tuple[str, str]]  # each error's file, whose name has its test's number, and its first lines
    tests: int


class Proof(NamedTuple):
    stock: Exploration
    ours: Exploration
    recorded: list[str | None]  # each query's result in the run,
    replayed: list[str]  # when `solve` reads the record,
    of_z3: list[str]  # and in Z3

    def holds(self) -> bool:
        return (
            bool(self.recorded) and self.stock == self.ours and self.recorded == self.replayed == self.of_z3
        )

    def counts(self) -> list[int]:
        results = [self.of_z3.count("sat"), self.of_z3.count("unsat")]
        return [len(self.ours.trace), self.ours.tests, len(self.ours.errors), *results]


def explore(lab: Lab, start: list[str], bitcode: Path, instructions: int) -> Exploration:
    lab.run([*start, TRACE], bitcode, instructions)
    errors = [
        (path.name, path.read_text().partition("State:")[0]) for path in sorted(lab.output.glob("*.err"))
    ]
    trace = (lab.output / "instructions.txt").read_bytes().splitlines()
    return Exploration(trace, errors, len(list(lab.output.glob("*.ktest"))))


def _verdicts_of_z3(log: Path) -> list[str]:
    """KLEE's own log, only parsed and printed: neither the shim nor the rewriter has a part in these."""
    # Z3's own array axioms, applied eagerly: lazily it needs minutes for some of hashtab's queries.
    tactic = z3.Then(
        z3.With("simplify", blast_select_store=True),
        "bvarray2uf",
        "simplify",
        z3.With("ackermannize_bv", div0_ackermann_limit=10**7),
        "qfbv",
    )
    verdicts = []
    workspace = Workspace("arrays", Limits())
    for unit in split_files([str(log)], Limits()):
        if isinstance(unit, Unit):
            solver = tactic.solver()
            solver.from_string(
                print_script(workspace.terms, workspace.read(unit)).partition("(check-sat)")[0]
            )
            verdicts.append(str(solver.check()))
    return verdicts


def prove(lab: Lab, bitcode: Path, instructions: int, options: Sequence[str] = ()) -> Proof:
    """KLEE aborts at a wrong model, which raises UsageError."""
    stock = explore(lab, lab.quick_stock, bitcode, instructions)
    record = lab.folder / "record.kquery"
    checks = [f"--record={record}", "--debug-assignment-validating-solver", *LOG]
    ours = explore(lab, [*lab.ours, *checks, *options], bitcode, instructions)
    replayed = list(memsight.solve(record, check=True))
    return Proof(
        stock,
        ours,
        [answer.recorded for answer in replayed],
        [answer.result for answer in replayed],
        _verdicts_of_z3(lab.output / "solver-queries.kquery"),
    )


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench proof", description=__doc__)
    add = parser.add_argument
    add("--program", action="append", choices=PROGRAMS, help="repeatable (default: all)")
    add("--klee", default="klee", metavar="PATH", help="default: klee on the PATH")
    add("--backend", choices=("stp", "z3"), help="KLEE's --solver-backend (default: its own)")
    add("--memsight", default=MEMSIGHT, metavar="PATH", help="the executable to try")
    arguments = parser.parse_args(argv)
    table = [["Program", "Instructions", "Tests", "Errors", "sat", "unsat"]]
    status = 0
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder), arguments.memsight, arguments.klee, arguments.backend)
        instructions = PROGRAMS | ({"hashtab": HASHTAB_ON_Z3} if lab.backend == "z3" else {})
        for name in arguments.program or PROGRAMS:
            proof = prove(lab, lab.compile(name), instructions[name])
            table.append([name, *(f"{count:,}" for count in proof.counts())])
            if not proof.holds():
                print(f"{name}: the run differs from stock KLEE's, or Z3 disputes an answer", file=sys.stderr)
                status = 1
    print(f"{lab.version} on {lab.backend.upper()}\n\n{markdown(table)}")
    return status

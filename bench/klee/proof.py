"""Checks that KLEE explores a program with MemSight exactly as it does with its own solver."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import z3

import memsight
from bench.klee.lab import Lab
from memsight.engine.workspace import Workspace
from parsers.smtlib.klee_script import print_script
from parsers.text.limits import Limits
from parsers.text.splitting import split_files
from parsers.text.units import Unit

TRACE = "--debug-print-instructions=compact:file"
# Its SMT-LIB log leaves some arrays undeclared, and its multi-byte reads can merge different arrays.
LOG = ("--use-query-log=solver:kquery", "--pc-multibyte-reads=false")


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

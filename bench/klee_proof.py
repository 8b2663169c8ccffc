"""Checks that KLEE explores a program with MemSight exactly as it does with STP."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import memsight
from bench.klee_runs import UNFORKED_MINISAT, Lab

TRACE = "--debug-print-instructions=compact:file"
_UNSAT = re.compile(rb"Solvable: false|Is Valid: true|Validity: 1")


class Exploration(NamedTuple):
    trace: list[bytes]
    errors: list[tuple[str, str]]  # each error's file, whose name has its test's number, and its first lines
    tests: int


class Proof(NamedTuple):
    stock: Exploration
    ours: Exploration
    unsat: int  # in our record
    unconfirmed: int  # there or in KLEE's own log

    def holds(self) -> bool:
        return bool(self.stock.trace) and self.stock == self.ours and not self.unconfirmed


def explore(lab: Lab, start: list[str], bitcode: Path, instructions: int) -> Exploration:
    lab.run([*start, TRACE], bitcode, instructions)
    errors = [
        (path.name, path.read_text().partition("State:")[0]) for path in sorted(lab.output.glob("*.err"))
    ]
    trace = (lab.output / "instructions.txt").read_bytes().splitlines()
    return Exploration(trace, errors, len(list(lab.output.glob("*.ktest"))))


def _confirm(log: Path) -> list[bool]:
    """For each query that the log calls unsatisfiable, whether Z3's theory of arrays says the same."""
    entries = [entry for entry in log.read_bytes().split(b"# Query ") if _UNSAT.search(entry)]
    text = b"".join(b"# Query " + entry for entry in entries)
    answers = memsight.solve_text(text, solver="z3", encoding="arrays", shortcuts="none")
    return [answer.result == "unsat" for answer, _ in zip(answers, entries, strict=True)]


def prove(lab: Lab, bitcode: Path, instructions: int, options: Sequence[str] = ()) -> Proof:
    """KLEE aborts at a wrong model, which raises UsageError. Its own log has passed through no part of the
    shim, so it also checks the translation."""
    stock = explore(lab, [*lab.stock, *UNFORKED_MINISAT], bitcode, instructions)
    record = lab.folder / "record.kquery"
    checks = [
        "--debug-assignment-validating-solver",
        "--use-query-log=solver:kquery",
        "--pc-multibyte-reads=false",
    ]
    ours = explore(lab, [*lab.ours, f"--record={record}", *checks, *options], bitcode, instructions)
    recorded, logged = _confirm(record), _confirm(lab.output / "solver-queries.kquery")
    return Proof(stock, ours, len(recorded), (recorded + logged).count(False))

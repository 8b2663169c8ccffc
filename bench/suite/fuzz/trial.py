"""Runs one program on stock KLEE and on MemSight, and judges the two runs."""

from __future__ import annotations

import shutil
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from bench.processes import Cost, run
from bench.suite.lab import Lab
from memsight.explain import klee_output

STOCK_SECONDS, OUR_SECONDS = 1.0, 5.0
AGREED, TOO_HARD = "the same paths", "too hard for stock"
SLOW, FAILED, OTHER_PATHS = "too slow", "failed", "other paths"
FAULTS = (SLOW, FAILED, OTHER_PATHS)


class Exploration(NamedTuple):
    cost: Cost
    paths: Counter[bytes]  # each as its branches' directions
    errors: list[str]


class Result(NamedTuple):
    judgement: str
    stock_seconds: float
    our_seconds: float | None = None


def _explore(lab: Lab, start: list[str], bitcode: Path, seconds: float) -> Exploration:
    command = lab.command([*start, "--write-paths", "--emit-all-errors"], bitcode)
    cost = run(command, seconds, program=lab.stock[0], log=lab.folder / "klee.txt")
    paths = Counter(path.read_bytes() for path in lab.output.glob("test*.path"))
    return Exploration(cost, paths, klee_output.distinct_errors(lab.output))


def judge(stock: Exploration, ours: Exploration) -> str:
    if ours.cost.cut_off:
        return SLOW
    if ours.cost.status:
        return FAILED
    return AGREED if (ours.paths, ours.errors) == (stock.paths, stock.errors) else OTHER_PATHS


def try_program(lab: Lab, source: Path, faults: Path, patience: float) -> Result:
    """A faulty program is copied to `faults`, with what it takes to look into it.

    `patience` multiplies both time limits.
    """
    bitcode = lab.compile(source)
    stock = _explore(lab, lab.stock, bitcode, patience * STOCK_SECONDS)
    if stock.cost.cut_off or stock.cost.status:
        return Result(TOO_HARD, stock.cost.seconds)
    ours = _explore(lab, lab.ours, bitcode, patience * OUR_SECONDS)
    judgement = judge(stock, ours)
    if judgement in FAULTS:
        _keep(lab, source, bitcode, faults)
    return Result(judgement, stock.cost.seconds, ours.cost.seconds)


def _keep(lab: Lab, source: Path, bitcode: Path, faults: Path) -> None:
    """The logs come from runs of their own, since writing them takes time."""
    faults.mkdir(parents=True, exist_ok=True)
    stem = faults.absolute() / source.stem
    shutil.copy(source, f"{stem}.c")
    shutil.copy(lab.folder / "klee.txt", f"{stem}.txt")
    _explore(lab, [*lab.stock, "--use-query-log=solver:kquery"], bitcode, OUR_SECONDS)
    shutil.copy(lab.output / "solver-queries.kquery", f"{stem}.stock.kquery")
    recording = [*lab.ours, f"--record={stem}.kquery", f"--max-solver-time={STOCK_SECONDS:g}s"]
    _explore(lab, recording, bitcode, OUR_SECONDS)

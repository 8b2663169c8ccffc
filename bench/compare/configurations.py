"""The ways to start KLEE that are compared."""

from __future__ import annotations

import os
from collections.abc import Container, Sequence
from typing import NamedTuple

from bench.processes import memsight_command, run
from memsight.live.attaching.attach import find_klee
from rewriter.errors import UsageError

STOCK, STOCK_BEST, MEMSIGHT = "stock", "stock-best", "memsight"


class Configuration(NamedTuple):
    name: str
    klee: str  # its executable
    start: tuple[str, ...]  # the command, up to the options that all configurations share
    dropped: tuple[str, ...] = ()  # the names of shared options that it does not take

    @property
    def is_stock(self) -> bool:
        return self.start[0] == self.klee


def locate(klee: str) -> str:
    """Absolute, since a run may start in another folder. Raises UsageError."""
    return os.path.abspath(find_klee(klee))


def ask(command: Sequence[str]) -> str:
    done = run(command)
    if done.status:
        said = done.errors.strip().removeprefix("memsight: ")
        raise UsageError(said or f"{command[0]} ended with status {done.status}")
    return done.output


def version(configuration: Configuration) -> str:
    """KLEE's. For ours this also builds the shim, which no run should be billed for. Raises UsageError."""
    return ask([*configuration.start, "--version"]).partition("\n")[0].partition(" (")[0]


def as_given(klee: str) -> Configuration:
    return Configuration(STOCK, klee, (klee,))


def at_its_best(name: str, klee: str, z3: bool = False) -> Configuration:
    """On STP if it has that. Under a solver time limit KLEE turns its fork for each query on again."""
    flags = ["--optimize-array=all"]
    if z3:
        flags.append("--solver-backend=z3")
    elif "--stp-sat-solver" in ask([klee, "--help"]):
        flags += ["--stp-sat-solver=minisat", "--use-forked-solver=false"]
    return Configuration(name, klee, (klee, *flags), ("solver-backend", *map(option_name, flags)))


def on_memsight(name: str, klee: str, memsight: str | None, solver: str | None = None) -> Configuration:
    """`memsight` is an executable, or None for the installation that is running."""
    start = [memsight] if memsight else memsight_command()
    start += ["klee", f"--klee={klee}", *([f"--solver={solver}"] if solver else [])]
    return Configuration(name, klee, tuple(start), ("solver-backend",))


def option_name(word: str) -> str:
    return word.lstrip("-").partition("=")[0] if word.startswith("-") else ""


def without(options: Sequence[str], names: Container[str]) -> list[str]:
    """KLEE refuses an option that is given twice. A value may be the next word, as in `--search dfs`."""
    kept: list[str] = []
    dropping = False
    for word in options:
        if word.startswith("-"):
            dropping = option_name(word) in names
        if not dropping:
            kept.append(word)
    return kept

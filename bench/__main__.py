"""The project's own benchmarks. `python -m bench NAME --help` tells more."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from importlib import import_module
from importlib.util import find_spec

# In a checkout Python puts the source first, which is not compiled. The installed MemSight is to be measured.
if sys.path[0] == os.getcwd():
    del sys.path[0]

from memsight import UsageError
from memsight.commands.program import run_program

# Each one's module in `bench.suite`, and what it measures.
BENCHMARKS = {
    "real": ("real.command", "whole runs of KLEE on real programs, beside stock KLEE"),
    "hunt": ("hunt.command", "bugs and edges of `memsight hunt`, beside KLEE and libFuzzer"),
    "logs": ("logs", "time and memory of `memsight solve` on recorded logs, beside kleaver"),
    "shortcuts": ("shortcuts", "each query's time beside that of its best method alone"),
    "fuzz": ("fuzz.command", "generated C programs on which MemSight does worse than stock KLEE"),
    "proof": ("proof", "whether KLEE explores with MemSight exactly as with its own solver"),
    "symbolic-memory": ("symbolic_memory", "how a fork and a load scale with the size of the memory"),
    "angr": ("angr_memory", "the angr plugin beside angr's own memory settings"),
}


def main(argv: list[str]) -> int:
    if not find_spec("bench.suite"):
        raise UsageError("the benchmarks are not installed: run `python -m bench` in a checkout of MemSight")
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    names = parser.add_subparsers(dest="name", metavar="NAME", required=True)
    for name, (_, purpose) in BENCHMARKS.items():
        names.add_parser(name, help=purpose)
    # Only the chosen one is imported, since some need Z3 or angr. It reads its own options.
    module, _ = BENCHMARKS[parser.parse_args(argv[:1]).name]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # KLEE and scratch folders must go too.
    return int(import_module(f"bench.suite.{module}").main(argv[1:]))


if __name__ == "__main__":
    run_program("bench", main)

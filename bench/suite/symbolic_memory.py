"""How `fork` and a narrow load scale with a memory's size.

The exit status is 1 if a cost among 100,000 records is over its limit, as a multiple of that among 1,000.
"""

from __future__ import annotations

import argparse
import random
import sys
import time
from collections.abc import Callable
from typing import Final

import z3

from bench.tables import markdown
from memsight.symbolic_memory.memory_z3 import Memory

SIZES: Final = (1_000, 100_000)
SPACING: Final = 16  # Between records, at both sizes, so that a load meets equally many.
ROUNDS: Final = 15
CALLS: Final = 300
LIMITS: Final = {"fork": 1.5, "load, concrete address": 3.0, "load, 64 addresses": 3.0}

Operation = Callable[[int], object]


def filled(records: int, symbolic: bool) -> Memory:
    memory = Memory(uninitialized="zero")
    index = z3.ZeroExt(28, z3.BitVec("index", 4))
    for number in range(records):
        memory.store(index + SPACING * number if symbolic else SPACING * number, number % 255 + 1)
    return memory


def operations(records: int, symbolic: bool) -> dict[str, Operation]:
    """Each takes the number of the call. Loads are spread over the whole memory."""
    memory = filled(records, symbolic)
    addresses = [SPACING * number for number in random.Random(0).sample(range(records - 4), CALLS)]
    narrow = [z3.ZeroExt(26, z3.BitVec("other", 6)) + address for address in addresses]
    plain = dict.fromkeys(range(records))
    return {
        "fork": lambda _: memory.fork(),
        "peer: copy of a dict": lambda _: plain.copy(),
        "load, concrete address": lambda call: memory.load(addresses[call], 1),
        "load, 64 addresses": lambda call: memory.load(narrow[call], 1),
    }


def microseconds(operation: Operation) -> float:
    began = time.perf_counter()
    for call in range(CALLS):
        operation(call)
    return (time.perf_counter() - began) / CALLS * 1e6


def main(argv: list[str]) -> int:
    argparse.ArgumentParser(prog="python -m bench symbolic-memory", description=__doc__).parse_args(argv)
    table = [["Records", "Operation", *(f"Among {size:,} (µs)" for size in SIZES), "Ratio"]]
    status = 0
    for kind in ("concrete", "symbolic"):
        small, large = (operations(size, kind == "symbolic") for size in SIZES)
        for name in small:
            # The sizes take turns, so that a busy moment falls on both.
            rounds = [(microseconds(small[name]), microseconds(large[name])) for _ in range(ROUNDS)]
            few, many = (min(times) for times in zip(*rounds, strict=True))
            table.append([kind, name, f"{few:.1f}", f"{many:.1f}", f"{many / few:.2f}"])
            if name in LIMITS and many / few > LIMITS[name]:
                print(f"{name} among {kind} records is over its limit of {LIMITS[name]}", file=sys.stderr)
                status = 1
    print(markdown(table))
    return status

"""`make demo`: Z3 alone and MemSight answer the same queries, which KLEE logged. It needs no KLEE."""

from __future__ import annotations

import lzma
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import z3

import memsight

# A whole run of stock KLEE, with --use-query-log=solver:smt2, on a table-driven CRC-16 of six bytes.
LOG = Path(__file__).with_name("crc.smt2.xz")


def z3_alone(log: str) -> list[str]:
    """Each query goes verbatim to a new solver. KLEE does not reuse one either: that is slower."""
    results = []
    for entry in log.split("(exit)")[:-1]:
        query = entry[entry.index("(set-logic") : entry.index("(check-sat)")]
        solver = z3.SolverFor("QF_ABV")
        solver.from_string(query)
        results.append(str(solver.check()))
    return results


def with_memsight(log: str) -> list[str]:
    return [answer.result for answer in memsight.solve_text(log)]


def timed(name: str, solve: Callable[[str], list[str]], log: str, recorded: list[str]) -> float:
    start = time.perf_counter()
    results = solve(log)
    seconds = time.perf_counter() - start
    if results != recorded:
        sys.exit(f"{name} did not give the log's answers.\nThe log: {recorded}\n{name}: {results}")
    print(f"  {name:<9} {seconds:6.3f} s   all {len(results)} answers agree with the log", flush=True)
    return seconds


def main(path: Path = LOG) -> None:
    log = lzma.decompress(path.read_bytes()).decode()
    recorded = ["sat" if word == "true" else "unsat" for word in re.findall(r"Solvable: (\w+)", log)]
    print(f"KLEE asked its solver {len(recorded)} queries about a table-driven CRC (examples/{path.name}).")
    print("Each time is for parsing and answering them all. MemSight's includes starting its worker.\n")
    alone = timed("Z3 alone", z3_alone, log, recorded)
    ours = timed("MemSight", with_memsight, log, recorded)
    print(f"\nMemSight was {alone / ours:.1f} times as fast. Table lookups suit it: most programs gain less.")
    print("Where KLEE is installed, `make demo-klee` finds a bug with it.")


if __name__ == "__main__":
    main()

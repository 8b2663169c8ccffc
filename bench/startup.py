"""The cost of starting, and the gain of a second worker: `python -m bench.startup LOG...`."""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from bench.contenders.process import time_process

# The product of an even number and another is never odd.
QUERY = """array a[4] : w32 -> w8 = symbolic
(query [(Eq 0 (And w16 1 N0:(ReadLSB w16 0 a)))] (Eq false (Eq 77 (Mul w16 N0 (ReadLSB w16 2 a)))) [] [a])
"""


def medians(commands: list[list[str]], repeats: int) -> list[float]:
    """The commands take turns, so that a slow spell of the machine hits them alike."""
    rounds = [[time_process(command, None) for command in commands] for _ in range(repeats)]
    if failed := [run for turn in rounds for run in turn if run.status]:
        raise SystemExit(failed[0].complaint())
    return [statistics.median(run.seconds for run in runs) for runs in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", metavar="LOG")
    logs = parser.parse_args().logs
    solve = [str(Path(sys.executable).with_name("memsight")), "solve", "--check"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "small.kquery").write_text(QUERY)
        python, small = medians([[sys.executable, "-c", "pass"], [*solve, f"{name}/small.kquery"]], 41)
        print(f"one small query: {small * 1000:.0f} ms, {small / python:.1f} times `python -c pass`")
        one, two = medians([[*solve, "--jobs", jobs, *logs] for jobs in "12"], 9)
        print(f"--jobs 1: {one:.2f} s; --jobs 2: {two:.2f} s, {one / two:.2f} times faster")


if __name__ == "__main__":
    main()

"""What each shortcut gains: `python -m bench.shortcuts [--solver NAME] LOG...`."""

from __future__ import annotations

import argparse
from collections import Counter
from typing import NamedTuple

import memsight
from memsight.engine.stages import SHORTCUTS


class Cost(NamedTuple):
    seconds: float  # in rewriting and solving, from cold caches
    solver_calls: int


def cost(path: str, solver: str, shortcuts: str) -> Cost:
    answers = list(memsight.solve(path, check=True, solver=solver, shortcuts=shortcuts))
    if any(answer.differs or answer.result not in ("sat", "unsat") for answer in answers):
        raise SystemExit(f"{path}: not answered as recorded with --shortcuts {shortcuts}")
    seconds = sum(answer.seconds["rewrite"] + answer.seconds["solve"] for answer in answers)
    return Cost(seconds, sum(answer.stages.get("solver", 0) for answer in answers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", metavar="LOG")
    parser.add_argument("--solver", default="auto")
    parser.add_argument("--alone", action="store_true", help="switch each on alone, not off alone")
    parser.add_argument("--repeat", type=int, default=1, help="take each log's best of so many turns")
    arguments = parser.parse_args()
    choices = ["all", *(name if arguments.alone else f"no-{name}" for name in SHORTCUTS), "none"]
    calls: Counter[str] = Counter()
    seconds = dict.fromkeys(choices, 0.0)
    for path in arguments.logs:
        turns = [
            {choice: cost(path, arguments.solver, choice) for choice in choices}
            for _ in range(arguments.repeat)
        ]
        for choice in choices:
            time, count = min(turn[choice] for turn in turns)
            seconds[choice] += time
            calls[choice] += count
    print("| `--shortcuts` | Solver calls | Seconds | ÷ `all` |\n|---|--:|--:|--:|")
    for choice, time in seconds.items():
        print(f"| `{choice}` | {calls[choice]:,} | {time:.2f} | {time / seconds['all']:.2f} |")


if __name__ == "__main__":
    main()

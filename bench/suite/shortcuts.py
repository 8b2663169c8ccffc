"""What each query costs by default, over what its best single method takes: rewriting and solving."""

from __future__ import annotations

import argparse
import json
import math
import shlex
from statistics import median

from bench import processes
from bench.campaign.records import ANSWERED
from bench.processes import memsight_command
from bench.tables import markdown
from memsight.options import SHORTCUTS
from rewriter.errors import UsageError

SHARED = ("bytes", "split", "cache")  # They serve every method.
MULTIPLE, SLACK = 4, 0.02  # The promise: at most so many times the best, plus so many seconds.
SHOWN = 5


def _seconds(command: list[str]) -> list[float]:
    """Of each query. One that timed out counts at its limit."""
    ended = processes.run(command, None)
    answers = [json.loads(line) for line in ended.output.splitlines()]
    failed = any(a["result"] not in ANSWERED and not a["reason"].startswith("timeout") for a in answers)
    if failed or not answers or ended.status in (1, 2):
        raise UsageError(f"solve {shlex.join(command[command.index('solve') + 1 :])}: {ended.complaint()}")
    return [answer["seconds"]["rewrite"] + answer["seconds"]["solve"] for answer in answers]


def _print_promise(default: list[float], rivals: dict[str, list[float]]) -> None:
    best = [min(zip(seconds, rivals, strict=True)) for seconds in zip(*rivals.values(), strict=True)]
    pairs = [(own, least) for own, (least, _) in zip(default, best, strict=True)]
    ratios = sorted(own / max(least, 1e-6) for own, least in pairs)
    excess = [own - MULTIPLE * least - SLACK for own, least in pairs]
    over = sorted((query for query, by in enumerate(excess) if by > 0), key=lambda query: -excess[query])
    print(f"The best for each query: {sum(least for least, _ in best):.2f} s in all. The default over that: "
          f"median {median(ratios):.1f}, 99th percentile {ratios[math.ceil(0.99 * len(ratios)) - 1]:.1f}, "
          f"worst {ratios[-1]:.1f}.")  # fmt: skip
    print(f"{len(over):,} of {len(pairs):,} exceed {MULTIPLE} times the best plus {SLACK * 1000:g} ms.")
    for query in over[:SHOWN]:
        print(f"- query {query}: {default[query]:.3f} s; {best[query][0]:.3f} s by {best[query][1]}")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench shortcuts", description=__doc__)
    add = parser.add_argument
    add("logs", nargs="+", metavar="LOG")
    add("--peer", action="append", default=[], metavar="COMMAND",
        help="another `memsight`, with any options, as one more method; repeatable")  # fmt: skip
    add("--off", action="store_true", help="switch each shortcut off in turn, and print only the totals")
    add("--solver", default="auto")
    add("--timeout", default="10", metavar="SECONDS", help="for each query (default: 10)")
    add("--repeat", type=int, default=1, metavar="N", help="turns, of which each query's best counts")
    arguments = parser.parse_intermixed_args(argv)
    solve = [
        "solve",
        "--check",
        "--format=jsonl",
        "--solver",
        arguments.solver,
        "--timeout",
        arguments.timeout,
    ]
    if arguments.off:
        choices = {name: name for name in (*(f"no-{name}" for name in SHORTCUTS), "none")}
    else:
        choices = {name: ",".join([*SHARED, name]) for name in SHORTCUTS if name not in SHARED}
        choices["solver"] = ",".join(SHARED)
    commands = {"default": memsight_command(*solve)}
    commands |= {name: memsight_command(*solve, "--shortcuts", chosen) for name, chosen in choices.items()}
    for peer in arguments.peer:
        program, *options = shlex.split(peer)
        commands[peer] = [program, *solve, *options]
    for log in arguments.logs:
        turns = [
            [_seconds([*command, log]) for command in commands.values()] for _ in range(arguments.repeat)
        ]
        times = {
            name: [min(query) for query in zip(*runs, strict=True)]
            for name, *runs in zip(commands, *turns, strict=True)
        }
        whole = sum(times["default"])
        rows = [[name, f"{sum(own):.2f}", f"{sum(own) / whole:.2f}"] for name, own in times.items()]
        print(markdown([[log, "Seconds", "÷ default"], *rows]), end="\n\n")
        if not arguments.off:
            _print_promise(times.pop("default"), times)
        print(flush=True)
    return 0

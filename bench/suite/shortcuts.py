"""Checks the scheduler's promise: each query's time beside that of its best method alone.

The time is that of rewriting and solving. Only a query that takes over 20 ms can break the promise, so the
methods run on those alone, each after the few queries before it. `--all` runs them on the whole log.
"""

from __future__ import annotations

import argparse
import json
import math
import shlex
import tempfile
from pathlib import Path
from statistics import median

from bench import processes
from bench.processes import memsight_command
from bench.tables import markdown
from bench.tasks.records import ANSWERED
from memsight.options import SHORTCUTS
from parsers.excerpt import excerpt
from parsers.splitting import split_files
from parsers.text.limits import Limits
from parsers.text.units import Unit
from rewriter.errors import UsageError

DEFAULT = "default"
SHARED = ("bytes", "split", "cache")  # They serve every method.
MULTIPLE, SLACK = 4, 0.02  # The promise: at most so many times the best, plus so many seconds.
LEAD_IN = 10  # queries that run before a slow one, to fill the caches
SHOWN = 5
Seconds = dict[int, float]  # by the query's number in its log


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench shortcuts", description=__doc__)
    add = parser.add_argument
    add("logs", nargs="+", metavar="LOG")
    add("--all", action="store_true", help="run the methods on every query; slow, but with all caches filled")
    add("--off", action="store_true", help="switch each shortcut off in turn, and print only the totals")
    add("--peer", action="append", default=[], metavar="COMMAND",
        help="another `memsight`, with any options, as one more method; repeatable")  # fmt: skip
    add("--solver", default="auto")
    add("--timeout", default="10", metavar="SECONDS", help="for each query (default: 10)")
    add("--repeat", type=int, default=1, metavar="N", help="runs, of which each query's best counts")
    return parser


def _rivals(solve: list[str], arguments: argparse.Namespace) -> dict[str, list[str]]:
    if arguments.off:
        choices = {f"no-{name}": f"no-{name}" for name in SHORTCUTS} | {"none": "none"}
    else:
        choices = {name: ",".join([*SHARED, name]) for name in SHORTCUTS if name not in SHARED}
        choices["solver"] = ",".join(SHARED)
    commands = {name: memsight_command(*solve, "--shortcuts", chosen) for name, chosen in choices.items()}
    for peer in arguments.peer:
        program, *options = shlex.split(peer)
        commands[peer] = [program, *solve, *options]
    return commands


def _run(name: str, command: list[str]) -> list[float]:
    """Each query's seconds. One that timed out counts at its limit."""
    ended = processes.run(command)
    answers = [json.loads(line) for line in ended.output.splitlines()]
    failed = any(a["result"] not in ANSWERED and not a["reason"].startswith("timeout") for a in answers)
    if failed or not answers or ended.status in (1, 2):
        raise UsageError(f"the run of {name} failed ({ended.complaint()})")
    return [answer["seconds"]["rewrite"] + answer["seconds"]["solve"] for answer in answers]


def _best_of(repeat: int, name: str, command: list[str]) -> list[float]:
    runs = [_run(name, command) for _ in range(repeat)]
    return [min(query) for query in zip(*runs, strict=True)]


def _cut_out(log: str, slow: list[int], folder: Path) -> dict[int, str]:
    """A file for each slow query and for each of its lead-in, by their numbers."""
    wanted = {query - back for query in slow for back in range(LEAD_IN + 1)}
    units = (event for event in split_files([log], Limits()) if isinstance(event, Unit))
    files = {}
    for query, unit in enumerate(units):
        if query in wanted:
            path = folder / str(query)
            path.write_text(excerpt(unit), encoding="utf-8", errors="surrogateescape")
            files[query] = str(path)
    return files


def _print_promise(default: Seconds, rivals: dict[str, Seconds]) -> None:
    winner = {query: min(rivals, key=lambda name: rivals[name][query]) for query in default}
    best = {query: rivals[name][query] for query, name in winner.items()}
    ratios = sorted(default[query] / max(best[query], 1e-6) for query in default)
    percentile = ratios[math.ceil(0.99 * len(ratios)) - 1]
    print(f"The best for each query: {sum(best.values()):.2f} s in all.", end=" ")
    print(f"The default over that: median {median(ratios):.1f},", end=" ")
    print(f"99th percentile {percentile:.1f}, worst {ratios[-1]:.1f}.")
    excess = {query: default[query] - MULTIPLE * best[query] - SLACK for query in default}
    over = [query for query in default if excess[query] > 0]
    print(f"{len(over):,} of {len(default):,} exceed {MULTIPLE} times the best plus {SLACK * 1000:g} ms.")
    for query in sorted(over, key=lambda query: -excess[query])[:SHOWN]:
        print(f"- query {query}: {default[query]:.3f} s; {best[query]:.3f} s by {winner[query]}")


def _report(log: str, arguments: argparse.Namespace, folder: Path) -> None:
    solve = ["solve", "--check", "--format=jsonl"]
    solve += [f"--solver={arguments.solver}", f"--timeout={arguments.timeout}"]
    default = dict(enumerate(_best_of(arguments.repeat, DEFAULT, memsight_command(*solve, log))))
    queries, files = list(default), [log]
    if not (arguments.all or arguments.off):
        default = {query: seconds for query, seconds in default.items() if seconds > SLACK}
        print(f"{log}: {len(default):,} of {len(queries):,} queries take over {SLACK * 1000:g} ms.\n")
        if not default:
            return
        excerpts = _cut_out(log, list(default), folder)
        queries, files = list(excerpts), list(excerpts.values())
    rivals = {
        name: dict(zip(queries, _best_of(arguments.repeat, name, [*command, *files]), strict=True))
        for name, command in _rivals(solve, arguments).items()
    }
    table = [[log, "Seconds", "÷ default"]]
    for name, seconds in ({DEFAULT: default} | rivals).items():
        total = sum(seconds[query] for query in default)
        table.append([name, f"{total:.2f}", f"{total / sum(default.values()):.2f}"])
    print(markdown(table), end="\n\n")
    if not arguments.off:
        _print_promise(default, rivals)
    print(flush=True)


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    for log in arguments.logs:
        with tempfile.TemporaryDirectory() as folder:
            _report(log, arguments, Path(folder))
    return 0

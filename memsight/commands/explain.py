"""`memsight explain`."""

from __future__ import annotations

import argparse
import heapq
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator

from memsight.answer import Answer
from memsight.commands import arguments as shared
from memsight.commands.display import Summary, printable
from memsight.commands.progress import Progress
from memsight.engine.printing import FORMATS, rewrite_all
from memsight.engine.statistics import NO_DEADLINE
from memsight.explain.array_report import describe
from memsight.explain.excerpt import excerpt
from memsight.explain.explanation import array_table, legible, query_lines, share_line
from memsight.explain.survey import logs_at
from memsight.options import Options
from memsight.version import VERSION
from memsight.workers.supervisor import Supervisor
from parsers.text.splitting import split_files
from parsers.text.units import Event, Unit
from rewriter.errors import InputError, UsageError


def _parser() -> argparse.ArgumentParser:
    parser = shared.new_parser("explain", "Show the slowest queries of a file, and the arrays behind them.")
    add = parser.add_argument
    add("file", metavar="FILE", help="a file or a klee-out-N folder; - is standard input")
    add("--top", type=int, default=5, metavar="N", help="how many queries to show (default: 5)")
    add("--query", type=int, metavar="N", help="print query N, counted from 0, before and after rewriting")
    add("--to", choices=FORMATS, help="with --query, the language of the rewritten query (default: its own)")
    add("--save", metavar="PATH", help="with --query, write it to a file of its own")
    shared.add_solving(parser)
    return parser


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    options = shared.options_from(arguments)
    if arguments.top < 1:
        raise UsageError(f"--top must be a positive number, not {arguments.top}")
    if arguments.query is None and (arguments.save or arguments.to):
        raise UsageError("--save and --to need --query N")
    path = logs_at(arguments.file)[0] if os.path.isdir(arguments.file) else arguments.file
    if arguments.query is None:
        return _slowest(split_files([arguments.file], options.limits()), options, arguments.top)
    unit = _find(split_files([path], options.limits()), arguments.query)
    if arguments.save:
        _save(unit, arguments.save)
    return _before_and_after(unit, options, arguments.to)


def _answers(events: Iterable[Event], options: Options) -> Iterator[tuple[Unit, Answer] | InputError]:
    units: deque[Unit] = deque()

    def noting() -> Iterator[Event]:
        for event in events:
            if isinstance(event, Unit):
                units.append(event)
            yield event

    timed = options.replace(statistics=True, timeout=options.timeout or NO_DEADLINE)
    with Supervisor(timed, fork=True) as supervisor:
        for outcome in supervisor.run(noting()):
            if isinstance(outcome, Answer):
                yield units.popleft(), outcome
            elif isinstance(outcome, InputError):
                yield outcome


def _slowest(events: Iterable[Event], options: Options, top: int) -> int:
    summary, progress = Summary(), Progress()
    slowest: list[tuple[float, int, Unit, Answer]] = []  # a heap, with the fastest first
    try:
        for outcome in _answers(events, options):
            if isinstance(outcome, InputError):
                summary.damaged = True
                _complain(str(outcome), progress)
                continue
            unit, answer = outcome
            summary.add(answer)
            if answer.result == "error":
                _complain(answer.reason or "", progress)
                continue
            entry = sum(answer.seconds.values()), -summary.total(), unit, answer
            (heapq.heappush if len(slowest) < top else heapq.heappushpop)(slowest, entry)
            if progress.due():
                progress.show(None, f"{summary.total()} queries")
    finally:
        progress.clear()
    seconds = sum(summary.seconds.values())
    print(summary.text(seconds, checked=False))
    if slowest:
        print(share_line([entry[0] for entry in slowest], seconds))
    for _, _, unit, answer in sorted(slowest, reverse=True):
        print("", *query_lines(answer), *_arrays(unit, options), sep="\n", flush=True)
    return summary.status()


def _complain(message: str, progress: Progress) -> None:
    progress.clear()
    print(printable(message), file=sys.stderr)


def _arrays(unit: Unit, options: Options) -> list[str]:
    try:
        return array_table(describe(unit, options))
    except InputError as error:
        return [f"  Its arrays cannot be shown: {printable(error.cause)}"]


def _find(events: Iterable[Event], index: int) -> Unit:
    count, damage = 0, None
    for event in events:
        if isinstance(event, Unit):
            if event.index == index:
                return event
            count += 1
        elif isinstance(event, InputError):
            damage = event
    if damage is not None and not count:
        raise damage
    held = f"its queries are 0 to {count - 1}" if count else "it has none"
    raise UsageError(f"the file has no query {index}; {held}")


def _save(unit: Unit, path: str) -> None:
    if os.path.exists(path) and os.path.exists(unit.file) and os.path.samefile(path, unit.file):
        raise UsageError(f"--save would overwrite {printable(path)}, which is the input")
    sign, name = "#" if unit.language == "kquery" else ";", printable(os.path.basename(unit.file))
    with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(
            f"{sign} From {name}, line {unit.line} (query {unit.index}), saved by memsight {VERSION}\n"
        )
        file.write(excerpt(unit))
    print(f"saved query {unit.index} as {printable(path)}", file=sys.stderr)


def _before_and_after(unit: Unit, options: Options, to: str | None) -> int:
    print(f"{printable(unit.file)}:{unit.line}: query {unit.index}\n\nBefore rewriting:\n")
    print(legible(excerpt(unit)), flush=True)
    for outcome in rewrite_all([unit], options, to or ("kquery" if unit.language == "kquery" else "smt2")):
        if not isinstance(outcome, str):
            print(printable(str(outcome)), file=sys.stderr)
            return 2
        print(f"After rewriting, with the encoding {options.encoding}:\n")
        print(outcome.partition("\n")[2].removesuffix("(reset)\n").rstrip("\n"), end="\n\n")
    print(*_arrays(unit, options), sep="\n")
    return 0

"""`memsight explain`."""

from __future__ import annotations

import argparse
import json
import os
import re
import signal
import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from memsight.commands import arguments as shared
from memsight.commands.program import INTERRUPTED
from memsight.commands.progress import Progress
from memsight.display import Summary, printable
from memsight.engine.printing import FORMATS, rewrite_all
from memsight.explain import whole_run
from memsight.explain.explanation import (
    array_table,
    legible,
    query_lines,
    run_lines,
    share_line,
    source_lines,
)
from memsight.explain.lines import Line, costliest_lines
from memsight.explain.ranking import costliest_functions
from memsight.explain.slowest import Slowest, Solved, arrays_of, solve_all
from memsight.explain.survey import logs_at
from memsight.options import Options
from memsight.overwriting import refuse_overwriting
from memsight.version import VERSION
from parsers.excerpt import excerpt
from parsers.splitting import find_logs, split_files
from parsers.text.units import Event, Unit
from rewriter.errors import InputError, UsageError

TIMEOUT = 10  # seconds. A log may well end with the query on which its run stood still.
MOST_QUERIES, MOST_LINES = 5, 10
_NO_LOG = (
    "There is no query log here. To see the arrays too, run KLEE with --use-query-log=solver:kquery,\n"
    "or `memsight klee` with --record-in-output."
)


class _Material(NamedTuple):
    """What there is to explain."""

    lines: list[Line] | None  # None without a `run.istats`
    logs: list[str]
    run: whole_run.WholeRun | None


class _Profile(NamedTuple):
    summary: Summary
    slowest: list[Solved]
    status: int


def _parser() -> argparse.ArgumentParser:
    parser = shared.new_parser(
        "explain", "Show which source lines, queries and arrays cost the solver's time."
    )
    add = parser.add_argument
    add("file", metavar="FILE", help="a file or a klee-out-N folder; - is standard input")
    add(
        "--top",
        type=int,
        metavar="N",
        help=f"how many to show (default: {MOST_LINES} lines, {MOST_QUERIES} queries)",
    )
    add("--format", choices=("text", "json"), default="text", help="default: text")
    add("--query", type=int, metavar="N", help="print query N, counted from 0, before and after rewriting")
    add("--to", choices=FORMATS, help="with --query, the language of the rewritten query (default: its own)")
    add("--save", metavar="PATH", help="with --query, write it to a file of its own")
    shared.add_solving(parser, TIMEOUT)
    return parser


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    of_the_run = [os.path.join(arguments.file, name) for name in ("run.istats", "assembly.ll")]
    refuse_overwriting([arguments.file, *of_the_run], [arguments.save] if arguments.save else [])
    options = shared.options_from(arguments)
    if arguments.top is not None and arguments.top < 1:
        raise UsageError(f"--top must be a positive number, not {arguments.top}")
    if arguments.query is not None:
        return _one_query(arguments, options)
    if arguments.save or arguments.to:
        raise UsageError("--save and --to need --query N")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A script's `&` leaves it ignored.
    present = _print_json if arguments.format == "json" else _print_text
    return present(arguments.file, _material(arguments.file), options, arguments.top)


def _material(path: str) -> _Material:
    if not os.path.isdir(path):
        return _Material(None, [path], None)
    logs, run = find_logs(path), whole_run.from_folder(Path(path))
    try:
        lines = costliest_lines(path)
    except InputError as error:
        if not logs:
            raise InputError(f"{error.cause}; nor is there a query log", file=error.file) from None
        if os.path.exists(error.file):
            print(printable(f"no lines can be ranked: {error}"), file=sys.stderr)
        return _Material(None, logs, run)
    return _Material(lines, [log for log in logs if not _is_of_a_test(log)], run)


def _is_of_a_test(path: str) -> bool:
    """Such a file holds a finished path's constraints, which the run never asked about as they stand."""
    return re.match(r"test\d{6}\.", os.path.basename(path)) is not None


def _print_text(path: str, material: _Material, options: Options, top: int | None) -> int:
    if material.run:
        print(*run_lines(material.run), sep="\n", flush=True)
    if material.lines is not None:
        print(*source_lines(material.lines, path, top or MOST_LINES, material.run), "", sep="\n", flush=True)
    if not material.logs:
        print(_NO_LOG)
        return 0
    if os.path.isdir(path):
        print(_reading(material.logs), flush=True)
    summary, slowest, status = _profile(material.logs, options, top or MOST_QUERIES)
    seconds = sum(summary.seconds.values())
    print(summary.text(seconds, checked=False))
    if slowest:
        print(share_line([solved.seconds for solved in slowest], seconds))
    for solved in slowest:
        print("", *query_lines(solved.answer), sep="\n", flush=True)
        if status != INTERRUPTED:
            print(*array_table(arrays_of(solved.unit, options)), sep="\n", flush=True)
    return status


def _reading(logs: list[str]) -> str:
    names = printable(", ".join(logs[:3])) + (f" and {len(logs) - 3:,} more" if len(logs) > 3 else "")
    if all(map(_is_of_a_test, logs)):
        return f"Solving the tests' path constraints, which are not the run's queries: {names}"
    return f"Solving again the queries of {names}"


def _print_json(path: str, material: _Material, options: Options, top: int | None) -> int:
    lines = material.lines or []
    slowest: list[Solved] = []
    status = 0
    if material.logs:
        _, slowest, status = _profile(material.logs, options, top or MOST_QUERIES)
    if status == INTERRUPTED:
        return status
    statistics = [] if material.lines is None else [os.path.join(path, "run.istats")]
    report = {
        "read": statistics + material.logs,
        "run": material.run and material.run._asdict(),
        "lines": [line._asdict() for line in lines[:top]],
        "functions": [function._asdict() for function in costliest_functions(lines)[:top]],
        "queries": [_record(solved, options) for solved in slowest],
    }
    print(json.dumps(report))
    return status


def _record(solved: Solved, options: Options) -> dict[str, Any]:
    record = {name: getattr(solved.answer, name) for name in ("file", "index", "line", "result", "reason")}
    uses = arrays_of(solved.unit, options)
    return record | {
        "seconds": solved.seconds,
        "arrays": None if isinstance(uses, str) else list(map(asdict, uses)),
    }


def _profile(logs: list[str], options: Options, most: int) -> _Profile:
    """After Ctrl-C, of the queries that were answered by then."""
    summary, slowest, progress = Summary(), Slowest(most), Progress()
    try:
        for outcome in solve_all(split_files(logs, options.limits()), options):
            if isinstance(outcome, InputError):
                summary.damaged = True
                _complain(str(outcome), progress)
            elif isinstance(outcome, Solved):
                summary.add(outcome.answer)
                if outcome.answer.result == "error":
                    _complain(outcome.answer.reason or "", progress)
                else:
                    slowest.add(outcome)
            if progress.due():
                progress.show(None, f"{summary.total()} queries")
    except KeyboardInterrupt:
        _complain(f"interrupted after {summary.total()} queries", progress)
        return _Profile(summary, slowest.ranked(), INTERRUPTED)
    finally:
        progress.clear()
    return _Profile(summary, slowest.ranked(), summary.status())


def _complain(message: str, progress: Progress) -> None:
    progress.clear()
    print(printable(message), file=sys.stderr)


def _one_query(arguments: argparse.Namespace, options: Options) -> int:
    if arguments.format == "json":
        raise UsageError("--query prints a query, and has no --format json")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Compiled code would not notice Python's own handler.
    path = logs_at(arguments.file)[0] if os.path.isdir(arguments.file) else arguments.file
    unit = _find(split_files([path], options.limits()), arguments.query)
    if arguments.save:
        _save(unit, arguments.save)
    return _before_and_after(unit, options, arguments.to)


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
    print(*array_table(arrays_of(unit, options)), sep="\n")
    return 0

"""`memsight solve`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from time import perf_counter

from memsight.answer import Answer
from memsight.commands import arguments as shared
from memsight.commands.progress import Progress
from memsight.display import Summary, answer_line, printable
from memsight.overwriting import refuse_overwriting
from memsight.workers.supervisor import Outcome, Supervisor
from parsers.splitting import Position, split_files
from parsers.text.units import Pause


def _parser() -> argparse.ArgumentParser:
    parser = shared.new_parser("solve", "Answer every query of KQuery or SMT-LIB files, plain or compressed.")
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="a file or a klee-out-N folder; none or - is standard input")
    add("--check", action="store_true", help="compare with the answers recorded in the log")
    add("--format", choices=("text", "jsonl"), default="text", help="a line for a person, or a JSON object")
    add("--quiet", "-q", action="store_true", help="print no line for each query")
    add("--jobs", "-j", type=int, metavar="N", help="workers; the output keeps its order (default: 1)")
    add("--server", metavar="PATH", help="ask the `memsight serve` that listens there")
    shared.add_verifying(parser)
    shared.add_solving(parser)
    return parser


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    files = arguments.files or ["-"]
    refuse_overwriting(files)
    options = shared.options_from(arguments)
    if not arguments.files and os.isatty(0):
        print("memsight: reading queries from the terminal; Ctrl-D ends", file=sys.stderr)
    if arguments.server is not None:
        from memsight.server.client import solve_files

        shared.refuse_with_server(arguments)
        return present(solve_files(arguments.server, files, arguments.check), arguments)
    with Supervisor(options, fork=True) as supervisor:
        position = Position()
        events = split_files(files, options.limits(), arguments.check, position)
        return present(supervisor.run(events, heartbeat=True), arguments, position)


def _formatter(name: str) -> Callable[[Answer], str]:
    if name == "text":
        return answer_line
    import json

    return lambda answer: json.dumps(answer.as_dict())


def present(
    outcomes: Iterable[Outcome], arguments: argparse.Namespace, position: Position | None = None
) -> int:
    """Print the outcomes as they come, and return the exit status."""
    start = perf_counter()
    summary, progress = Summary(), Progress()
    line_for = _formatter(arguments.format)
    shares_terminal = progress.enabled and sys.stdout.isatty()
    typed = not arguments.files and os.isatty(0)
    said = ""
    try:
        for outcome in outcomes:
            complaint = None
            if isinstance(outcome, Pause):
                sys.stdout.flush()
            elif isinstance(outcome, Answer):
                summary.add(outcome)
                if not arguments.quiet:
                    if shares_terminal:
                        progress.clear()
                    sys.stdout.write(line_for(outcome) + "\n")
                complaint = outcome.reason and _complaint(outcome)
            else:
                summary.damaged, complaint = True, str(outcome)
            if complaint and complaint != said:  # A damaged declaration spoils each query that uses it.
                progress.clear()
                print(printable(complaint), file=sys.stderr)
                said = complaint
            if progress.due() and not typed:
                progress.show(position.fraction if position else None, f"{summary.total()} queries")
    finally:
        progress.clear()
    sys.stdout.flush()
    if arguments.format == "text":
        print(summary.text(perf_counter() - start, arguments.check), file=sys.stderr)
    return summary.status()


def _complaint(answer: Answer) -> str | None:
    if answer.differs or answer.verified is False:
        return f"{answer.file}:{answer.line}: query {answer.index}: {answer.reason}"
    return answer.reason if answer.result == "error" else None

"""`memsight klee`."""

from __future__ import annotations

import argparse
import os
from contextlib import suppress
from time import perf_counter

from backends import registry
from memsight.commands import arguments as shared
from memsight.live import attach, servers, signals
from memsight.live.command_line import CommandLine
from memsight.live.launcher import run_klee
from memsight.options import Options
from rewriter.encode import ENCODINGS
from rewriter.errors import UsageError

PATIENCE = 30.0
# None of these is an option of KLEE's. Its --max-memory and --max-depth are why our limits are not here.
_SOLVING = ("--solver", "--encoding", "--timeout", "--shortcuts")
_VALUED = (*_SOLVING, "--server", "--server-wait", "--record", "--klee")
_SWITCHES = ("--plain-fork", "--help", "-h")


def _parser() -> argparse.ArgumentParser:
    parser = shared.new_parser("klee", "Run an unpatched KLEE with MemSight as its solver.")
    parser.usage = "memsight klee [OPTIONS] [KLEE'S OPTIONS] PROGRAM.bc [ITS ARGUMENTS]"
    parser.epilog = "Everything else goes to KLEE; `klee --help` lists its options."
    add = parser.add_argument
    add("--solver", help="as for `memsight solve` (default: auto)")
    add("--encoding", choices=ENCODINGS, help="as for `memsight solve` (default: auto)")
    add("--shortcuts", metavar="LIST", help="as for `memsight solve` (default: all)")
    add("--timeout", type=float, metavar="SECONDS", help="for each query, like KLEE's --max-solver-time")
    add("--record", metavar="FILE", help="write the queries and their results as a KQuery log")
    add("--server", metavar="PATH", help="use this running `memsight serve`, not a private one")
    add(
        "--server-wait",
        type=float,
        default=PATIENCE,
        metavar="SECONDS",
        help=f"how long the server may stay away before KLEE stops (default: {PATIENCE:g})",
    )
    add("--plain-fork", action="store_true", help="let KLEE really fork for each query")
    add("--klee", default="klee", metavar="PATH", help="KLEE's executable (default: klee on the PATH)")
    return parser


def main(argv: list[str]) -> int:
    start = perf_counter()
    line = CommandLine(argv, _VALUED, _SWITCHES)
    parser = _parser()
    arguments = parser.parse_args(line.ours)
    if not argv:
        parser.error("the program to run is missing")
    if not 0 <= arguments.server_wait < 1e9:
        raise UsageError(f"server-wait must be a number of seconds, not {arguments.server_wait}")
    klee = attach.find_klee(arguments.klee)
    may_emulate = attach.check_program(klee)
    attach.check_backend(line.value("solver-backend"))
    server, timeout = _server(arguments)
    if timeout is not None and line.is_unforked():
        line.turn_forking_on()  # As KLEE does for its own limit: only a child can tell it of a timeout.
    status, report = run_klee(
        [klee, *line.options, *line.program],
        server,
        record=_new_log(arguments.record),
        patience=arguments.server_wait,
        plain_fork=arguments.plain_fork or not may_emulate,
    )
    for text in report.lines(perf_counter() - start) if report else ():
        with suppress(OSError):  # KLEE's status counts for more than the summary.
            os.write(2, f"memsight: {text}\n".encode())
    if status < 0:
        signals.die_like(-status)
    return status if status >= 0 else 128 - status


def _server(arguments: argparse.Namespace) -> tuple[str | Options, float | None]:
    """The user's server or a private one's options, and its limit for a query."""
    if arguments.server is None:
        options = shared.options_from(arguments)
        return options.replace(solver=registry.resolve(options.solver)[0]), options.timeout
    shared.refuse_with_server(arguments)
    path = os.path.abspath(arguments.server)  # KLEE may change its folder.
    return path, servers.time_limit_of(path, arguments.server_wait)


def _new_log(path: str | None) -> str | None:
    if path is None:
        return None
    if path.endswith((".bc", ".ll")):  # Most likely the option's value was forgotten.
        raise UsageError(f"--record would overwrite {path}; it takes the name of the log to write")
    with open(path, "wb"):
        return os.path.abspath(path)

"""`memsight klee`."""

from __future__ import annotations

import argparse
import os
import sys
from time import monotonic_ns
from typing import TYPE_CHECKING

from backends import registry, stp_location
from memsight.answer import DISPUTED
from memsight.commands import arguments as shared
from memsight.live.attaching import adapting, attach
from memsight.live.attaching.command_line import CommandLine
from memsight.live.recording.log_file import IN_OUTPUT_FOLDER, choose_log
from memsight.live.running import launcher, signals
from memsight.live.running.servers import PrivateServer, SharedServer
from memsight.overwriting import refuse_overwriting
from rewriter.encode import ENCODINGS
from rewriter.errors import UsageError

if TYPE_CHECKING:
    from memsight.live.verifying.background_verifier import BackgroundVerifier

PATIENCE = 30.0
LEAST_MEMORY = 100  # megabytes; Python and a solver need most of that to load
DISPUTED_STATUS = 1
# None of these is an option of KLEE's, as --max-memory and --max-depth are.
_SOLVING = ("--solver", "--encoding", "--shortcuts", "--verify-with", "--verify-timeout")
_LIMITS = ("--timeout", "--solver-memory", "--max-terms", "--max-width")
_VALUED = (*_SOLVING, *_LIMITS, "--server", "--server-wait", "--verify-budget", "--record", "--klee")
_SWITCHES = ("--verify", "--verify-background", "--record-in-output", "--plain-fork", "--help", "-h")


def _parser() -> argparse.ArgumentParser:
    parser = shared.new_parser("klee", "Run an unpatched KLEE with MemSight as its solver.")
    parser.usage = "memsight klee [OPTIONS] [KLEE'S OPTIONS] PROGRAM.bc [ITS ARGUMENTS]"
    parser.epilog = "Everything else goes to KLEE; `klee --help` lists its options."
    add = parser.add_argument
    add("--solver", help="as for `memsight solve` (default: auto)")
    add("--encoding", choices=ENCODINGS, help="as for `memsight solve` (default: auto)")
    add("--shortcuts", metavar="LIST", help="as for `memsight solve` (default: all)")
    add("--timeout", type=float, metavar="SECONDS", help="for each query, like KLEE's --max-solver-time")
    add("--solver-memory", type=int, metavar="MB", help="for the worker and its solvers (default: no limit)")
    add("--max-terms", type=int, metavar="N", help="terms that one query may expand to (default: no limit)")
    add("--max-width", type=int, metavar="N", help="bits in one value (default: no limit)")
    shared.add_verifying(parser)
    add("--verify-background", action="store_true", help="verify what spare time allows; KLEE never waits")
    add("--verify-budget", type=float, metavar="SECONDS", help="verify beside KLEE, for this long at most")
    add("--record", metavar="FILE", help="write the queries and their results as a KQuery log (or .gz, .xz)")
    add("--record-in-output", action="store_true", help=f"write it as {IN_OUTPUT_FOLDER} in KLEE's folder")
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
    start = monotonic_ns()
    line = CommandLine(argv, _VALUED, _SWITCHES)
    parser = _parser()
    arguments = parser.parse_args(line.ours)
    if not argv:
        parser.error("the program to run is missing")
    if not 0 <= arguments.server_wait < 1e9:
        raise UsageError(f"server-wait must be a number of seconds, not {arguments.server_wait}")
    launcher.fill_closed_streams()
    refuse_overwriting(line.inputs(), [arguments.record] if arguments.record else [])
    klee = attach.find_klee(arguments.klee)
    attachment = attach.Attachment(klee, line.value("solver-backend"))
    stp_location.prefer_klee(klee)
    verifier = _background_verifier(arguments, line)
    server = _server(arguments)
    if server.timeout or arguments.solver_memory:
        attachment = adapting.let_queries_fail(line, klee, attachment)
    for remark in adapting.remarks(line, attachment):
        print(f"memsight: {remark}", file=sys.stderr)
    settings = adapting.adapt(line, attachment)
    settings["patience_ms"] = round(arguments.server_wait * 1000)
    settings["plain_fork"] = arguments.plain_fork or not attachment.may_emulate_fork
    log = choose_log(arguments.record, arguments.record_in_output, line.value("output-dir"))
    record = launcher.run_klee(klee, line, server, log, verifier, settings, start)
    status = record.status or 0
    if status < 0:
        signals.die_like(-status)
        return 128 - status
    return status or (DISPUTED_STATUS if record.as_dict()["verification"][DISPUTED] else 0)


def _background_verifier(arguments: argparse.Namespace, line: CommandLine) -> BackgroundVerifier | None:
    """It takes its options out of `arguments`, since they are then not the server's."""
    budget = arguments.verify_budget
    if budget is None and not arguments.verify_background:
        return None
    if arguments.verify:
        raise UsageError(
            "--verify makes KLEE wait for each check, and --verify-background and --verify-budget never do; "
            "give one kind"
        )
    if budget is not None and not 0 < budget < 1e9:
        raise UsageError(f"verify-budget must be a positive number of seconds, not {budget}")
    options = shared.options_from(arguments, max_memory=_solver_memory(arguments)).for_klee(arguments)
    registry.resolve(options.verify_with or "auto")
    arguments.verify_with = arguments.verify_timeout = None
    from memsight.live.verifying.background_verifier import BackgroundVerifier

    return BackgroundVerifier(options, budget, line.seconds("max-time"))


def _solver_memory(arguments: argparse.Namespace) -> int | None:
    memory: int | None = arguments.solver_memory
    if memory is not None and not LEAST_MEMORY <= memory < 1 << 40:
        raise UsageError(f"solver-memory must be a number of megabytes, {LEAST_MEMORY} or more, not {memory}")
    return memory


def _server(arguments: argparse.Namespace) -> PrivateServer | SharedServer:
    memory = _solver_memory(arguments)
    if arguments.server is not None:
        shared.refuse_with_server(arguments)
        if memory is not None:
            raise UsageError("--solver-memory has no effect with --server; give the server --max-memory")
        # Absolute, since KLEE may change its folder.
        return SharedServer(os.path.abspath(arguments.server), arguments.server_wait)
    options = shared.options_from(arguments, max_memory=memory).for_klee(arguments)
    for solver in {options.solver, options.verify_with or options.solver}:
        registry.resolve(solver)  # A missing one is refused now, and not at each query.
    return PrivateServer(options)

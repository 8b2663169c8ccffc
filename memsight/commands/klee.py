"""`memsight klee`."""

from __future__ import annotations

import os
import sys
from time import monotonic_ns
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from backends import registry, stp_location
from memsight.answer import DISPUTED
from memsight.commands import arguments as shared
from memsight.live.attaching import adapting, attach
from memsight.live.attaching.command_line import CommandLine
from memsight.live.recording.log_file import IN_OUTPUT_FOLDER, choose_log
from memsight.live.running import launcher, signals
from memsight.live.running.servers import PrivateServer, Server, shared_server
from memsight.overwriting import refuse_overwriting
from rewriter.encode import ENCODINGS
from rewriter.errors import UsageError

if TYPE_CHECKING:
    from memsight.live.verifying.background import BackgroundVerifier

PATIENCE = 30.0
LEAST_MEMORY = 100  # megabytes; Python and a solver need most of that to load
DISPUTED_STATUS = 1


def _valued(metavar: str, kind: type, text: str) -> dict[str, Any]:
    return {"metavar": metavar, "type": kind, "help": text}


def _switch(text: str) -> dict[str, Any]:
    return {"action": "store_true", "help": text}


# None of these is an option of KLEE's, as --max-memory and --max-depth are. One that is not given is None.
_OPTIONS: shared.Table = {
    "--solver": {"help": "as for `memsight solve` (default: auto)"},
    "--encoding": {"choices": ENCODINGS, "help": "as for `memsight solve` (default: auto)"},
    "--shortcuts": _valued("LIST", str, "as for `memsight solve` (default: all)"),
    "--timeout": _valued("SECONDS", float, "for each query, like KLEE's --max-solver-time"),
    "--solver-memory": _valued("MB", int, "for the worker and its solvers (default: no limit)"),
    "--max-terms": _valued("N", int, "terms that one query may expand to (default: no limit)"),
    "--max-width": _valued("N", int, "bits in one value (default: no limit)"),
    **shared.VERIFYING,
    "--verify-background": _switch("verify what spare time allows; KLEE never waits"),
    "--verify-budget": _valued("SECONDS", float, "verify beside KLEE, for this long at most"),
    "--record": _valued("FILE", str, "write the queries and their results as a KQuery log (or .gz, .xz)"),
    "--record-in-output": _switch(f"write it as {IN_OUTPUT_FOLDER} in KLEE's folder"),
    "--server": _valued("PATH", str, "use this running `memsight serve`, not a private one"),
    "--server-wait": _valued("SECONDS", float, f"if it is away or full (default: {PATIENCE:g}; 0 at start)"),
    "--plain-fork": _switch("let KLEE really fork for each query"),
    "--klee": _valued("PATH", str, "KLEE's executable (default: klee on the PATH)"),
}


def _parse(argv: list[str]) -> tuple[CommandLine, SimpleNamespace]:
    valued = [option for option, keywords in _OPTIONS.items() if "action" not in keywords]
    line = CommandLine(argv, valued, (*_OPTIONS, "--help", "-h"))
    arguments = SimpleNamespace(**{option[2:].replace("-", "_"): None for option in _OPTIONS})
    if argv and not line.ours:  # Setting argparse up would be a fifth of our start.
        return line, arguments
    parser = shared.new_parser("klee", "Run an unpatched KLEE with MemSight as its solver.")
    parser.usage = "memsight klee [OPTIONS] [KLEE'S OPTIONS] PROGRAM.bc [ITS ARGUMENTS]"
    parser.epilog = "Everything else goes to KLEE; `klee --help` lists its options."
    for option, keywords in _OPTIONS.items():
        parser.add_argument(option, **keywords)
    if not argv:
        parser.error("the program to run is missing")
    return line, parser.parse_args(line.ours, arguments)


def main(argv: list[str]) -> int:
    start = monotonic_ns()
    line, arguments = _parse(argv)
    patience = PATIENCE if arguments.server_wait is None else arguments.server_wait
    if not 0 <= patience < 1e9:
        raise UsageError(f"server-wait must be a number of seconds, not {patience}")
    launcher.fill_closed_streams()
    refuse_overwriting(line.inputs(), [arguments.record] if arguments.record else [])
    klee = attach.find_klee("klee" if arguments.klee is None else arguments.klee)
    attachment = attach.Attachment(klee, line.value("solver-backend"))
    stp_location.prefer_klee(klee)
    verifier = _background_verifier(arguments, line)
    server = _server(arguments)
    if server.timeout or arguments.solver_memory:
        attachment = adapting.let_queries_fail(line, klee, attachment)
    for remark in adapting.remarks(line, attachment):
        print(f"memsight: {remark}", file=sys.stderr)
    settings = adapting.adapt(line, attachment) | server.shim_settings()
    settings["patience_ms"] = round(patience * 1000)
    settings["plain_fork"] = arguments.plain_fork or not attachment.may_emulate_fork
    log = choose_log(arguments.record, arguments.record_in_output, line.value("output-dir"))
    record = launcher.run_klee(klee, line, server, log, verifier, settings, start)
    status = record.status or 0
    if status < 0:
        signals.die_like(-status)
        return 128 - status
    return status or (DISPUTED_STATUS if record.as_dict()["verification"][DISPUTED] else 0)


def _background_verifier(arguments: SimpleNamespace, line: CommandLine) -> BackgroundVerifier | None:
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
    from memsight.live.verifying.background import BackgroundVerifier

    return BackgroundVerifier(options, budget, line.seconds("max-time"))


def _solver_memory(arguments: SimpleNamespace) -> int | None:
    memory: int | None = arguments.solver_memory
    if memory is not None and not LEAST_MEMORY <= memory < 1 << 40:
        raise UsageError(f"solver-memory must be a number of megabytes, {LEAST_MEMORY} or more, not {memory}")
    return memory


def _server(arguments: SimpleNamespace) -> Server:
    memory = _solver_memory(arguments)
    if arguments.server is not None:
        shared.refuse_with_server(arguments)
        if memory is not None:
            raise UsageError("--solver-memory has no effect with --server; give the server --max-memory")
        # Absolute, since KLEE may change its folder.
        return shared_server(os.path.abspath(arguments.server), arguments.server_wait or 0)
    options = shared.options_from(arguments, max_memory=memory).for_klee(arguments)
    for solver in {options.solver, options.verify_with or options.solver}:
        registry.resolve(solver)  # A missing one is refused now, and not at each query.
    return PrivateServer(options)

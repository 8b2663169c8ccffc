"""`memsight serve`."""

from __future__ import annotations

import sys
from importlib import import_module

from backends import registry
from memsight.commands import arguments as shared
from memsight.display import printable
from memsight.server.daemon import MAX_CLIENTS, Daemon
from memsight.server.sockets import Listener
from rewriter.errors import UsageError

# Loaded once, so that a client's process starts with them.
_PRELOADED = (
    "memsight.server.text_protocol",
    "parsers.kquery.reader",
    "parsers.kquery.splitter",
    "parsers.smtlib.reader",
    "parsers.smtlib.splitter",
)


def main(argv: list[str]) -> int:
    parser = shared.new_parser("serve", "Answer queries on a Unix socket until SIGTERM or Ctrl-C.")
    add = parser.add_argument
    add("--socket", required=True, metavar="PATH", help="where to listen; only you can open it")
    add(
        "--max-clients",
        type=int,
        default=MAX_CLIENTS,
        metavar="N",
        help=f"served at once, each by its own worker; more are refused (default: {MAX_CLIENTS})",
    )
    shared.add_solving(parser)
    shared.add_verifying(parser)
    arguments = parser.parse_args(argv)
    if arguments.max_clients < 1:
        raise UsageError(f"max-clients must be a positive number, not {arguments.max_clients}")
    options = shared.options_from(arguments)
    solver = registry.resolve(options.solver)[0]
    registry.resolve(options.verify_with or "auto")
    for module in _PRELOADED:
        import_module(module)
    daemon = Daemon(options, options.for_klee(arguments), arguments.max_clients)
    with Listener(arguments.socket) as listener:
        print(printable(f"memsight: listening at {listener.path} (solver {solver})"), file=sys.stderr)
        daemon.run(listener.socket)
    return 0

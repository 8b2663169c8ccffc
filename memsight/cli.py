"""The `memsight` command: finds the subcommand and runs it."""

from __future__ import annotations

import sys
from importlib import import_module

from memsight.commands.program import BAD_INPUT, discard, run_program
from memsight.version import VERSION

TYPE_CHECKING = False  # Importing `typing` first would leave Ctrl-C unhandled for longer.
if TYPE_CHECKING:
    from typing import Any, NoReturn

COMMANDS = {
    "solve": "answer every query of KQuery or SMT-LIB files",
    "smt": "be an interactive SMT-LIB solver for another tool",
    "rewrite": "print the queries with their array reads rewritten",
    "explain": "show which queries and arrays cost the time",
    "bench": "compare solvers and encodings on your logs",
    "serve": "answer queries on a Unix socket",
    "klee": "run an unpatched KLEE with MemSight as its solver",
    "hunt": "look for bugs with KLEE on every core, starting from your samples",
    "compare": "see whether MemSight helps your program, beside stock KLEE",
    "solvers": "list the solvers, and how to get the missing ones",
}
# These are built on this package, so it cannot import them. pyproject.toml registers them as entry points.
REGISTERED = {"bench", "compare", "hunt"}
NO_OUTPUT_NEEDED = {"klee"}  # These may start with standard output closed, as KLEE may.


def _usage() -> str:
    lines = [f"  {name:<9}{purpose}" for name, purpose in COMMANDS.items()]
    return "\n".join(
        ["usage: memsight COMMAND [OPTIONS]", "", *lines, "", "`memsight COMMAND --help` tells more."]
    )


def _command(name: str) -> Any:
    if name in REGISTERED:
        from importlib.metadata import entry_points  # It takes longer to import than `solve` to start.

        return entry_points(group="memsight.commands")[name].load()
    return import_module(f"memsight.commands.{name}").main


def main(arguments: list[str]) -> int:
    name = arguments[0] if arguments else ""
    if name in COMMANDS:
        return int(_command(name)(arguments[1:]))
    if name in ("-h", "--help", "help", "--version"):
        print(f"memsight {VERSION}" if name == "--version" else _usage())
        return 0
    print(f"memsight: there is no command {name!r}\n" if name else "", _usage(), sep="", file=sys.stderr)
    return BAD_INPUT


def run() -> NoReturn:
    if sys.stdout is None and NO_OUTPUT_NEEDED.intersection(sys.argv[1:2]):
        discard(1)  # Left free, the descriptor would go to the next file that is opened.
        sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    run_program("memsight", main)

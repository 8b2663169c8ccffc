"""The options that several commands share."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from backends.registry import SOLVERS
from memsight.options import SHORTCUTS, Options
from rewriter.encode import ENCODINGS
from rewriter.errors import UsageError

if TYPE_CHECKING:
    import argparse

Table = dict[str, dict[str, Any]]  # the keywords of `add_argument`, by option

VERIFYING: Table = {
    "--verify": {
        "action": "store_true",
        "default": None,
        "help": "have a second solver decide each unsat again",
    },
    "--verify-with": {"metavar": "SOLVER", "help": "that solver (default: the other installed ones)"},
    "--verify-timeout": {
        "type": float,
        "metavar": "SECONDS",
        "help": "its time for each query (default: 10)",
    },
}
_LIMITS = {
    "max_size": "characters in one statement, and bytes in one requested array",
    "max_depth": "levels of nesting",
    "max_width": "bits in one value",
    "max_terms": "terms that one query may expand to",
}


def new_parser(command: str, description: str) -> argparse.ArgumentParser:
    import argparse

    # Left to find the width itself, argparse imports shutil for every option that is added.
    width = min(os.get_terminal_size().columns or 80, 100) if os.isatty(1) else 100
    return argparse.ArgumentParser(
        prog=f"memsight {command}",
        description=description,
        formatter_class=lambda prog: argparse.HelpFormatter(prog, width=width),
        allow_abbrev=False,
    )


def add_rewriting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", choices=ENCODINGS, help="what a read becomes (default: auto)")
    limits = parser.add_argument_group("limits")
    defaults = Options()
    for name, meaning in _LIMITS.items():
        text = f"{meaning} (default: {getattr(defaults, name):,})"
        limits.add_argument(f"--{name.replace('_', '-')}", type=int, metavar="N", help=text)


def add_solving(parser: argparse.ArgumentParser, timeout: int | None = None) -> None:
    add = parser.add_argument
    add("--solver", help=f"auto (the default), {', '.join(SOLVERS)}, or an SMT-LIB solver's command line")
    limit = f"for each query (default: {timeout or 'none'})"
    add("--timeout", type=float, default=timeout, metavar="SECONDS", help=limit)
    add(
        "--shortcuts",
        metavar="LIST",
        help=f"all (the default), none, or some of {','.join(SHORTCUTS)}; no-NAME drops one",
    )
    add(
        "--max-memory",
        type=int,
        metavar="MB",
        help="address space of each worker and solver (default: no limit)",
    )
    add_rewriting(parser)


def add_verifying(parser: argparse.ArgumentParser) -> None:
    for option, keywords in VERIFYING.items():
        parser.add_argument(option, **keywords)


def refuse_with_server(arguments: object) -> None:
    """A server has its own options, and ignoring the user's would mislead."""
    for name in Options().keywords():
        if getattr(arguments, name, None) is not None:
            advice = "each client has one worker" if name == "jobs" else "give it to `memsight serve`"
            raise UsageError(f"--{name.replace('_', '-')} has no effect with --server; {advice}")


def options_from(arguments: object, **fixed: Any) -> Options:
    given = {name: getattr(arguments, name, None) for name in Options().keywords()}
    return Options(**{name: value for name, value in given.items() if value is not None} | fixed)

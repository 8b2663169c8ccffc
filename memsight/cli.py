"""The `memsight` command: finds the subcommand, and turns every failure into a message and a status."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from memsight.version import VERSION
from rewriter.errors import MemSightError

# Each module has `main(arguments: list[str]) -> int`.
COMMANDS = {
    "solve": ("memsight.commands.solve", "answer every query of KQuery or SMT-LIB files"),
    "smt": ("memsight.commands.smt", "be an interactive SMT-LIB solver for another tool"),
    "rewrite": ("memsight.commands.rewrite", "print the queries with their array reads rewritten"),
    "explain": ("memsight.commands.explain", "show which queries and arrays cost the time"),
    "bench": ("bench.campaign.command", "compare solvers and encodings on your logs"),
    "serve": ("memsight.commands.serve", "answer queries on a Unix socket"),
    "klee": ("memsight.commands.klee", "run an unpatched KLEE with MemSight as its solver"),
    "compare": ("bench.compare.command", "see whether MemSight helps your program, beside stock KLEE"),
    "solvers": ("memsight.commands.solvers", "list the solvers, and how to get the missing ones"),
}
NO_OUTPUT_NEEDED = {"klee"}  # These may start with standard output closed, as KLEE may.
BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def _usage() -> str:
    lines = [f"  {name:<9}{purpose}" for name, (_, purpose) in COMMANDS.items()]
    return "\n".join(
        ["usage: memsight COMMAND [OPTIONS]", "", *lines, "", "`memsight COMMAND --help` tells more."]
    )


def main(arguments: list[str]) -> int:
    name = arguments[0] if arguments else ""
    if name in COMMANDS:
        status: int = __import__(COMMANDS[name][0], fromlist=["main"]).main(arguments[1:])
        return status
    if name in ("-h", "--help", "help", "--version"):
        print(f"memsight {VERSION}" if name == "--version" else _usage())
        return 0
    print(f"memsight: there is no command {name!r}\n" if name else "", _usage(), sep="", file=sys.stderr)
    return BAD_INPUT


def _guard(program: str, command: Callable[[list[str]], int], failure: int) -> int:
    try:
        try:
            return command(sys.argv[1:])
        except SystemExit as stop:
            return stop.code if isinstance(stop.code, int) else 0
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except MemSightError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename or 'cannot write the output'}: {error.strerror or error}"
    except MemoryError:
        message = "out of memory"
    except Exception as error:
        if os.environ.get("MEMSIGHT_TRACEBACK"):
            raise
        message = f"internal error: {error!r}; MEMSIGHT_TRACEBACK=1 shows where"
    return _fail(program, message, failure)


def _fail(program: str, message: str, failure: int) -> int:
    from memsight.commands.display import printable

    with suppress(OSError):  # Standard error may be on the same full disk.
        print(f"{program}:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return failure


def _discard(descriptor: int) -> None:
    """Point it at the null device. A program that we start finds it closed."""
    null = os.open(os.devnull, os.O_WRONLY)
    if null != descriptor:
        os.dup2(null, descriptor, inheritable=False)
        os.close(null)


def run_program(program: str, command: Callable[[list[str]], int], failure: int = BAD_INPUT) -> NoReturn:
    """Run `command` on the process's arguments and exit, with no traceback whatever happens."""
    if hasattr(sys, "set_int_max_str_digits"):  # Before 3.10.7 there is no limit to lift.
        sys.set_int_max_str_digits(0)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        os._exit(_fail(program, "cannot write the output: it is closed", failure))
    # Buffered even under PYTHONUNBUFFERED, which would let a short write to a full disk pass unnoticed.
    sys.stdout = open(1, "w", encoding=sys.stdout.encoding, errors="backslashreplace", closefd=False)  # noqa: SIM115
    status = _guard(program, command, failure)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again at exit, complain, and change the status to 120.
            _discard(stream.fileno())
    gc.freeze()  # Nothing is left that a last collection could free to any purpose.
    sys.exit(status)


def run() -> NoReturn:
    if sys.stdout is None and NO_OUTPUT_NEEDED.intersection(sys.argv[1:2]):
        _discard(1)  # Left free, the descriptor would go to the next file that is opened.
        sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    run_program("memsight", main)

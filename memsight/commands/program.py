"""Runs a command as a process: every failure becomes a message and an exit status."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from rewriter.errors import MemSightError

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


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
    from memsight.display import printable

    with suppress(OSError):  # Standard error may be on the same full disk.
        print(f"{program}:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return failure


def discard(descriptor: int) -> None:
    """Point it at the null device. A program that we start finds it closed."""
    null = os.open(os.devnull, os.O_WRONLY)
    if null != descriptor:
        os.dup2(null, descriptor, inheritable=False)
        os.close(null)


def run_program(program: str, command: Callable[[list[str]], int], failure: int = BAD_INPUT) -> NoReturn:
    """Run `command` on the process's arguments and exit, with no traceback whatever happens."""
    gc.set_threshold(20_000)  # Imports make many objects and no garbage: collect less often.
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
            discard(stream.fileno())
    gc.freeze()  # Nothing is left that a last collection could free to any purpose.
    sys.exit(status)

"""A worker's own side: it answers the units that arrive on a pipe until it is killed."""

from __future__ import annotations

import gc
import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from memsight.answer import Answer
from memsight.child import Parent
from memsight.options import Options
from parsers.text.units import Unit
from rewriter.errors import MemSightError

if TYPE_CHECKING:
    from memsight.engine.session import Session

STACK = 1 << 30  # Solvers recurse on a term's depth.


def serve(parent: Parent) -> None:
    """The first message holds the options, and each later one a batch of units."""
    from memsight.engine.session import Session

    messages = parent.messages()
    options = Options(**next(messages))
    set_limits(options)
    session = Session(options)
    context: list[Any] = []
    for batch in messages:
        for file, language, statements, same_context, additions in batch:
            if not same_context:
                context = []
            context += additions
            unit = Unit(language, statements, context, len(context))
            unit.file = file
            answer, sound = answer_in_time(session, unit, options.timeout)
            parent.send((answer.fields(), sound))
            if not sound:
                return


def set_limits(options: Options) -> None:
    """Sets the resource limits of a process that will hold a session."""
    _set_limit(resource.RLIMIT_STACK, STACK)
    _set_limit(resource.RLIMIT_CORE, 0)
    if options.max_memory:
        _set_limit(resource.RLIMIT_AS, options.max_memory << 20)
    gc.disable()  # Terms live until their session is dropped, and it collects then.
    gc.freeze()


def _set_limit(kind: int, wanted: int) -> None:
    hard = resource.getrlimit(kind)[1]
    with suppress(ValueError, OSError):
        resource.setrlimit(kind, (wanted if hard == resource.RLIM_INFINITY else min(wanted, hard), hard))


@contextmanager
def deadline(seconds: float | None) -> Iterator[None]:
    """After `seconds`, SIGALRM kills this process, even inside C code."""
    signal.setitimer(signal.ITIMER_REAL, seconds or 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def answer_in_time(session: Session, unit: Unit, timeout: float | None) -> tuple[Answer, bool]:
    """The answer, and whether the session can still be trusted."""
    try:
        session.tidy()
        if timeout is None:
            answer = session.answer(unit)
        else:
            session.portfolio.start()  # Loading the solver does not count against the timeout.
            with deadline(timeout):  # Verifying has a limit of its own.
                answer = session.answer(unit)
        session.verify(unit, answer)
    except MemoryError:
        answer = Answer("unknown", "out of memory")
    except MemSightError as error:
        answer = Answer("unknown", str(error))
    except Exception as error:
        answer = Answer("unknown", f"internal error: {type(error).__name__}: {error}")
    return answer, answer.result != "unknown"

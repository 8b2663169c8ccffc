"""A worker's own side: it answers the units that arrive on a pipe until it is killed."""

from __future__ import annotations

import fcntl
import gc
import marshal
import os
import resource
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn

from memsight.answer import Answer
from memsight.options import Options
from parsers.units import Unit
from rewriter.errors import MemSightError

if TYPE_CHECKING:
    from memsight.engine.session import Session

STACK = 1 << 30  # Solvers recurse on a term's depth.


def frame(message: Any) -> bytes:
    data = marshal.dumps(message)
    return len(data).to_bytes(8, "little") + data


def serve(requests: int, replies: int, lifeline: int, keywords: dict[str, Any]) -> NoReturn:
    status = 1
    try:
        options = Options(**keywords)
        detach(lifeline, options)
        _answer_all(requests, replies, options)
        status = 0
    finally:
        os._exit(status)


def close_all_but(descriptors: tuple[int, ...]) -> None:
    """For a forked process, which must above all not keep others' lifelines open."""
    low = 3
    for kept in [*sorted(descriptors), os.sysconf("SC_OPEN_MAX")]:
        os.closerange(low, kept)
        low = kept + 1


def detach(lifeline: int, options: Options) -> None:
    os.setpgid(0, 0)  # The terminal's Ctrl-C is for the parent, and a solver's process dies with us.
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGALRM, signal.SIGIO, signal.SIGINT, signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    # Nothing is ever written to the lifeline. When the parent dies it closes, and the kernel sends
    # the group SIGIO, which is fatal even in the middle of a solver's C code.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with suppress(BlockingIOError):
        os.read(lifeline, 1)
        os._exit(0)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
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


def _answer_all(requests: int, replies: int, options: Options) -> None:
    from memsight.engine.session import Session

    session = Session(options)
    context: list[Any] = []
    with open(requests, "rb") as source, open(replies, "wb") as sink:
        while size := int.from_bytes(source.read(8), "little"):
            for file, language, statements, same_context, additions in marshal.loads(source.read(size)):
                if not same_context:
                    context = []
                context += additions
                unit = Unit(language, statements, context, len(context))
                unit.file = file
                answer, sound = answer_in_time(session, unit, options.timeout)
                fields = answer.result, answer.reason, answer.model, answer.values, answer.seconds
                sink.write(frame((*fields, answer.stages, answer.statistics, sound)))
                sink.flush()
                if not sound:
                    return


def answer_in_time(session: Session, unit: Unit, timeout: float | None) -> tuple[Answer, bool]:
    """The answer, and whether the session can still be trusted."""
    try:
        session.tidy()
        if timeout is None:
            answer = session.answer(unit)
        else:
            session.solver.backend()  # Loading it is not the query's time.
            signal.setitimer(signal.ITIMER_REAL, timeout)  # SIGALRM is fatal too.
            answer = session.answer(unit)
    except MemoryError:
        answer = Answer("unknown", "out of memory")
    except MemSightError as error:
        answer = Answer("unknown", str(error))
    except Exception as error:
        answer = Answer("unknown", f"internal error: {type(error).__name__}: {error}")
    if timeout is not None:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return answer, answer.result != "unknown"


def main() -> NoReturn:
    """The entry of a worker that was started as a new interpreter."""
    requests, replies, lifeline = map(int, sys.argv[2:5])
    serve(requests, replies, lifeline, marshal.loads(bytes.fromhex(sys.argv[5])))

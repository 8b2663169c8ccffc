"""The one way in which our own child processes are started, fed and killed."""

from __future__ import annotations

import fcntl
import marshal
import os
import select
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

PIPE_SIZE = 1 << 20
_SIZE_BYTES = 8  # before each message
_OUT_OF_MEMORY = 12  # an exit status, as there may be no memory left for a message
_BOOT = "import sys; sys.path[:] = sys.argv[1].split('\\n'); from memsight.child import boot; boot()"


class Parent:
    """A child's ends of its pipes. Both block."""

    def __init__(self, requests: int, replies: int) -> None:
        self._source = open(requests, "rb")  # noqa: SIM115 - open for as long as the process lives
        self._sink = open(replies, "wb")  # noqa: SIM115

    def messages(self) -> Iterator[Any]:
        """The parent's messages, until it ends."""
        while size := int.from_bytes(self._source.read(_SIZE_BYTES), "little"):
            yield marshal.loads(self._source.read(size))

    def send(self, message: Any) -> None:
        self._sink.write(_frame(message))
        self._sink.flush()


Main = Callable[[Parent], None]


class Child:
    """A process that runs `main` and then ends. Messages are whatever `marshal` can write.

    It has a process group of its own, which the kernel kills when this process ends, however that happens.
    Only `call` and `stop` block: `register` it with a poll to wait for it.

    The kernel learns of our end from the *lifeline*, a pipe that only we hold open and never write to.

    `keep` lists the descriptors that it inherits. `tied=False` leaves it in our group, with our signal
    settings, and lets it outlive us. `fork=False` starts a new interpreter, which is slower but safe in a
    process with threads; `main` must then be a function of a module.
    """

    def __init__(self, main: Main, keep: tuple[int, ...] = (), fork: bool = True, tied: bool = True) -> None:
        requests, self.sink = _pipe()
        self.source, replies = _pipe()
        lifeline, self._lifeline = _pipe()
        theirs = (requests, replies, lifeline)
        self._popen: Any = None
        try:
            self.pid = _fork(main, theirs, keep, tied) if fork else self._spawn(main, theirs)
        except OSError:
            self._close_pipes()
            raise
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        for descriptor in (self.sink, self.source):
            os.set_blocking(descriptor, False)
        self.unsent = bytearray()
        self.hung_up = False  # No more will come from it.
        self._received = bytearray()

    def _spawn(self, main: Main, descriptors: tuple[int, ...]) -> int:
        import subprocess

        arguments = ["\n".join(_import_path()), main.__module__, main.__name__, *map(str, descriptors)]
        command = [sys.executable, "-I", "-c", _BOOT, *arguments]
        self._popen = subprocess.Popen(command, pass_fds=descriptors, start_new_session=True)
        return int(self._popen.pid)

    def widen_pipes(self) -> None:
        """For long messages. A user may have only so many wide pipes, so this can have no effect."""
        for descriptor in (self.sink, self.source):
            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, PIPE_SIZE)

    def send(self, message: Any) -> None:
        self.unsent += _frame(message)
        self.flush()

    def flush(self) -> None:
        try:
            del self.unsent[: os.write(self.sink, self.unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.unsent.clear()  # `receive` will see that it has hung up.

    def receive(self) -> list[Any]:
        """The whole messages that have arrived."""
        try:
            data = os.read(self.source, 1 << 16)
        except BlockingIOError:
            return []
        self.hung_up = not data
        received = self._received
        received += data
        messages: list[Any] = []
        start = 0
        while True:
            body = start + _SIZE_BYTES
            end = body + int.from_bytes(received[start:body], "little")
            if end > len(received):
                break
            messages.append(marshal.loads(received[body:end]))
            start = end
        del received[:start]
        return messages

    def register(self, poll: select.poll) -> None:
        """Has `poll` wake when there is something to `receive`, or room to `flush`."""
        poll.register(self.source, select.POLLIN)
        if self.unsent:
            poll.register(self.sink, select.POLLOUT)

    def call(self, request: Any) -> Any:
        """Waits for its one reply, which is None if it has died."""
        self.send(request)
        while not self.hung_up:
            poll = select.poll()
            self.register(poll)
            poll.poll()
            if self.unsent:
                self.flush()
            for reply in self.receive():
                return reply
        return None

    def has_ended(self) -> bool:
        """It stays unreaped, so that its id cannot be someone else's when `stop` uses it."""
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def signal_group(self, number: int) -> None:
        for send in (os.kill, os.killpg):  # It may not have made its group yet.
            with suppress(ProcessLookupError, PermissionError):
                send(self.pid, number)

    def stop(self) -> int:
        """Kills it, unless it has ended. Returns its exit status, or minus the signal that ended it."""
        self.signal_group(signal.SIGKILL)
        self._close_pipes()
        with suppress(ChildProcessError):  # The program around us may reap every child.
            if self._popen is not None:
                return int(self._popen.wait())
            return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return 0

    def _close_pipes(self) -> None:
        for descriptor in (self.sink, self.source, self._lifeline):
            os.close(descriptor)


def cause_of_death(status: int, timeout: float | None = None) -> str:
    """Why a query has no answer, from the status of the process that was solving it."""
    if status == -signal.SIGALRM and timeout is not None:
        return f"timeout after {timeout:g} s"
    if status == _OUT_OF_MEMORY:
        return "out of memory"
    if status == -signal.SIGKILL:
        return "the solver was killed, perhaps for lack of memory"
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return f"the solver crashed ({cause})"


def _frame(message: Any) -> bytes:
    data = marshal.dumps(message)
    return len(data).to_bytes(_SIZE_BYTES, "little") + data


def _pipe() -> tuple[int, int]:
    """A pipe that keeps clear of the standard streams' numbers, even if those are closed."""
    ends = os.pipe()
    moved = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 3) for end in ends]
    for end in ends:
        os.close(end)
    return moved[0], moved[1]


def _fork(main: Main, descriptors: tuple[int, int, int], keep: tuple[int, ...], tied: bool) -> int:
    pid = os.fork()
    if not pid:
        _run(main, descriptors, keep, tied)
    return pid


def boot() -> NoReturn:
    """The entry of a child that was started as a new interpreter."""
    requests, replies, lifeline = map(int, sys.argv[4:7])
    _run(getattr(import_module(sys.argv[2]), sys.argv[3]), (requests, replies, lifeline), (), tied=True)


def _run(main: Main, descriptors: tuple[int, int, int], keep: tuple[int, ...], tied: bool) -> NoReturn:
    requests, replies, lifeline = descriptors
    status = 1
    try:
        _close_all_but(descriptors + keep)  # Above all, it must not hold other children's lifelines open.
        if tied:
            _tie(lifeline)
        main(Parent(requests, replies))
        status = 0
    except MemoryError:
        status = _OUT_OF_MEMORY
    finally:
        os._exit(status)


def _close_all_but(descriptors: tuple[int, ...]) -> None:
    low = 3
    for kept in [*sorted(descriptors), os.sysconf("SC_OPEN_MAX")]:
        os.closerange(low, kept)
        low = kept + 1


def _tie(lifeline: int) -> None:
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)  # The terminal's Ctrl-C is for the parent.
    while signal.sigtimedwait(signal.sigpending(), 0):  # Drops the signals that came before that.
        pass
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    # Nothing is ever written to the lifeline. When the parent dies it closes, and the kernel sends our group
    # the signal chosen here, which is fatal even in the middle of a solver's C code.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with suppress(BlockingIOError):
        os.read(lifeline, 1)  # It returns only if the parent has died already.
        os._exit(0)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)


def _import_path() -> list[str]:
    """Ours, without the user's folders: they may hold a `parsers` of their own."""
    home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    script = os.path.dirname(os.path.abspath(sys.argv[0])) if sys.argv and sys.argv[0] else ""
    entries = [os.path.abspath(entry) for entry in sys.path if entry]
    path = [entry for entry in entries if entry == home or entry not in (os.getcwd(), script)]
    return path if home in path else [home, *path]

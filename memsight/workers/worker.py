"""The parent's handle on one worker process."""

from __future__ import annotations

import fcntl
import marshal
import os
import signal
import sys
from contextlib import suppress
from typing import Any

from memsight.answer import Answer
from memsight.engine import process
from memsight.options import Options
from parsers.units import Unit

PIPE_SIZE = 1 << 20
_BOOT = "import sys; sys.path[:] = sys.argv[1].split('\\n'); from memsight.engine.process import main; main()"


class Worker:
    """Answers come back in the order of the units. No method blocks for long: poll `sink` and `source`.

    Forking starts it faster, but is safe only in a process with no threads and no solver of its own.
    """

    def __init__(self, options: Options, fork: bool) -> None:
        self._timeout = options.timeout
        self._child: Any = None
        requests, self.sink = _pipe()
        self.source, replies = _pipe()
        lifeline, self._lifeline = _pipe()
        theirs = (requests, replies, lifeline)
        try:
            self._pid = _fork(theirs, options) if fork else self._spawn(theirs, options)
        except OSError:
            self._close_pipes()
            raise
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        for descriptor in (self.sink, self.source):
            os.set_blocking(descriptor, False)
            with suppress(OSError, AttributeError):
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
        self.unsent = bytearray()
        self.ended = False  # It will answer no more.
        self.retired = False  # It ended of its own accord, so the next unit is not to blame.
        self._received = bytearray()
        self._context: list[Any] | None = None
        self._count = 0

    def _spawn(self, descriptors: tuple[int, int, int], options: Options) -> int:
        import subprocess

        settings = marshal.dumps(options.keywords()).hex()
        command = [
            sys.executable,
            "-I",
            "-c",
            _BOOT,
            "\n".join(_import_path()),
            *map(str, descriptors),
            settings,
        ]
        self._child = subprocess.Popen(command, pass_fds=descriptors, process_group=0)
        return int(self._child.pid)

    def send(self, units: list[Unit]) -> None:
        batch = []
        for unit in units:
            same = unit.context is self._context and unit.count >= self._count
            additions = unit.context[self._count if same else 0 : unit.count]
            batch.append((unit.file, unit.language, unit.statements, same, additions))
            self._context, self._count = unit.context, unit.count
        self.unsent += process.frame(batch)
        self.flush()

    def flush(self) -> None:
        try:
            del self.unsent[: os.write(self.sink, self.unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.unsent.clear()  # `receive` will see that it has ended.

    def receive(self) -> list[Answer]:
        try:
            data = os.read(self.source, PIPE_SIZE >> 4)
        except BlockingIOError:
            return []
        self.ended = self.ended or not data
        received = self._received
        received += data
        answers: list[Answer] = []
        start = 0
        while (end := start + 8 + int.from_bytes(received[start : start + 8], "little")) <= len(received):
            result, reason, *fields, sound = marshal.loads(received[start + 8 : end])
            answer = Answer(result, reason)
            answer.model, answer.values, answer.seconds, answer.stages, answer.statistics = fields
            answers.append(answer)
            if not sound:
                self.ended = self.retired = True
            start = end
        del received[:start]
        return answers

    def stop(self, overdue: bool = False) -> Answer:
        """Kill it, and return the answer for the unit that it was working on."""
        for kill in (os.killpg, os.kill):  # It may not have made its group yet.
            with suppress(ProcessLookupError, PermissionError):
                kill(self._pid, signal.SIGKILL)
        self._close_pipes()
        status = 0
        with suppress(ChildProcessError):
            status = (
                self._child.wait() if self._child else os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
            )
        if self._timeout is not None and (overdue or status == -signal.SIGALRM):
            answer = Answer("unknown", f"timeout after {self._timeout:g} s")
            answer.seconds["solve"] = self._timeout
            return answer
        if status == -signal.SIGKILL:
            return Answer("unknown", "the solver was killed, perhaps for lack of memory")
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Answer("unknown", f"the solver crashed ({cause})")

    def _close_pipes(self) -> None:
        for descriptor in (self.sink, self.source, self._lifeline):
            os.close(descriptor)


def _pipe() -> tuple[int, int]:
    """A pipe that keeps clear of the standard streams' numbers, even if those are closed."""
    ends = os.pipe()
    moved = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 3) for end in ends]
    for end in ends:
        os.close(end)
    return moved[0], moved[1]


def _fork(descriptors: tuple[int, int, int], options: Options) -> int:
    pid = os.fork()
    if not pid:
        process.close_all_but(descriptors)
        process.serve(*descriptors, options.keywords())
    return pid


def _import_path() -> list[str]:
    """Ours, without the user's folders: they may hold a `parsers` of their own."""
    home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    script = os.path.dirname(os.path.abspath(sys.argv[0])) if sys.argv and sys.argv[0] else ""
    entries = [os.path.abspath(entry) for entry in sys.path if entry]
    path = [entry for entry in entries if entry == home or entry not in (os.getcwd(), script)]
    return path if home in path else [home, *path]

"""One run of KLEE with the shim in it: sets up, waits, and cleans up."""

from __future__ import annotations

import ctypes
import os
import shutil
import signal
import tempfile
from contextlib import ExitStack

from memsight.live import build, environment
from memsight.live.servers import PrivateServer
from memsight.live.signals import FORWARDED, Witness
from memsight.live.summary import Report, read_report
from memsight.options import Options
from memsight.server.sockets import LONGEST_PATH, Listener

_AWAITED = FORWARDED | {signal.SIGCHLD}
_READ_PERSONALITY, _ADDR_NO_RANDOMIZE = 0xFFFFFFFF, 0x40000
_NAME_ROOM = 40  # bytes of a socket's path below the temporary folder


def run_klee(
    command: list[str], server: str | Options, *, record: str | None, patience: float, plain_fork: bool
) -> tuple[int, Report | None]:
    """KLEE's exit status, or minus its signal. `server` is a socket's path, or a private one's options.

    The signals that KLEE should get stay blocked in this process, which is expected to end.
    """
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Ignored, it would lose us KLEE's status.
    _fill_closed_streams()
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(_private_folder())
        private = None
        if isinstance(server, Options):
            listener = cleanup.enter_context(Listener(os.path.join(folder, "socket")))
            private, server = PrivateServer(listener.socket, server), listener.path
            cleanup.callback(private.stop)
        report = os.path.join(folder, "report")
        variables = environment.with_shim(
            environment.users_environment(command[0]),
            _preloadable(build.shim_library(folder), folder),
            socket=server,
            report=report,
            record=record,
            patience_ms=round(patience * 1000),
            plain_fork=int(plain_fork),
        )
        _fix_addresses()
        ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
        klee = os.posix_spawn(command[0], command, variables, setsigmask=mask, setsigdef=ignored_by_python)
        # After KLEE, so that it has seen no signal that KLEE has missed.
        witness = Witness(lambda: shutil.rmtree(folder, ignore_errors=True))
        cleanup.callback(witness.stop)
        return _wait(klee, witness, private), read_report(report)


def _fill_closed_streams() -> None:
    """Or a socket of ours would get a standard stream's number. KLEE still finds them closed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) < 3:
        pass
    os.close(descriptor)


def _fix_addresses() -> None:
    """KLEE's objects' addresses are constants in its queries, so random ones would change the models from
    run to run. A container may forbid this, which costs only that."""
    personality = ctypes.CDLL(None).personality
    personality(personality(ctypes.c_ulong(_READ_PERSONALITY)) | _ADDR_NO_RANDOMIZE)


def _wait(klee: int, witness: Witness, private: PrivateServer | None) -> int:
    while True:
        number = signal.sigwait(_AWAITED)
        ended, status = os.waitpid(klee, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        if number != signal.SIGCHLD:
            witness.forward(number, klee)
        elif private is not None:
            private.keep_up()


def _has_separator(path: str) -> bool:
    """LD_PRELOAD has no quoting."""
    return " " in path or ":" in path


def _preloadable(library: str, folder: str) -> str:
    if not _has_separator(library):
        return library
    link = os.path.join(folder, "shim.so")
    os.symlink(library, link)
    return link


def _private_folder() -> tempfile.TemporaryDirectory[str]:
    base = tempfile.gettempdir()
    fits = len(os.fsencode(base)) + _NAME_ROOM <= LONGEST_PATH and not _has_separator(base)
    # In a long run, a cleaner of old files may remove it first.
    return tempfile.TemporaryDirectory(
        prefix="memsight-", dir=base if fits else "/tmp", ignore_cleanup_errors=True
    )

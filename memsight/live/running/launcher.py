"""Starts KLEE with the shim in it. The files and the socket that we share with it have no names, so
nothing is left behind, however a process dies."""

from __future__ import annotations

import ctypes
import os
import resource
import signal
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from memsight.live.attaching import build, environment
from memsight.live.attaching.command_line import CommandLine
from memsight.live.recording.log_file import LogFile
from memsight.live.report import new_report
from memsight.live.running.servers import Server
from memsight.live.running.signals import AWAITED
from rewriter.errors import UsageError

if TYPE_CHECKING:
    from memsight.live.reporting.run_record import RunRecord
    from memsight.live.verifying.background import BackgroundVerifier

_READ_PERSONALITY, _ADDR_NO_RANDOMIZE = 0xFFFFFFFF, 0x40000
_LEAST_DESCRIPTORS, _AMPLE_DESCRIPTORS = 21, 1024  # Three pipes lead to each child process.


def run_klee(
    klee_path: str,
    line: CommandLine,
    server: Server,
    log: LogFile | None,
    verifier: BackgroundVerifier | None,
    settings: dict[str, Any],
    start: int,
) -> RunRecord:
    """`settings` are for shim/settings.c, and `start` is when our command began.

    The signals that KLEE should get stay blocked in this process, which is expected to end.
    """
    command = [klee_path, *line.for_klee()]
    users_limit, our_limit = _descriptor_limits()
    resource.setrlimit(resource.RLIMIT_NOFILE, our_limit)
    library = build.shim_library()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, AWAITED)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it were ignored, KLEE's status would be lost.
    report, counters = new_report()
    log_spool = _new_spool() if log else None
    verifying_spool = _new_spool() if verifier else None
    for descriptor in filter(None, (counters, log_spool, verifying_spool)):
        os.set_inheritable(descriptor, True)
    variables = environment.with_shim(
        environment.users_environment(command[0]),
        library,
        socket=server.address,
        launcher=os.getpid(),
        report=counters,
        log_spool=log_spool,
        verifying_spool=verifying_spool,
        **settings,
    )
    _fix_addresses()
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    resource.setrlimit(resource.RLIMIT_NOFILE, users_limit)
    klee = os.posix_spawn(command[0], command, variables, setsigmask=mask, setsigdef=ignored_by_python)

    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, our_limit)
        os.close(counters)
        server.start()  # The server and the modules below load while KLEE does.
        from memsight.live.reporting.run_record import RunRecord
        from memsight.live.running.supervisor import Supervisor

        record = RunRecord(report, start, settings["front_end"], line.changed)
        recorder = None
        if log and log_spool:
            from memsight.live.recording.recorder import Recorder

            recorder = Recorder(log, log_spool, report)
        if verifier and verifying_spool:
            verifier.start(verifying_spool, report)
            record.verifies_in_background = True
        Supervisor(klee, server, record, recorder, verifier).run()
        return record
    except BaseException:
        _end(klee)
        raise
    finally:
        server.stop()


def _descriptor_limits() -> tuple[tuple[int, int], tuple[int, int]]:
    """The user's limits on open files, which KLEE keeps, and ours. Raises UsageError if they are too low."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = len(os.listdir("/proc/self/fd")) + _LEAST_DESCRIPTORS
    if hard < needed:
        raise UsageError(
            f"too few file descriptors: `ulimit -n` allows {hard}, and a run needs {needed} or more"
        )
    return (soft, hard), (max(soft, min(hard, _AMPLE_DESCRIPTORS)), hard)


def _end(klee: int) -> None:
    """Kills KLEE, which must not go on unsupervised."""
    with suppress(ChildProcessError):  # It has been waited for.
        if not os.waitpid(klee, os.WNOHANG)[0]:
            os.kill(klee, signal.SIGKILL)
            os.waitpid(klee, 0)


def fill_closed_streams() -> None:
    """Opens /dev/null in their place, so that no file of ours gets their numbers. KLEE finds them closed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) < 3:
        pass
    os.close(descriptor)


def _new_spool() -> int:
    from tempfile import TemporaryFile

    with TemporaryFile(prefix="memsight-") as file:
        return os.dup(file.fileno())


def _fix_addresses() -> None:
    """Turns address randomization off. KLEE's queries hold addresses, so random ones would change the models
    from run to run. Where a container forbids this, the run goes on with random ones."""
    personality = ctypes.CDLL(None).personality
    personality(personality(ctypes.c_ulong(_READ_PERSONALITY)) | _ADDR_NO_RANDOMIZE)

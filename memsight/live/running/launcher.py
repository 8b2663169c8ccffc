"""Starts KLEE with the shim in it. Nothing that they share has a name in the file system, so no way of
dying can leave anything behind."""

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
from memsight.live.running.servers import PrivateServer, SharedServer
from memsight.live.running.signals import AWAITED
from rewriter.errors import UsageError

if TYPE_CHECKING:
    from memsight.live.reporting.run_record import RunRecord
    from memsight.live.verifying.background_verifier import BackgroundVerifier

_READ_PERSONALITY, _ADDR_NO_RANDOMIZE = 0xFFFFFFFF, 0x40000
_LEAST_DESCRIPTORS, _AMPLE_DESCRIPTORS = 21, 1024  # Three pipes lead to each child process.


def run_klee(
    klee_path: str,
    line: CommandLine,
    server: PrivateServer | SharedServer,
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
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Ignored, it would lose us KLEE's status.
    report, counters = new_report()
    log_spool = _new_spool() if log else None
    verifying_spool = _new_spool() if verifier else None
    for descriptor in filter(None, (counters, log_spool, verifying_spool)):
        os.set_inheritable(descriptor, True)
    variables = environment.with_shim(
        environment.users_environment(command[0]),
        library,
        socket=server.address,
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
        server.start()  # It and all the rest load while KLEE does.
        from memsight.live.reporting.run_record import RunRecord
        from memsight.live.running.supervisor import Escort

        record = RunRecord(report, start, settings["front_end"], line.changed)
        escort = Escort(klee, server, record)
        if log and log_spool:
            escort.record_queries(log, log_spool)
        if verifier and verifying_spool:
            escort.verify_answers(verifier, verifying_spool)
        escort.see_out()
        return record
    except BaseException:
        _end(klee)
        raise
    finally:
        server.stop()


def _descriptor_limits() -> tuple[tuple[int, int], tuple[int, int]]:
    """The user's, which KLEE keeps, and those for our own processes. Raises UsageError if too few."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = len(os.listdir("/proc/self/fd")) + _LEAST_DESCRIPTORS
    if hard < needed:
        raise UsageError(
            f"too few file descriptors: `ulimit -n` allows {hard}, and a run needs {needed} or more"
        )
    return (soft, hard), (max(soft, min(hard, _AMPLE_DESCRIPTORS)), hard)


def _end(klee: int) -> None:
    """It must not run on with nobody to look after it."""
    with suppress(ChildProcessError):  # It has been waited for.
        if not os.waitpid(klee, os.WNOHANG)[0]:
            os.kill(klee, signal.SIGKILL)
            os.waitpid(klee, 0)


def fill_closed_streams() -> None:
    """Or a file of ours would get a standard stream's number. KLEE still finds them closed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) < 3:
        pass
    os.close(descriptor)


def _new_spool() -> int:
    from tempfile import TemporaryFile

    with TemporaryFile(prefix="memsight-") as file:
        return os.dup(file.fileno())


def _fix_addresses() -> None:
    """KLEE's objects' addresses are constants in its queries, so random ones would change the models from
    run to run. A container may forbid this, which costs only that."""
    personality = ctypes.CDLL(None).personality
    personality(personality(ctypes.c_ulong(_READ_PERSONALITY)) | _ADDR_NO_RANDOMIZE)

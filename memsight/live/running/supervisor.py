"""Supervises a running KLEE: forwards signals, restarts the server, and rewrites the run record."""

from __future__ import annotations

import os
import signal
from contextlib import suppress
from pathlib import Path
from time import monotonic_ns
from typing import TYPE_CHECKING, Any

from memsight.live.attaching.adapting import MARK
from memsight.live.reporting import advice, summary
from memsight.live.reporting.run_record import NAME, RunRecord
from memsight.live.running import halting
from memsight.live.running.servers import Server
from memsight.live.running.signals import AWAITED, FORWARDED, Witness

if TYPE_CHECKING:
    from memsight.live.recording.recorder import Recorder
    from memsight.live.verifying.background import BackgroundVerifier

TICK = 0.25  # seconds
RECORD_INTERVAL = 1_000_000_000  # nanoseconds
RECORD_COST = 20  # Rewriting the record takes at most one part in this many of the time.
LONG_QUERY = 100_000_000  # nanoseconds
LONG_WAIT = 2_000_000_000  # nanoseconds


class Supervisor:
    """The signals in AWAITED must be blocked."""

    def __init__(
        self,
        klee: int,
        server: Server,
        record: RunRecord,
        recorder: Recorder | None,
        verifier: BackgroundVerifier | None,
    ) -> None:
        self._klee = klee
        self._server = server
        self._record = record
        self._recorder = recorder
        self._verifier = verifier
        self._is_interrupted = False
        self._record_due = 0

    def run(self) -> None:
        """Returns when KLEE has ended, the log and the record are written, and the summary is printed."""
        record = self._record
        witness = Witness(on_kill=self._update_record)
        # Not `sigtimedwait`, which can make up a signal when this process has been stopped and continued.
        signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
        status, remarks = halting.correct(record.report, self._wait(witness))
        witness.stop()
        self._server.stop()
        if self._recorder:
            self._recorder.finish()
        if self._verifier:
            self._verifier.finish()
        record.end(status)
        if self._verifier:
            self._wait_for_verifier(self._verifier)
        if self._recorder:
            self._update_record()  # The wait may be long.
            self._wait_for_log(self._recorder)
        try:
            record.write()
        except OSError as error:
            summary.say(f"cannot write {NAME}: {error.strerror}")
        if record.report.attached:
            final = record.as_dict()
            for line in [*remarks, *summary.lines(final), *self._advice(final)]:
                summary.say(line)

    def _advice(self, record: dict[str, Any]) -> list[str]:
        report, server = self._record.report, self._server
        klee_has_limit = f"--max-solver-time={MARK}" not in record["changed_options"]
        circumstances = advice.Circumstances(
            folder=Path(report.folder()),
            has_time_limit=klee_has_limit or bool(server.timeout),
            waits_for_verifying=server.is_known_to_verify or "verifying" in record["seconds_by"],
            was_interrupted=bool(report.interrupted_at),
        )
        return advice.lines(record, circumstances)

    def _wait(self, witness: Witness) -> int:
        """KLEE's exit status, or minus its signal."""
        while True:
            number = signal.sigwait(AWAITED)
            self._is_interrupted |= number in FORWARDED
            ended, status = os.waitpid(self._klee, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
            if number == signal.SIGALRM:
                self._tick()
            elif number == signal.SIGCHLD:
                self._server.restart_if_dead()
                if self._verifier:
                    self._verifier.notice_end()
            else:
                witness.forward(number, self._klee)

    def _tick(self) -> None:
        record = self._record
        since = record.report.running_since
        # A worker reports its memory with each answer, so during a long query we have to measure it.
        if since and monotonic_ns() - since > LONG_QUERY:
            record.measured_megabytes = max(record.measured_megabytes, self._server.measure_memory())
        # Written as the run goes, since a SIGKILL of the whole process group would leave no time for it.
        if record.report.folder() and (start := monotonic_ns()) >= self._record_due:
            self._update_record()
            self._record_due = start + max(RECORD_INTERVAL, RECORD_COST * (monotonic_ns() - start))

    def _update_record(self) -> None:
        with suppress(OSError):  # If the last write fails too, the user is told.
            self._record.write()

    def _wait_for_verifier(self, verifier: BackgroundVerifier) -> None:
        start, has_told = monotonic_ns(), False
        while not verifier.notice_end() and not self._is_interrupted:
            self._record.verifier_wait = waited = monotonic_ns() - start
            if waited >= verifier.longest_wait * 1e9:
                break
            if not has_told and waited > LONG_WAIT:
                summary.say("verifying goes on with the rest of its budget; Ctrl-C cuts it short")
                has_told = True
            self._update_record()
            self._is_interrupted = signal.sigwait(AWAITED) in FORWARDED
        verifier.stop()

    def _wait_for_log(self, recorder: Recorder) -> None:
        record, start, has_told = self._record, monotonic_ns(), False
        while not recorder.child.has_ended():
            number = signal.sigwait(AWAITED)
            if not has_told and monotonic_ns() - start > LONG_WAIT:
                summary.say("the log is still being written; Ctrl-C cuts it short")
                has_told = True
            elif has_told and number in FORWARDED:
                break  # An earlier signal may have been meant for KLEE.
        seconds = recorder.stop()
        if seconds is None:
            summary.say("the log is cut short: its writing was stopped")
        record.recorder_seconds, record.recorder_wait = seconds or 0.0, monotonic_ns() - start
        if record.report.started_at:
            record.log = recorder.log.path(record.report.folder())

"""`--verify-background`: a second solver decides `unsat` answers again, and KLEE never waits for it.

One process reads the spool, which takes little time and so keeps up on a busy machine. It forks another for
each round of solving. With no budget, that process has the lowest priority. With a budget it has the usual
one, or on a busy machine the budget would be spent in waiting for a core.
"""

from __future__ import annotations

import gc
import math
import os
import signal
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from memsight.answer import DISPUTED, UNFINISHED, Answer
from memsight.child import Child, Parent
from memsight.engine.verification import Verifier
from memsight.live.report import Report
from memsight.live.reporting.summary import say
from memsight.live.spool import PAUSE, Spool
from memsight.live.verifying.claims import Claim, Claims
from memsight.options import Options
from memsight.workers import loop

ROUND = 2.0  # seconds, after which a round takes no more claims, so that newer ones get their turn
REST = 0.25  # seconds from the start of one round to the next, at least, since each loads its solvers
ROUNDS_PER_BUDGET = 10  # at least
GRACE = 2.0  # seconds after KLEE's end, so that all of a short run is verified


class BackgroundVerifier:
    """The launcher's handle. `budget` is the most seconds to spend in all, and `max_time` is KLEE's."""

    def __init__(self, options: Options, budget: float | None, max_time: float | None) -> None:
        self.longest_wait = budget or GRACE  # after KLEE's end
        self._options = options
        self._budget = budget or math.inf
        self._max_time = max_time

    def start(self, file: int, report: Report) -> None:
        self._report, self._spool = report, Spool(file)
        self._child: Child | None = Child(self._verify_spool, keep=self._spool.descriptors)

    def notice_end(self) -> bool:
        """Whether the process has ended. If so, this also stops the spool, which nobody would read."""
        if self._child is not None and self._child.has_ended() and (status := self.stop()):
            say(f"verifying is cut short: its process ended with status {status}; the run goes on")
        return self._child is None

    def finish(self) -> None:
        """Call it when KLEE has ended. The process then ends once it has no claim or no budget left."""
        self._spool.finish()

    def stop(self) -> int:
        """Kills the process, whose solvers die with it. Returns its exit status."""
        child, self._child = self._child, None
        self._report.verifying_ended = True
        return child.stop() if child else 0

    def _verify_spool(self, _: Parent) -> None:
        gc.disable()
        claims = Claims(self._report, self._options.verify_timeout)
        rounds = _Rounds(claims, self._report, self._options)
        start, budget = time.monotonic(), self._budget
        for batch in self._spool.batches():
            for entry in batch:
                claims.read(entry)
            rounds.collect()
            if rounds.seconds >= budget:
                return
            if rounds.is_rested() and rounds.seconds <= self._allowance(time.monotonic() - start):
                rounds.start(min(ROUND, budget / ROUNDS_PER_BUDGET), low_priority=budget == math.inf)
        rounds.abandon()  # The user now waits for us, and a running round's priority cannot be raised.
        while claims and rounds.seconds < budget:
            rounds.start(math.inf, low_priority=False)
            time.sleep(PAUSE / 5)
            rounds.collect()

    def _allowance(self, elapsed: float) -> float:
        """How much of the budget may be spent by now, so that some is left for each part of the run."""
        if self._budget == math.inf:
            return math.inf
        return self._budget * elapsed / (self._max_time or elapsed + self._budget)


class _Rounds:
    """Runs the rounds of solving, one at a time, each in a child process."""

    def __init__(self, claims: Claims, report: Report, options: Options) -> None:
        self.seconds = 0.0  # that they have taken, by the clock
        self._claims = claims
        self._report = report
        self._options = options
        self._child: Child | None = None
        self._current: deque[Claim] = deque()
        self._started_at = self._counted_at = -math.inf

    def is_rested(self) -> bool:
        return time.monotonic() >= self._started_at + REST

    def start(self, seconds: float, low_priority: bool) -> None:
        """Starts a round, unless one is running or there is no claim."""
        if self._child is None and self._claims:
            self._current = deque(self._claims.next_round())
            self._started_at = self._counted_at = time.monotonic()
            self._child = Child(lambda parent: self._solve(parent, seconds, low_priority))

    def collect(self) -> None:
        if self._child is None:
            return
        now = time.monotonic()
        self.seconds, self._counted_at = self.seconds + now - self._counted_at, now
        has_ended = self._child.has_ended()
        while findings := self._child.receive():
            for finding in findings:
                self._claims.settle(self._current.popleft(), finding)
        if has_ended:
            if self._child.stop() and self._current:  # This claim may be what killed it.
                self._claims.settle(self._current.popleft(), UNFINISHED)
            self._child = None

    def abandon(self) -> None:
        """Kills the round without waiting for it: at its priority, even dying is slow on a busy machine."""
        self.collect()
        if self._child is not None:
            self._child.signal_group(signal.SIGKILL)
            self._child = None

    def _solve(self, parent: Parent, seconds: float, low_priority: bool) -> None:
        if low_priority:
            os.nice(19)
        with suppress(OSError):  # A sandbox may forbid these.
            Path("/proc/self/oom_score_adj").write_text("1000")  # Out of memory, Linux kills us first.
            if low_priority:
                os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        loop.set_limits(self._options)
        # With a job for each core, the solvers take turns on one.
        options = self._options.replace(verify_folder=self._report.folder() or ".", jobs=os.cpu_count() or 1)
        verifier = Verifier(options)
        for claim in self._current:
            answer = Answer("unsat")
            verifier.verify(claim.unit, answer, limit=claim.limit)
            if answer.verification == DISPUTED:
                self._report.disputed += 1  # At once: the run may end before our message is read.
                say(f"query {claim.query} is disputed, and KLEE may have missed paths: {answer.reason}")
            parent.send(answer.verification)
            if time.monotonic() > self._started_at + seconds:
                return

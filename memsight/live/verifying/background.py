"""`--verify-background`: a second solver decides `unsat` answers again, and KLEE never waits for it.

One process follows the spool, which takes little time and so keeps up on a busy machine. It forks another for
each round of solving. With no budget, that gets only the time that nothing else wants. With one it has the
usual priority, or a busy machine would use the budget up for nothing.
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


def verify_spool(spool: Spool, report: Report, options: Options, budget: float, max_time: float) -> None:
    """Returns when the budget is spent, or KLEE is gone and no claim is left.

    `budget` may be infinite, and `max_time` is KLEE's, or 0.
    """
    gc.disable()
    claims = Claims(report, options.verify_timeout)
    rounds = _Rounds(claims, report, options)
    start = time.monotonic()
    for batch in spool.batches():
        for entry in batch:
            claims.read(entry)
        rounds.collect()
        if rounds.seconds >= budget:
            return
        if rounds.is_rested() and rounds.seconds <= _allowance(budget, time.monotonic() - start, max_time):
            rounds.start(min(ROUND, budget / ROUNDS_PER_BUDGET), gives_way=budget == math.inf)
    rounds.abandon()  # Its priority cannot be raised, and now the user waits for us.
    while claims and rounds.seconds < budget:
        rounds.start(math.inf, gives_way=False)
        time.sleep(PAUSE / 5)
        rounds.collect()


def _allowance(budget: float, elapsed: float, max_time: float) -> float:
    """How much of the budget may be spent by now, so that some is left for each part of the run."""
    if budget == math.inf:
        return budget
    return budget * elapsed / (max_time or elapsed + budget)


class _Rounds:
    """One at a time."""

    def __init__(self, claims: Claims, report: Report, options: Options) -> None:
        self.seconds = 0.0  # that they have taken, by the clock
        self._claims = claims
        self._report = report
        self._options = options
        self._child: Child | None = None
        self._in_hand: deque[Claim] = deque()
        self._started_at = self._counted_at = -math.inf

    def is_rested(self) -> bool:
        return time.monotonic() >= self._started_at + REST

    def start(self, seconds: float, gives_way: bool) -> None:
        """Unless one is running, or there is nothing to do."""
        if self._child is None and self._claims:
            self._in_hand = deque(self._claims.next_round())
            self._started_at = self._counted_at = time.monotonic()
            self._child = Child(lambda parent: self._solve(parent, seconds, gives_way))

    def collect(self) -> None:
        if self._child is None:
            return
        now = time.monotonic()
        self.seconds, self._counted_at = self.seconds + now - self._counted_at, now
        has_ended = self._child.has_ended()
        while findings := self._child.receive():
            for finding in findings:
                self._claims.settle(self._in_hand.popleft(), finding)
        if has_ended:
            if self._child.stop() and self._in_hand:  # It died of this one, perhaps.
                self._claims.settle(self._in_hand.popleft(), UNFINISHED)
            self._child = None

    def abandon(self) -> None:
        """It is not waited for, since on a busy machine even its death is slow."""
        self.collect()
        if self._child is not None:
            self._child.signal_group(signal.SIGKILL)
            self._child = None

    def _solve(self, parent: Parent, seconds: float, gives_way: bool) -> None:
        if gives_way:
            os.nice(19)
        with suppress(OSError):  # A sandbox may forbid these.
            Path("/proc/self/oom_score_adj").write_text("1000")  # If memory runs out, it goes before KLEE.
            if gives_way:
                os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        loop.set_limits(self._options)
        # With a job for each core, the solvers take turns on one.
        options = self._options.replace(verify_folder=self._report.folder() or ".", jobs=os.cpu_count() or 1)
        verifier = Verifier(options)
        for claim in self._in_hand:
            answer = Answer("unsat")
            verifier.verify(claim.unit, answer, limit=claim.limit)
            if answer.verification == DISPUTED:
                self._report.disputed += 1  # Here and now, since the run may end before a message is read.
                say(f"query {claim.query} is disputed, and KLEE may have missed paths: {answer.reason}")
            parent.send(answer.verification)
            if time.monotonic() > self._started_at + seconds:
                return

"""The launcher's handle on `--verify-background`."""

from __future__ import annotations

import math

from memsight.child import Child, Parent
from memsight.live.report import Report
from memsight.live.reporting.summary import say
from memsight.live.spool import Spool
from memsight.options import Options

GRACE = 2.0  # seconds after KLEE's end, so that a short run is confirmed whole


class BackgroundVerifier:
    """`budget` is the most seconds that it may take in all, and `max_time` is KLEE's."""

    def __init__(self, options: Options, budget: float | None, max_time: float | None) -> None:
        self.longest_wait = budget or GRACE  # after KLEE's end
        self._options = options
        self._budget = budget or math.inf
        self._max_time = max_time or 0

    def start(self, file: int, report: Report) -> None:
        self._report, self._spool = report, Spool(file)
        self._child: Child | None = Child(self._main, keep=self._spool.descriptors)

    def _main(self, _: Parent) -> None:
        from memsight.live.verifying.background import verify_spool  # Only this process needs the engine.

        verify_spool(self._spool, self._report, self._options, self._budget, self._max_time)

    def notice_end(self) -> bool:
        """Whether it has ended. If so, this stops the spool, which nobody would read."""
        if self._child is not None and self._child.has_ended() and (status := self.stop()):
            say(f"verifying is cut short: its process ended with status {status}; the run goes on")
        return self._child is None

    def finish(self) -> None:
        """KLEE has ended. The process ends once it has nothing left to verify, or no budget."""
        self._spool.finish()

    def stop(self) -> int:
        """Its status. Its solvers end by their lifelines."""
        child, self._child = self._child, None
        self._report.verifying_ended = True
        return child.stop() if child else 0

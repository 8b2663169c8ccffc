"""`memsight.json`: what happened in a run of KLEE. docs/live-klee.md defines it."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from time import monotonic_ns
from typing import Any

from memsight.answer import CONFIRMED, DISPUTED, UNFINISHED
from memsight.explain import findings, klee_output
from memsight.explain.lines import costliest_lines, covered_instructions
from memsight.installation import slowness
from memsight.live import report as shim
from memsight.server import protocol
from memsight.version import VERSION
from rewriter.errors import InputError

NAME = klee_output.RECORD
FORMAT = 1
LINES = 3
_VERIFYING = f"{protocol.TIME_BY} verifying"
_REWRITERS = ("klee", "memsight", "memsight, then klee")  # by their numbers in shim/report.h
_RESULTS = {
    protocol.SAT: "sat",
    protocol.UNSAT: "unsat",
    protocol.UNKNOWN: "unknown",
    protocol.REFUSED: "refused",
    protocol.DISPUTED: "disputed",
    shim.TIMEOUT: "timed out",
    shim.CUT_OFF: "cut off",
    shim.CRASHED: "crashed",
}


def _seconds(nanoseconds: float) -> float:
    return round(nanoseconds / 1e9, 6)


class RunRecord:
    """The shim's counters, and what only the launcher knows. Times are those of `time.monotonic_ns`."""

    def __init__(self, report: shim.Report, start: int, front_end: str, changed_options: list[str]) -> None:
        self.report = report
        self.status: int | None = None  # KLEE's, or minus its signal
        self.measured_megabytes = 0
        self.log: str | None = None
        self.recorder_seconds = 0.0  # of CPU, beside KLEE
        self.recorder_wait = 0  # after KLEE's end
        self.verifies_in_background = False
        self.verifier_wait = 0  # after KLEE's end; it is no part of the run
        self._start = start
        self._front_end = front_end
        self._changed_options = changed_options
        self._klees_end: int | None = None
        self._lines: list[dict[str, Any]] = []
        self._errors = 0
        self._findings = findings.Findings([], [])
        self._covered: int | None = None

    def end(self, status: int) -> None:
        self.status, self._klees_end = status, monotonic_ns()
        if self.report.queries and self.report.folder():
            with suppress(InputError):  # KLEE was killed early, or was told to keep no statistics.
                self._lines = [line._asdict() for line in costliest_lines(self.report.folder())[:LINES]]

    def _exploring_seconds(self) -> float:
        """Since KLEE had loaded the program."""
        start = self.report.started_at
        return _seconds((self._klees_end or monotonic_ns()) - start) if start else 0.0

    def _read_klees_figures(self) -> None:
        folder = Path(self.report.folder())
        self._errors, self._findings = len(klee_output.errors(folder)), findings.read(folder)
        if self.report.by_status[shim.CUT_OFF] and any(folder.glob("test*")):
            # KLEE may report the halt as an error. Its files have been corrected, but not its messages.
            self._errors = sum(not path.name.endswith(".solver.err") for path in folder.glob("test*.err"))
        if not self.report.started_at:
            return  # KLEE is setting its statistics up, and a reader's lock would stop it.
        if not (folder / "run.istats").exists():
            return  # KLEE then counts no coverage, and writes 0 for it.
        if last := klee_output.last_sample(folder):
            self._covered = last.covered
        elif self._klees_end:
            with suppress(InputError):
                self._covered = covered_instructions(str(folder))

    def as_dict(self) -> dict[str, Any]:
        report, counts = self.report, self.report.servers_counts()
        # The server does not report the time of a verification that was cut off.
        if report.verifying_time > counts.get(_VERIFYING, 0):
            counts[_VERIFYING] = report.verifying_time
        if report.kernel_queries:
            counts[f"{protocol.TIME_BY} kernel in shim"] = report.kernel_time
        solvers = _solvers(counts)
        sat, unsat = report.by_status[protocol.SAT], report.by_status[protocol.UNSAT]
        current = self._current_query()
        failures = {
            result: report.by_status[status]
            for status, result in _RESULTS.items()
            if report.by_status[status] and status not in (protocol.SAT, protocol.UNSAT)
        }
        if lost := report.queries - sum(report.by_status):
            failures["unfinished"] = lost
        cut_off = report.cut_off if report.by_status[shim.CUT_OFF] else current
        slowest = [*report.slowest, *([current] if current else [])]
        query_time = report.time + (current.time if current else 0)
        return {
            "format": FORMAT,
            "version": VERSION,
            "compiled": slowness() is None,
            "errors": self._errors,
            "bugs": self._findings.bugs,
            "losses": self._losses(failures),
            "covered": self._covered,
            "solver": max(solvers, key=lambda name: solvers[name]["queries"], default=None),
            "queries": report.queries,
            "results": {"sat": sat, "unsat": unsat, "unknown": report.queries - sat - unsat},
            "seconds": {
                "run": _seconds(monotonic_ns() - self._start - self.verifier_wait),
                "exploring": self._exploring_seconds(),
                "queries": _seconds(query_time),
                "recording": _seconds(report.recording_time + self.recorder_wait),
                "recorder": round(self.recorder_seconds, 6),
            },
            "seconds_by": _seconds_by(counts, query_time, report.failed_time + query_time - report.time),
            "solver_peak_mb": max(counts.get(protocol.PEAK_MEGABYTES, 0), self.measured_megabytes),
            "unfinished": cut_off and {"index": cut_off.index, "seconds": _seconds(cut_off.time)},
            "status": self.status,
            "attached_through": self._front_end,
            "changed_options": self._changed_options,
            "chain": _chain(report),
            "rewriting": {
                "by": _REWRITERS[report.rewriter],
                "calls": report.rewritings,
                "compared": report.rewritings_compared,
                "seconds": _seconds(report.rewriting_time),
            },
            "failures": failures,
            "resends": report.resends,
            "slowest": [
                {
                    "index": query.index,
                    "seconds": _seconds(query.time),
                    "result": _RESULTS.get(query.status, "unfinished"),
                    "may_fail": bool(query.may_fail),
                }
                for query in sorted(slowest, key=lambda query: -query.time)[: len(report.slowest)]
                if query.time
            ],
            "solvers": {name: share for name, share in solvers.items() if share["queries"]},
            "by_clock": counts.get(protocol.BY_CLOCK, 0),
            "verifies_in_background": self.verifies_in_background,
            "verification": self._verification(counts),
            "lines": self._lines,
            # KLEE's own chain times each query whole, so it includes the wait for --verify.
            "lines_include_verifying": bool(report.verifying_time and not report.is_above_chain),
            "log": self.log,
        }

    def _losses(self, failures: dict[str, int]) -> list[findings.Loss]:
        """KLEE takes the query that was cut off at the halt for a timeout, which it is not."""
        only_the_halt = failures.keys() == {"cut off"}
        return [loss for loss in self._findings.losses if not (only_the_halt and loss["kind"] == "timeout")]

    def _verification(self, counts: dict[str, int]) -> dict[str, int]:
        report = self.report
        confirmed, disputed, unfinished = (
            counts.get(f"{protocol.VERIFICATION} {finding}", 0)
            for finding in (CONFIRMED, DISPUTED, UNFINISHED)
        )
        if self.verifies_in_background:  # A shared server may have verified the same answers.
            confirmed, unfinished = report.confirmed, report.unfinished
        # What the server disputes never reaches KLEE as `unsat`.
        unchecked = max(report.by_status[protocol.UNSAT] - confirmed - unfinished - report.disputed, 0)
        disputed += report.disputed
        return {CONFIRMED: confirmed, DISPUTED: disputed, UNFINISHED: unfinished, "unchecked": unchecked}

    def _current_query(self) -> shim.TimedQuery | None:
        since = self.report.running_since
        if not since:
            return None
        age = (self._klees_end or monotonic_ns()) - since
        return shim.TimedQuery(max(age, 1), self.report.queries - 1, shim.STATUSES, self.report.may_fail)

    def write(self) -> None:
        """Into KLEE's output folder, once there is one. Raises OSError."""
        if not self.report.folder():
            return
        self._read_klees_figures()
        path = Path(self.report.folder(), NAME)
        draft = path.with_name(f"{NAME}.new")  # A reader never sees half a record.
        try:
            draft.write_text(json.dumps(self.as_dict()) + "\n", "ascii")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _chain(report: shim.Report) -> dict[str, Any] | None:
    """What the shim did in the place of KLEE's chain of solvers."""
    if not report.is_above_chain:
        return None
    seconds = _seconds(report.chain_time)
    return {"queries": report.chain_queries, "seconds": seconds, "by_kernel": report.kernel_queries}


def _seconds_by(counts: dict[str, int], total: int, unanswered: int) -> dict[str, float]:
    """The queries' time by step. Whatever the server did not report is billed to the socket."""
    prefix = f"{protocol.TIME_BY} "
    times = {key.removeprefix(prefix): time for key, time in counts.items() if key.startswith(prefix)}
    if unanswered:
        times["unanswered"] = unanswered
    times["socket"] = max(total - sum(times.values()), 0)
    return {name: _seconds(time) for name, time in times.items()}


def _solvers(counts: dict[str, int]) -> dict[str, dict[str, Any]]:
    """The server's first choice comes first, even if no query has needed it."""
    solvers: dict[str, dict[str, Any]] = {}
    for key, count in counts.items():
        kind, _, name = key.partition(" ")
        if kind == protocol.SOLVER_QUERIES:
            time = counts.get(f"{protocol.SOLVER_TIME} {name}", 0)
            solvers[name] = {"queries": count, "seconds": _seconds(time)}
    return solvers

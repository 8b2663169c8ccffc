"""Says in plain words whether MemSight helps, and whether the runs can tell."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from bench.compare.configurations import MEMSIGHT, STOCK, STOCK_BEST
from bench.compare.runner import CUT_OFF, FAILED, FINISHED, Run, mean, solver_share
from bench.report.confidence import Interval, ratio_interval

SMALL_SHARE = 0.1  # of a run; no solver could then gain more than a ninth
AT_ONCE = 1.0  # seconds of exploring, beside which start-up is most of what is timed
OUR_START = 1.0  # seconds for which KLEE's first query may wait for MemSight to start
# Smaller differences matter to nobody, even if every repeat shows them.
NOTABLE_COVERAGE, NOTABLE_SPEED = 1.01, 1.1
_NAMES = {STOCK: "stock KLEE", STOCK_BEST: "stock KLEE at its best flags", MEMSIGHT: "MemSight"}

Runs = Mapping[str, list[Run]]  # by configuration, in the order of the repeats


class Finding(NamedTuple):
    ratio: float  # Over 1 favours MemSight.
    notable: bool
    interval: Interval | None
    text: str

    @property
    def is_noise(self) -> bool:
        return self.interval is not None and self.interval.low <= 1 <= self.interval.high

    def sentence(self) -> str:
        if self.interval is None:
            return f"{self.text}."
        noise = "within the noise" if self.is_noise else "beyond the noise"
        return f"{self.text}; {noise} (95% interval {self.interval.low:.2f}× to {self.interval.high:.2f}×)."


def _all_finished(runs: list[Run]) -> bool:
    return all(run.status == FINISHED for run in runs)


def _ended_at_once(run: Run) -> bool:
    allowance = OUR_START if run.config == MEMSIGHT else 0
    return run.status == FINISHED and run.exploring_seconds < AT_ONCE + allowance


def obstacles(runs: Runs) -> list[str]:
    """Why these runs allow no verdict. Empty if they do."""
    everything = [run for own in runs.values() for run in own]
    if failed := [run for run in everything if run.status == FAILED]:
        return [f"{run.config} failed: {run.reason}" for run in failed]
    if everything and all(map(_ended_at_once, everything)):
        return [
            f"the program ends at once, after {everything[0].instructions:,} instructions, so there is "
            "nothing to compare. Does it get symbolic input, and enough of it?"
        ]
    return []


def verdict(runs: Runs) -> list[str]:
    """The headline, and then its grounds. Each configuration has the same repeats."""
    runs = {config: list(map(_credited, own, runs[MEMSIGHT])) for config, own in runs.items()}
    rival = _better_stock(runs)
    ours, theirs = runs[MEMSIGHT], runs[rival]
    findings = _findings(ours, theirs)
    lines = [_headline(findings, solver_share(theirs), rival, repeated=len(ours) > 1)]
    lines += [f"Beside {_NAMES[rival]}, MemSight {finding.sentence()}" for finding in findings]
    if rival == STOCK_BEST:
        for finding in _findings(theirs, runs[STOCK]):
            if finding.notable and finding.ratio > 1:
                lines.append(f"Beside your own command, stock at its best flags {finding.sentence()}")
    lines += _errors_of_one_side(runs)
    if len(ours) == 1:
        lines.append("With one run of each, a difference cannot be told from noise; --repeat 3 can tell.")
    return lines


def _credited(run: Run, ours: Run) -> Run:
    """A stock run that was killed in a query lacks what it did between its last sample and that query.

    It gets the benefit of the doubt: all that we had reached at our first sample beyond its last.
    """
    beyond = next((point for point in ours.progress if point.instructions > run.instructions), None)
    if run is ours or not run.stalled_seconds or beyond is None:
        return run
    return replace(run, instructions=beyond.instructions, covered=max(run.covered, beyond.covered))


def _errors_of_one_side(runs: Runs) -> list[str]:
    ours = {site for run in runs[MEMSIGHT] for site in run.error_sites}
    theirs = {site for run in runs[STOCK] + runs[STOCK_BEST] for site in run.error_sites}
    return [
        f"Only {name} found {len(sites)} of the errors, such as {min(sites)}."
        for name, sites in ((_NAMES[MEMSIGHT], ours - theirs), (_NAMES[STOCK], theirs - ours))
        if sites
    ]


def _better_stock(runs: Runs) -> str:
    """The one that finished sooner or, if neither finished, the one that got further."""
    both = (STOCK, STOCK_BEST)
    if finished := [config for config in both if _all_finished(runs[config])]:
        return min(finished, key=lambda config: mean(runs[config], "seconds"))
    return max(both, key=lambda config: (mean(runs[config], "covered"), mean(runs[config], "instructions")))


def _finding(above: list[float], below: list[float], notable: float, text: str) -> Finding:
    """`text` has a place for the ratio of the means."""
    above, below = ([value or 1 for value in values] for values in (above, below))  # A count may be 0.
    ratio = fmean(above) / fmean(below)
    return Finding(ratio, max(ratio, 1 / ratio) >= notable, ratio_interval(above, below), text.format(ratio))


def _findings(ours: list[Run], theirs: list[Run]) -> list[Finding]:
    """The weightiest first."""

    def of(runs: list[Run], field: str) -> list[float]:
        return [getattr(run, field) for run in runs]

    if _all_finished(ours) and _all_finished(theirs):
        times = f"{mean(ours, 'seconds'):.2f} s against {mean(theirs, 'seconds'):.2f} s"
        text = f"finished {{:.2f}}× as fast, in {times}"
        speed = [_finding(of(theirs, "seconds"), of(ours, "seconds"), NOTABLE_SPEED, text)]
        if mean(ours, "covered") == mean(theirs, "covered"):
            return speed
    elif _all_finished(ours):
        return [_one_finished(ours, theirs, won=True)]
    elif _all_finished(theirs):
        return [_one_finished(theirs, ours, won=False)]
    else:
        text = "executed {:.2f}× as many instructions"
        speed = [_finding(of(ours, "instructions"), of(theirs, "instructions"), NOTABLE_SPEED, text)]
    counts = f"{mean(ours, 'covered'):,.0f} instructions against {mean(theirs, 'covered'):,.0f}"
    text = f"covered {{:.2f}}× as much, {counts}"
    return [_finding(of(ours, "covered"), of(theirs, "covered"), NOTABLE_COVERAGE, text), *speed]


def _one_finished(winner: list[Run], loser: list[Run], won: bool) -> Finding:
    """The loser's time is a lower bound, and so is the ratio."""
    quick, slow = [run.seconds for run in winner], [run.seconds for run in loser]
    if won:
        text = f"finished in {fmean(quick):.2f} s what the other did not finish in {fmean(slow):.2f} s"
        return _finding(slow, quick, NOTABLE_SPEED, text)
    text = f"did not finish in {fmean(slow):.2f} s what the other finished in {fmean(quick):.2f} s"
    return _finding(quick, slow, NOTABLE_SPEED, text)


def _headline(findings: list[Finding], share: float, rival: str, repeated: bool) -> str:
    if share < SMALL_SHARE:
        where = "" if rival == STOCK else " at stock's best flags"
        return f"No gain: the solver is {share:.0%} of this run{where}."
    notable = [finding for finding in findings if finding.notable]
    lead = next((finding for finding in notable if not finding.is_noise), None)
    if lead is None:
        if notable:
            return "No clear gain: the differences are within the noise. More repeats may tell."
        return f"No gain: MemSight gets as far as {_NAMES[rival]}, and no further."
    if lead.ratio > 1:
        return "MemSight helps this program." if repeated else "MemSight was ahead in this run."
    return f"No gain: {_NAMES[rival]} {'does' if repeated else 'did'} better on this program."


def remarks(runs: Runs) -> list[str]:
    """What a reader of the table should know of some runs."""
    lines = []
    for config, own in runs.items():
        if killed := [run for run in own if run.status == CUT_OFF]:
            line = f"{config} did not halt at its time and was killed, so it may lack tests."
            if stall := max(run.stalled_seconds for run in killed):
                line += f" It had been waiting for the solver for {stall:.0f} s."
            lines.append(line)
    if any(run.stalled_seconds for config, own in runs.items() if config != MEMSIGHT for run in own):
        lines.append(
            "A killed run's counts lack its last moments, so the verdict takes them as a little higher."
        )
    return lines

"""Says in plain words whether MemSight helps, and whether the runs can tell."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from bench.compare.configurations import MEMSIGHT, STOCK, STOCK_BEST
from bench.compare.runner import CUT_OFF, FAILED, FINISHED, HALTED, Run, mean, solver_share
from bench.report.confidence import Interval, ratio_interval
from memsight.explain.findings import describe_loss, site

SMALL_SHARE = 0.1  # of a run; no solver could then gain more than a ninth
AT_ONCE = 1.0  # seconds of exploring, beside which start-up is most of what is timed
OUR_START = 1.0  # seconds for which KLEE's first query may wait for MemSight to start
# Smaller differences matter to nobody, even if every repeat shows them.
NOTABLE_COVERAGE, NOTABLE_SPEED, NOTABLE_BUG_TIME = 1.01, 1.1, 1.5
MOST_LOSSES = 3  # that are named for a configuration
_NAMES = {STOCK: "stock KLEE", STOCK_BEST: "stock KLEE at its best flags", MEMSIGHT: "MemSight"}

Runs = Mapping[str, list[Run]]  # by configuration, in the order of the repeats


class Difference(NamedTuple):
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
    return run.ended_by_itself and run.exploring_seconds < AT_ONCE + allowance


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
    differences = _differences(ours, theirs)
    if solver_share(theirs) < SMALL_SHARE and not _bug_count(ours, theirs).notable:
        where = "" if rival == STOCK else " at stock's best flags"
        lines = [f"No gain: the solver is {solver_share(theirs):.0%} of this run{where}."]
    else:
        lines = [_headline(differences, rival, repeated=len(ours) > 1)]
    lines += [f"Beside {_NAMES[rival]}, MemSight {each.sentence()}" for each in differences]
    if rival == STOCK_BEST:
        for each in _differences(theirs, runs[STOCK]):
            if each.notable and each.ratio > 1:
                lines.append(f"Beside your own command, stock at its best flags {each.sentence()}")
    lines += _bugs_of_one_side(runs)
    if len(ours) == 1:
        lines.append("With one run of each, a difference cannot be told from noise; --repeat 3 can tell.")
    return lines


def _credited(run: Run, ours: Run) -> Run:
    """A stock run that was killed in a query has no counts for the time since its last sample.

    So as not to favour us, it is credited with all that we had reached at our first sample beyond that.
    """
    beyond = next((point for point in ours.progress if point.instructions > run.instructions), None)
    if run is ours or not run.stalled_seconds or beyond is None:
        return run
    return replace(run, instructions=beyond.instructions, covered=max(run.covered, beyond.covered))


def bug_times(run: Run) -> dict[str, float]:
    """The seconds to each bug, by its site. Where KLEE left no time, the run's end stands in."""
    return {
        site(bug): run.exploring_seconds if bug["seconds"] is None else bug["seconds"] for bug in run.bugs
    }


def _bugs_of_one_side(runs: Runs) -> list[str]:
    ours = {site(bug) for run in runs[MEMSIGHT] for bug in run.bugs}
    theirs = {site(bug) for run in runs[STOCK] + runs[STOCK_BEST] for bug in run.bugs}
    return [
        f"Only {name} found {len(sites)} of the bugs, such as {min(sites)}."
        for name, sites in ((_NAMES[MEMSIGHT], ours - theirs), (_NAMES[STOCK], theirs - ours))
        if sites
    ]


def _better_stock(runs: Runs) -> str:
    """By the rules that MemSight is judged by. With no notable difference, the slightest decides."""
    differences = _differences(runs[STOCK_BEST], runs[STOCK])
    lead = max(differences, key=lambda each: (each.notable, each.ratio != 1))
    return STOCK_BEST if lead.ratio > 1 else STOCK


def _difference(above: list[float], below: list[float], notable: float, text: str) -> Difference:
    """`text` has a place for the ratio of the means."""
    above, below = ([value or 1 for value in values] for values in (above, below))  # A count may be 0.
    ratio = fmean(above) / fmean(below)
    return Difference(
        ratio, max(ratio, 1 / ratio) >= notable, ratio_interval(above, below), text.format(ratio)
    )


def _differences(ours: list[Run], theirs: list[Run]) -> list[Difference]:
    """The weightiest first."""
    bugs = [_bug_count(ours, theirs)] if any(run.bugs for run in ours + theirs) else []
    return [*bugs, *_time_to_bugs(ours, theirs), *_progress(ours, theirs)]


def _bug_count(ours: list[Run], theirs: list[Run]) -> Difference:
    """Counts this small have no useful interval, so it is notable if one side leads in every repeat."""
    leads = [len(one.bugs) - len(other.bugs) for one, other in zip(ours, theirs, strict=True)]
    above, below = (fmean(len(run.bugs) for run in runs) for runs in (ours, theirs))
    text = f"found {above:.3g} {'bug' if above == 1 else 'bugs'} against {below:.3g}"
    return Difference((above + 1) / (below + 1), min(leads) > 0 or max(leads) < 0, None, text)


def _time_to_bugs(ours: list[Run], theirs: list[Run]) -> list[Difference]:
    """Until the last of those that every run found. Nothing if start-up could explain the difference."""
    shared = set.intersection(*(set(bug_times(run)) for run in ours + theirs))
    if not shared:
        return []
    our_times, their_times = (
        [max(bug_times(run)[name] for name in shared) for run in runs] for runs in (ours, theirs)
    )
    if abs(fmean(our_times) - fmean(their_times)) < OUR_START:
        return []
    times = f"{fmean(our_times):.2f} s against {fmean(their_times):.2f} s"
    text = f"reached the bugs that both found {{:.2f}}× as fast, in {times}"
    return [_difference(their_times, our_times, NOTABLE_BUG_TIME, text)]


def _progress(ours: list[Run], theirs: list[Run]) -> list[Difference]:
    """Coverage and speed. A run that ends early by giving paths up gains nothing by that."""

    def of(runs: list[Run], field: str) -> list[float]:
        return [getattr(run, field) for run in runs]

    if _did_the_same_work(ours + theirs):
        times = f"{mean(ours, 'seconds'):.2f} s against {mean(theirs, 'seconds'):.2f} s"
        verb = "finished" if _all_finished(ours) else "ran out of paths"
        text = f"{verb} {{:.2f}}× as fast, in {times}"
        speed = _difference(of(theirs, "seconds"), of(ours, "seconds"), NOTABLE_SPEED, text)
        if mean(ours, "covered") == mean(theirs, "covered"):
            return [speed]
    elif _all_finished(ours) and _ran_out_of_time(theirs):
        return [_one_finished(ours, theirs, won=True)]
    elif _all_finished(theirs) and _ran_out_of_time(ours):
        return [_one_finished(theirs, ours, won=False)]
    else:
        text = "executed {:.2f}× as many instructions"
        speed = _difference(of(ours, "instructions"), of(theirs, "instructions"), NOTABLE_SPEED, text)
    counts = f"{mean(ours, 'covered'):,.0f} instructions against {mean(theirs, 'covered'):,.0f}"
    text = f"covered {{:.2f}}× as much, {counts}"
    return [_difference(of(ours, "covered"), of(theirs, "covered"), NOTABLE_COVERAGE, text), speed]


def _did_the_same_work(runs: list[Run]) -> bool:
    """Each explored all that it could, and any paths that they gave up were at the same places."""
    losses = [set(map(describe_loss, run.losses)) for run in runs]
    return all(run.ended_by_itself for run in runs) and all(each == losses[0] for each in losses)


def _ran_out_of_time(runs: list[Run]) -> bool:
    return any(run.status in (HALTED, CUT_OFF) for run in runs)


def _one_finished(winner: list[Run], loser: list[Run], won: bool) -> Difference:
    """The loser's time is a lower bound, and so is the ratio."""
    quick, slow = [run.seconds for run in winner], [run.seconds for run in loser]
    if won:
        text = f"finished in {fmean(quick):.2f} s what the other did not finish in {fmean(slow):.2f} s"
        return _difference(slow, quick, NOTABLE_SPEED, text)
    text = f"did not finish in {fmean(slow):.2f} s what the other finished in {fmean(quick):.2f} s"
    return _difference(quick, slow, NOTABLE_SPEED, text)


def _headline(differences: list[Difference], rival: str, repeated: bool) -> str:
    notable = [each for each in differences if each.notable]
    lead = next((each for each in notable if not each.is_noise), None)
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
        if losses := dict.fromkeys(describe_loss(loss) for run in own for loss in run.losses):
            lines.append(f"{config} gave up paths: {', '.join(list(losses)[:MOST_LOSSES])}.")
    if any(run.stalled_seconds for config, own in runs.items() if config != MEMSIGHT for run in own):
        lines.append(
            "A killed run's counts lack its last moments, so the verdict takes them as a little higher."
        )
    return lines

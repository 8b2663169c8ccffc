"""From stored rows to the figures that the terminal and the report show."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from bench.report.confidence import Interval, ratio_interval
from bench.tasks.records import ANSWERED, FAILED, FINISHED, TIMEOUT, Row, Run, Settings
from memsight.explain.survey import Survey


@dataclass(frozen=True)
class Time:
    """Seconds in each repeat. If some query went unanswered, the true time is longer."""

    repeats: list[float]
    lower_bound: bool

    @property
    def mean(self) -> float:
        return statistics.fmean(self.repeats)


@dataclass(frozen=True)
class Speedup:
    ratio: float
    interval: Interval | None
    bound: str  # "≥", "≤" or nothing


def speedup(baseline: Time, rival: Time) -> Speedup | None:
    """None if the times say nothing of it."""
    if (baseline.lower_bound and rival.lower_bound) or not baseline.mean or not rival.mean:
        return None
    bound = "≥" if baseline.lower_bound else "≤" if rival.lower_bound else ""
    interval = None if bound else ratio_interval(baseline.repeats, rival.repeats)
    return Speedup(baseline.mean / rival.mean, interval, bound)


def is_slower(time: Time, best: Time, baseline: Time) -> bool:
    """Beyond the noise: of their own ratio, and of the two speed-ups that the table shows."""
    if not best.mean:
        return all(time.repeats)
    ratio = ratio_interval(time.repeats, best.repeats)
    if ratio is None or ratio.low <= 1:
        return False
    if not baseline.mean:
        return True
    slow, fast = (ratio_interval(baseline.repeats, each.repeats) for each in (time, best))
    return slow is not None and fast is not None and slow.high < fast.low


def _who_says(result: str, rows: list[Row]) -> str:
    names = [row.config for row in rows if row.result == result]
    if any(row.recorded == result for row in rows):
        names.append("the log")
    return ", ".join(dict.fromkeys(names))


class Analysis:
    """Of a campaign in which every log has been run under every configuration, `repeats` times."""

    def __init__(
        self,
        surveys: dict[str, Survey],
        configs: list[str],
        repeats: int,
        settings: Settings,
        rows: Iterable[Row],
        runs: Iterable[Run],
    ) -> None:
        self.surveys = surveys
        self.configs = configs
        self.repeats = repeats
        self.settings = settings
        self.runs = sorted(run for run in runs if self._is_wanted(run))
        self._queries: dict[tuple[str, int], list[Row]] = defaultdict(list)
        for row in sorted(filter(self._is_wanted, rows), key=lambda row: (row.log, row.query, row.repeat)):
            self._queries[row.log, row.query].append(row)
        for log, survey in surveys.items():
            for query in survey.unreadable:  # The log is at fault, not a configuration.
                self._queries.pop((log, query), None)
        self.results: dict[str, Counter[str]] = {config: Counter() for config in configs}
        self.times = self._log_times()

    def _is_wanted(self, record: Row | Run) -> bool:
        return record.log in self.surveys and record.config in self.configs and record.repeat < self.repeats

    def _log_times(self) -> dict[tuple[str, str], Time]:
        seconds = {(run.log, run.config): [0.0] * self.repeats for run in self.runs}
        short = {(run.log, run.config) for run in self.runs if run.status != FINISHED}
        for same in self._queries.values():
            for row in same:
                self.results[row.config][row.result] += 1
                seconds[row.log, row.config][row.repeat] += row.seconds or 0.0
                if row.result not in ANSWERED:
                    short.add((row.log, row.config))
        if self.settings.whole_process:
            for run in self.runs:
                seconds[run.log, run.config][run.repeat] = run.wall_seconds
        return {key: Time(repeats, key in short) for key, repeats in seconds.items()}

    def total(self, config: str) -> Time:
        times = [self.times[log, config] for log in self.surveys]
        repeats = [sum(seconds) for seconds in zip(*(time.repeats for time in times), strict=True)]
        return Time(repeats, any(time.lower_bound for time in times))

    def answered(self, config: str) -> int:
        return sum(self.results[config][result] for result in ANSWERED)

    def item_times(self, config: str) -> list[Time]:
        """Of each query or, for whole processes, each log, in an order that all configurations share."""
        if self.settings.whole_process:
            return [self.times[log, config] for log in self.surveys]
        own = ([row for row in same if row.config == config] for same in self._queries.values())
        return [
            Time([row.seconds or 0.0 for row in rows], any(row.result not in ANSWERED for row in rows))
            for rows in own
        ]

    def disagreements(self) -> list[str]:
        """A line for each query that was found both satisfiable and not, the log's own answer included."""
        lines = []
        for (log, query), same in self._queries.items():
            sat, unsat = _who_says("sat", same), _who_says("unsat", same)
            if sat and unsat:
                lines.append(f"{log}, query {query}: sat by {sat}; unsat by {unsat}")
        return lines

    def failures(self) -> list[str]:
        """Why queries went unanswered, other than at a limit that the user set."""
        causes = Counter(
            (row.log, row.config, row.reason or row.result)
            for same in self._queries.values()
            for row in same
            if row.result not in (*ANSWERED, TIMEOUT)
        )
        causes.update({(run.log, run.config, run.reason): 0 for run in self.runs if run.status == FAILED})
        return [
            f"{log}, {config}: {reason}" + (f" ({count} unanswered)" if count else "")
            for (log, config, reason), count in causes.items()
        ]

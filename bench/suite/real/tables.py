"""The figures of `python -m bench real`, as tables and one plot."""

from __future__ import annotations

import math
from collections.abc import Iterator
from statistics import geometric_mean, median, median_low
from typing import NamedTuple

from bench.compare import plot
from bench.compare.configurations import MEMSIGHT, STOCK, Configuration
from bench.compare.runner import CUT_OFF, FAILED, MemoryUse, Run, solver_share
from bench.suite.real.results import Results, Trial
from bench.tables import Table

STOCK_Z3, PEER = "stock-z3", "peer"
QUARTERS = 4
_LEGEND = {STOCK: "Stock KLEE at its best", STOCK_Z3: "Stock KLEE on Z3", MEMSIGHT: "With MemSight"}


class Gain(NamedTuple):
    ratio: float  # Over 1 favours MemSight.
    bound: str = ""  # "≥" or "≤" if a run was cut off
    cpu_ratio: float = 0.0  # For times only. `ratio` is then that of wall time.

    def __str__(self) -> str:
        cpu = f" ({self.cpu_ratio:.2f}×)" if self.cpu_ratio else ""
        return f"{self.bound} {self.ratio:.2f}×{cpu}".strip()


def is_stock_candidate(configuration: Configuration) -> bool:
    """Whether it is one of those whose best fills the column `stock`."""
    return configuration.is_stock and configuration.name != STOCK_Z3


def _median(runs: list[Run], field: str) -> float:
    return float(median(getattr(run, field) for run in runs))


def _was_cut_off(runs: list[Run]) -> bool:
    return any(run.status == CUT_OFF for run in runs)


def _time_gain(rival: list[Run], ours: list[Run]) -> Gain | None:
    if _was_cut_off(rival) and _was_cut_off(ours):
        return None
    bound = "≥" if _was_cut_off(rival) else "≤" if _was_cut_off(ours) else ""
    wall, cpu = (_median(rival, field) / _median(ours, field) for field in ("seconds", "cpu_seconds"))
    return Gain(wall, bound, cpu)


def _coverage_gain(rival: list[Run], ours: list[Run]) -> Gain | None:
    theirs, own = _median(rival, "covered"), _median(ours, "covered")
    return Gain(own / theirs) if own and theirs else None


def _time_cell(runs: list[Run]) -> str:
    bound = "≥ " if _was_cut_off(runs) else ""
    return f"{bound}{_median(runs, 'seconds'):.2f} ({_median(runs, 'cpu_seconds'):.2f})"


def _coverage_cell(runs: list[Run]) -> str:
    return f"{_median(runs, 'covered'):,.0f}"


def _seconds_to_cover(runs: list[Run], covered: int) -> str:
    """By KLEE's clock, at the first sample that has so many instructions covered."""
    seconds = median(
        min((point.seconds for point in run.progress if point.covered >= covered), default=math.inf)
        for run in runs
    )
    return "never" if seconds == math.inf else f"{seconds:.1f}"


def _mean_cell(gains: list[Gain]) -> str:
    """A bound if one of the gains is. With bounds on both sides it is only an estimate."""
    bounds = {gain.bound for gain in gains} - {""}
    bound = "≈" if len(bounds) > 1 else "".join(bounds)
    cpu = geometric_mean(gain.cpu_ratio for gain in gains) if gains[0].cpu_ratio else 0.0
    return str(Gain(geometric_mean(gain.ratio for gain in gains), bound, cpu))


class Figures:
    """Of some trials of one mode. Of several stock KLEEs, the best on each program is `stock`."""

    def __init__(
        self, results: Results, trials: list[Trial], configurations: list[Configuration], timed: bool
    ) -> None:
        self._results, self._trials, self._timed = results, trials, timed
        self._stocks = [each.name for each in configurations if is_stock_candidate(each)]
        self._ours = [each.name for each in configurations if not each.is_stock]
        others = [each.name for each in configurations if each.name not in self._stocks]
        self._columns = [STOCK] * bool(self._stocks) + others

    def _usable(self, trial: Trial, config: str) -> list[Run]:
        runs = self._results.runs(trial, config)
        return [] if any(run.status == FAILED for run in runs) else runs

    def _runs(self, trial: Trial, column: str) -> list[Run]:
        if column != STOCK:
            return self._usable(trial, column)
        candidates = [runs for name in self._stocks if (runs := self._usable(trial, name))]
        if self._timed:
            return min(candidates, key=lambda runs: _median(runs, "seconds"), default=[])
        return max(candidates, key=lambda runs: _median(runs, "covered"), default=[])

    def _gain(self, trial: Trial, column: str) -> Gain | None:
        rival, ours = self._runs(trial, column), self._runs(trial, MEMSIGHT)
        return (_time_gain if self._timed else _coverage_gain)(rival, ours) if rival and ours else None

    def _cell(self, trial: Trial, column: str) -> str:
        runs = self._runs(trial, column)
        if not runs:
            tried = any(self._results.runs(trial, name) for name in self._members(column))
            return "failed" if tried else "not run"
        text = f"{(_time_cell if self._timed else _coverage_cell)(runs)}, {solver_share(runs):.0%}"
        return f"{text}, {runs[0].config}" if len(self._members(column)) > 1 else text

    def _members(self, column: str) -> list[str]:
        return self._stocks if column == STOCK else [column]

    def _catch_up_cell(self, trial: Trial) -> str:
        """Stock's own time is beside ours, since its coverage may stop growing long before its end."""
        stock, ours = self._runs(trial, STOCK), self._runs(trial, MEMSIGHT)
        if not stock or not ours:
            return "n/a"
        covered = median_low(run.covered for run in stock)
        return f"{_seconds_to_cover(ours, covered)} (stock {_seconds_to_cover(stock, covered)})"

    def _row(self, trial: Trial, rivals: list[str]) -> dict[str, str]:
        """The cells, by their headings."""
        row = {"Program": trial.program}
        if self._timed:
            row["Instructions"] = f"{self._results.instructions.get(trial, 0):,}"
        row |= {column: self._cell(trial, column) for column in self._columns}
        row |= {f"Gain over {rival}": str(self._gain(trial, rival) or "n/a") for rival in rivals}
        if self._stocks and not self._timed:
            row["Seconds to stock's coverage"] = self._catch_up_cell(trial)
        return row

    def main_table(self) -> Table:
        rivals = [column for column in self._columns if column != MEMSIGHT]
        rows = [self._row(trial, rivals) for trial in self._trials]
        means, ranges = {"Program": "Geometric mean"}, {"Program": "Range"}
        for rival in rivals:
            gains = [gain for trial in self._trials if (gain := self._gain(trial, rival))]
            means[f"Gain over {rival}"] = _mean_cell(gains) if gains else "n/a"
            ranges[f"Gain over {rival}"] = f"{min(gains)} to {max(gains)}" if gains else "n/a"
        if rivals:
            rows += [means, ranges]
        headings = list(rows[0])
        return [headings, *([row.get(heading, "") for heading in headings] for row in rows)]

    def memory_table(self) -> Table:
        table = [["Program", "Configuration", *(f"Quarter {place + 1}" for place in range(QUARTERS))]]
        for trial in self._trials:
            for config in self._ours:
                if runs := self._usable(trial, config):
                    table.append([trial.program, config, *_peaks(runs)])
        return table

    def svg(self, seconds: float) -> str:
        names = {column: _LEGEND.get(column, column) for column in self._columns}
        spare = (colour for colour in plot.COLOURS * len(names) if colour not in (plot.GREY, plot.BLUE))
        fixed = {STOCK: plot.GREY, MEMSIGHT: plot.BLUE}
        colours = {name: fixed.get(column) or next(spare) for column, name in names.items()}
        panels = {
            trial.program: {name: self._runs(trial, column) for column, name in names.items()}
            for trial in self._trials
        }
        return plot.coverage_svg(panels, colours, seconds)


def _peaks(runs: list[Run]) -> Iterator[str]:
    quarters: list[list[MemoryUse]] = [[] for _ in range(QUARTERS)]
    for run in runs:
        for point in run.memory:
            quarters[min(int(QUARTERS * point.seconds / run.seconds), QUARTERS - 1)].append(point)
    for points in quarters:
        largest = max((point.largest for point in points), default=0)
        total = max((point.total for point in points), default=0)
        yield f"{largest:,} ({total:,})" if points else "n/a"

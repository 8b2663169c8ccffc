"""The data of the paper's Figure 9: queries in decade bins of the baseline's time."""

from __future__ import annotations

import math
from dataclasses import dataclass

from bench.report.analysis import Analysis

FLOOR = 1e-6  # seconds; a logarithm needs more than zero
LOWEST = -4  # The first bin takes all that is faster than 10^LOWEST seconds.


@dataclass
class Bin:
    exponent: int
    count: int
    seconds: list[float]  # cumulative, for each configuration

    @property
    def label(self) -> str:
        low = 0 if self.exponent < LOWEST else 10.0**self.exponent
        return f"[{low:g}, {10.0 ** (self.exponent + 1):g})"


def decades(analysis: Analysis) -> list[Bin]:
    """The bins that hold something, fastest first."""
    bins: dict[int, Bin] = {}
    for times in zip(*map(analysis.item_times, analysis.configs), strict=True):
        exponent = max(math.floor(math.log10(max(times[0].mean, FLOOR))), LOWEST - 1)
        found = bins.setdefault(exponent, Bin(exponent, 0, [0.0] * len(times)))
        found.count += 1
        found.seconds = [seconds + time.mean for seconds, time in zip(found.seconds, times, strict=True)]
    return [bins[exponent] for exponent in sorted(bins)]

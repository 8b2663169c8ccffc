"""A speed-up and its 95% confidence interval."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple


class Interval(NamedTuple):
    low: float
    high: float


def _central_mass(angle: float, freedom: int) -> float:
    """P(|T| < √freedom · tan(angle)) under Student's t, by its finite series for whole degrees."""
    cosine, odd = math.cos(angle), freedom % 2
    term, total = cosine**odd, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    series = math.sin(angle) * total
    return 2 / math.pi * (angle + series) if odd else series


def critical_t(freedom: int) -> float:
    """Two-sided, at 95%. The standard library lacks it, and SciPy is large for one number."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _central_mass(middle, freedom) < 0.95 else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def ratio_interval(above: Sequence[float], below: Sequence[float]) -> Interval | None:
    """For mean(above) / mean(below), by the delta method on its logarithm. None for a single repeat.

    The two are paired by repeat, since rivals run back to back and share the machine's state.
    """
    if len(above) < 2:
        return None
    top, bottom = statistics.fmean(above), statistics.fmean(below)
    residuals = [a / top - b / bottom for a, b in zip(above, below, strict=True)]
    margin = math.exp(critical_t(len(above) - 1) * statistics.stdev(residuals) / math.sqrt(len(above)))
    return Interval(top / bottom / margin, top / bottom * margin)

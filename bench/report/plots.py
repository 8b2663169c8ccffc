"""The report's plots, as SVG. Only this module needs matplotlib."""

from __future__ import annotations

import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from bench.report.analysis import Analysis

FLOOR = 1e-6  # seconds; a logarithm needs more than zero
LOWEST = -4  # The first bin takes all that is faster than 10^LOWEST seconds.
GRID = 60  # Points nearer than 1/GRID of a decade are drawn once, which keeps a large report small.
_COLOURS = ("#6b7280", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # A configuration's name is the user's text.
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
}


def svg(draw: Callable[[Figure, Analysis], None], analysis: Analysis) -> str:
    # From the defaults, so that a user's matplotlibrc does not reach a report.
    with style.context(["default", _STYLE, {"svg.hashsalt": draw.__name__}]):
        figure = Figure(figsize=(9, 4), layout="constrained")
        draw(figure, analysis)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


def _colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


def _items(analysis: Analysis) -> str:
    return "logs" if analysis.settings.whole_process else "queries"


def _logarithmic(axes: Any, which: str) -> None:
    for name in which:
        getattr(axes, f"set_{name}scale")("log")
        getattr(axes, f"{name}axis").set_major_formatter(lambda value, _: f"{value:g}")
        getattr(axes, f"{name}axis").set_minor_formatter(lambda value, _: "")


def _decade_limits(values: list[float]) -> tuple[float, float]:
    low, high = min(values, default=FLOOR), max(values, default=1.0)
    return 10.0 ** math.floor(math.log10(low) - 0.05), 10.0 ** math.ceil(math.log10(high) + 0.05)


def _legend(figure: Figure, handles: list[Any], analysis: Analysis) -> None:
    figure.legend(handles, [config[:40] for config in analysis.configs], loc="outside right upper")


@dataclass
class Bin:
    """The queries in one decade of the baseline's time, as in the paper's Figure 9."""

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


def figure_9(figure: Figure, analysis: Analysis) -> None:
    axes, bins, count = figure.subplots(), decades(analysis), len(analysis.configs)
    width, handles = 0.8 / count, []
    for place in range(count):
        heights = [max(found.seconds[place], FLOOR) for found in bins]
        positions = [number + (place - (count - 1) / 2) * width for number in range(len(bins))]
        handles.append(axes.bar(positions, heights, width, color=_colour(place)))
        axes.bar_label(handles[-1], fmt="%.3g", fontsize=7, padding=2, rotation=90 if count > 3 else 0)
    _logarithmic(axes, "y")
    axes.set_ylim(*_decade_limits([max(seconds, FLOOR) for found in bins for seconds in found.seconds]))
    axes.set_xticks(
        range(len(bins)), [f"{found.label}\n{found.count:,} {_items(analysis)}" for found in bins]
    )
    axes.set_xlabel(f"Time under {analysis.configs[0][:40]} (s)")
    axes.set_ylabel("Cumulative time (s)")
    axes.grid(axis="y")
    _legend(figure, handles, analysis)


def cactus(figure: Figure, analysis: Analysis) -> None:
    axes, handles, everything = figure.subplots(), [], []
    for place, config in enumerate(analysis.configs):
        times = sorted(max(time.mean, FLOOR) for time in analysis.item_times(config) if not time.lower_bound)
        everything += times
        handles += axes.plot(
            range(1, len(times) + 1), times, color=_colour(place), marker="o" if len(times) < 50 else "",
            markersize=3, linestyle="-" if place < len(_COLOURS) else "--",
        )  # fmt: skip
    _logarithmic(axes, "y")
    axes.set_ylim(*_decade_limits(everything))
    axes.locator_params(axis="x", integer=True)
    axes.set_xlabel(f"{_items(analysis).capitalize()} answered")
    axes.set_ylabel("Time allowed for each (s)")
    axes.grid()
    _legend(figure, handles, analysis)


def scatter(figure: Figure, analysis: Analysis) -> None:
    baseline, *rivals = [analysis.item_times(config) for config in analysis.configs]
    columns = min(3, len(rivals))
    rows = math.ceil(len(rivals) / columns)
    figure.set_size_inches(9, rows * (3.1 if columns == 3 else 4.2))
    limits = _decade_limits([max(time.mean, FLOOR) for times in (baseline, *rivals) for time in times])
    for place, times in enumerate(rivals, 1):
        axes = figure.add_subplot(rows, columns, place, aspect="equal")
        axes.plot(limits, limits, color=_COLOURS[0], linewidth=0.8)
        for unanswered, marker in ((False, "."), (True, "x")):
            points = {
                (round(GRID * math.log10(max(x.mean, FLOOR))), round(GRID * math.log10(max(y.mean, FLOOR))))
                for x, y in zip(baseline, times, strict=True)
                if (x.lower_bound or y.lower_bound) == unanswered
            }
            xs, ys = ([10 ** (point[side] / GRID) for point in sorted(points)] for side in (0, 1))
            size = 7 if unanswered or len(times) < 50 else 3
            axes.plot(xs, ys, marker, color=_colour(place), markersize=size, alpha=0.6)
        _logarithmic(axes, "xy")
        axes.set(xlim=limits, ylim=limits)
        axes.set_xlabel(f"{analysis.configs[0][:40]} (s)")
        axes.set_ylabel(f"{analysis.configs[place][:40]} (s)")
        axes.grid()

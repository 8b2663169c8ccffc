"""Coverage over time."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from bench.compare.runner import FINISHED, Run
from bench.report import drawing
from memsight.display import printable

MOST_ABREAST = 3
Curves = Mapping[str, Sequence[Run]]  # each repeat's run, by its name in the legend


def coverage_svg(panels: Mapping[str, Curves], colours: Mapping[str, str], seconds: float) -> str:
    """A panel for each title, `seconds` wide. `colours` is also the legend."""
    return drawing.svg(_coverage, panels, colours, seconds)


def _coverage(figure: Any, panels: Mapping[str, Curves], colours: Mapping[str, str], seconds: float) -> None:
    columns = min(len(panels), MOST_ABREAST)
    rows = math.ceil(len(panels) / columns)
    figure.set_figheight(3.7 if columns == 1 else 0.3 + 2.2 * rows)
    for place, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        for name, runs in curves.items():
            for run in runs:
                axes.step(*_steps(run, seconds), where="post", color=colours[name], alpha=0.85)
        heading = f"{printable(title)}: instructions covered" if title else "Instructions covered"
        axes.set_title(heading, loc="left", fontsize="medium")
        axes.set(xlim=(0, seconds), ylim=(0, None))
        axes.xaxis.set_major_formatter("{x:g} s")
        axes.yaxis.set_major_formatter("{x:,.8g}")
        axes.grid(axis="y")
    samples = [axes.plot([], color=colour)[0] for colour in colours.values()]
    figure.legend(samples, list(map(printable, colours)), loc="outside upper left", ncols=len(colours))


def _steps(run: Run, seconds: float) -> tuple[list[float], list[int]]:
    """Times and coverage. What a run reached after `seconds` is drawn at the right edge."""
    times = [0.0, *(min(point.seconds, seconds) for point in run.progress)]
    covered = [0, *(point.covered for point in run.progress)]
    end = run.seconds if run.status == FINISHED else seconds
    return [*times, end], [*covered, covered[-1]]

"""Coverage over time, as a few kilobytes of SVG.

It is drawn by hand, since matplotlib would add 140 MB to every install, and a tenth to its time.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import groupby
from typing import NamedTuple, Protocol

from bench.compare.runner import Point
from memsight.display import printable

WIDTH = 900
MOST_ABREAST = 3
GREY, ORANGE, BLUE = "#6b7280", "#d55e00", "#0072b2"
COLOURS = (GREY, ORANGE, BLUE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_LEGEND = 30  # its height
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 18, 26, 40  # a panel's margins


class Run(Protocol):
    @property
    def progress(self) -> Sequence[Point]: ...
    @property
    def covered(self) -> int: ...
    @property
    def seconds(self) -> float: ...
    @property
    def ended_by_itself(self) -> bool: ...


Curves = Mapping[str, Sequence[Run]]  # each repeat's run, by its name in the legend


class _Axes(NamedTuple):
    width: float
    height: float
    seconds: float
    covered: float

    def x(self, seconds: float) -> int:
        return round(_LEFT + (self.width - _LEFT - _RIGHT) * min(seconds / self.seconds, 1))

    def y(self, covered: float) -> int:
        return round(self.height - _BOTTOM - (self.height - _TOP - _BOTTOM) * covered / self.covered)


def coverage_svg(panels: Mapping[str, Curves], colours: Mapping[str, str], seconds: float) -> str:
    """A panel for each title, `seconds` wide. `colours` is also the legend."""
    columns = min(len(panels), MOST_ABREAST)
    width, height = WIDTH // columns, 340 if columns == 1 else 220
    total = _LEGEND + height * math.ceil(len(panels) / columns)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {total}" role="img" '
        'font-family="sans-serif" font-size="12" fill="#111827">',
        "<title>Instructions covered over time</title>",
        f'<rect width="{WIDTH}" height="{total}" fill="#fff"/>',
        *_legend(colours),
    ]
    for place, (title, curves) in enumerate(panels.items()):
        row, column = divmod(place, columns)
        most = max((run.covered for runs in curves.values() for run in runs), default=0)
        step = _step(most)
        axes = _Axes(width, height, seconds, step * (most // step + 1))
        parts.append(f'<g transform="translate({column * width} {_LEGEND + row * height})">')
        parts += _frame(axes, title, step)
        parts += [_curve(axes, run, colours[name]) for name, runs in curves.items() for run in runs]
        parts.append("</g>")
    return "\n".join([*parts, "</svg>\n"])


def _step(extent: float) -> float:
    """A round distance between ticks, of which `extent` holds at most five."""
    decade = 10.0 ** math.floor(math.log10(max(extent, 1) / 5))
    return next(decade * factor for factor in (1, 2, 5, 10) if extent <= 5 * decade * factor)


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(printable(text))}</text>'


def _legend(colours: Mapping[str, str]) -> Iterator[str]:
    x = _LEFT
    for name, colour in colours.items():
        yield f'<path d="M{x} 14h20" stroke="{colour}" stroke-width="3"/>'
        yield _text(x + 26, 18, name)
        x += 50 + 7 * len(name)


def _frame(axes: _Axes, title: str, step: float) -> Iterator[str]:
    yield _text(_LEFT, _TOP - 10, f"{title}: instructions covered" if title else "Instructions covered")
    for tick in range(round(axes.covered / step) + 1):
        y = axes.y(tick * step)
        yield f'<path d="M{_LEFT} {y}H{axes.x(axes.seconds)}" stroke="#e5e7eb"/>'
        yield _text(_LEFT - 6, y + 4, f"{tick * step:,.8g}", "end")
    step = _step(axes.seconds)
    for tick in range(int(axes.seconds / step + 1e-9) + 1):
        yield _text(axes.x(tick * step), axes.y(0) + 17, f"{tick * step:g} s", "middle")


def _curve(axes: _Axes, run: Run, colour: str) -> str:
    """Steps, of which those that share a pixel's column are drawn as one."""
    levels = {axes.x(point.seconds): axes.y(point.covered) for point in run.progress}
    changes = (next(level) for _, level in groupby(levels.items(), key=lambda column: column[1]))
    steps = "".join(f"H{x}V{y}" for x, y in changes)
    end = axes.x(run.seconds if run.ended_by_itself else axes.seconds)
    path = f"M{axes.x(0)} {axes.y(0)}{steps}H{end}"
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="2" opacity=".85"/>'

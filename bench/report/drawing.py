"""What all plots share: colours, style, and their way into a page."""

from __future__ import annotations

import io
import logging
import os
from collections.abc import Callable
from typing import Any

GREY, BLUE, ORANGE = "#6b7280", "#0072b2", "#d55e00"
COLOURS = (GREY, BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_STYLE = {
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


def svg(draw: Callable[..., None], *data: Any) -> str:
    """Of what `draw` puts on a new figure, which it gets before `data`."""
    os.environ.pop("MPLBACKEND", None)  # A notebook's, which this Python may lack, would fail the import.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # It would tell the user about its font cache.
    # Late, since it is slow to load and must not be in the workers that are forked and timed.
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE, {"svg.hashsalt": draw.__name__}]):
        figure = Figure(figsize=(9, 4), layout="constrained")
        draw(figure, *data)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]

"""report.html: one file that loads nothing and runs nothing."""

from __future__ import annotations

import os
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from bench.report import tables
from bench.report.analysis import Analysis
from bench.report.markup import alarm, definitions, document, table, text

NO_PLOTS = "The plots need matplotlib: pip install '.[bench]', then run the same command again."


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def render(analysis: Analysis, invocations: list[dict[str, Any]], logs: Sequence[str] = ()) -> str:
    damage = [line for survey in analysis.surveys.values() for line in survey.damage]
    disagreements = analysis.disagreements()
    verdict = "" if disagreements else f"<strong>{text(tables.verdict(analysis))}</strong> "
    parts = [
        alarm("Disagreements: this run has failed", disagreements),
        alarm("Input that could not be read", damage),
        alarm("Unanswered", analysis.failures()),
        f"<h2>Summary</h2>\n<p>{verdict}{text(tables.method(analysis))}</p>",
        table(tables.summary(analysis)),
        f"<p>{text(tables.baseline(analysis, logs))}</p>",
        *(_plots(analysis) if can_plot() else [f"<p>{text(NO_PLOTS)}</p>"]),
        *_per_log(analysis),
        "<h2>Command, machine and versions</h2>",
        *map(_invocation, invocations),
    ]
    return document("MemSight benchmark", parts)


def _plots(analysis: Analysis) -> list[str]:
    os.environ.pop("MPLBACKEND", None)  # A notebook's, which this Python may lack, would fail the import.
    from bench.report import plots

    item = "log" if analysis.settings.whole_process else "query"
    sections = [
        ("Where the time goes", plots.figure_9,
         f"Each {item} is put in a decade by the baseline's time, as in Figure 9 of the MemSight paper."),
        ("Cactus plot", plots.cactus, "Lower and further to the right is better."),
        ("Against the baseline", plots.scatter,
         f"A {item} below the diagonal is faster than under the baseline. A cross went unanswered."),
    ]  # fmt: skip
    return [
        f"<h2>{title}</h2>\n<figure>{plots.svg(draw, analysis)}<figcaption>{caption}</figcaption></figure>"
        for title, draw, caption in sections[: 3 if len(analysis.configs) > 1 else 2]
    ]


def _per_log(analysis: Analysis) -> list[str]:
    baseline, *rivals = analysis.configs
    parts = [
        "<h2>By log</h2>\n<p>As in Table III of the MemSight paper. A load or store at a symbolic index "
        "counts once in each query that has it. The widest range is in cells; it is found with no solver, so "
        "it is an upper bound, at most the array's size.</p>"
    ]
    for configs in [[baseline, rival] for rival in rivals] or [[baseline]]:
        parts.append(f"<h3>{text(' against '.join(reversed(configs)))}</h3>")
        parts.append(table(tables.per_log(analysis, configs, accesses=True)))
    return parts


def _invocation(invocation: dict[str, Any]) -> str:
    head = f"<p>{text(invocation['date'])}: <code>{text(invocation['command'])}</code></p>"
    return "\n".join([head, *map(definitions, invocation["machines"])])

"""report.html: one file that loads nothing and runs nothing."""

from __future__ import annotations

from html import escape
from importlib.util import find_spec
from typing import Any

from bench.report import tables
from bench.report.analysis import Analysis
from memsight.commands.display import printable

MOST_LINES = 200  # of one list; results.csv has them all
NO_PLOTS = "The plots need matplotlib: pip install '.[bench]', then run the same command again."

_HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>MemSight benchmark</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #111827; background: #fff; max-width: 64rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.2rem }
svg { width: 100%; height: auto }
figure { margin: 0 }
.has_costly_read { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #e5e7eb }
td { white-space: nowrap }
th:first-child, td:first-child { text-align: left }
.alarm { background: #fef2f2; border-left: 4px solid #b91c1c; padding: .1rem 1rem }
.alarm h2 { margin-top: 1rem }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem }
dd { margin: 0 }
dt, figcaption { color: #4b5563 }
</style>
</head>
<body>
<h1>MemSight benchmark</h1>"""


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def render(analysis: Analysis, invocations: list[dict[str, Any]]) -> str:
    damage = [line for survey in analysis.surveys.values() for line in survey.damage]
    disagreements = analysis.disagreements()
    verdict = "" if disagreements else f"<strong>{_text(tables.verdict(analysis))}</strong> "
    parts = [
        _HEAD,
        _alarm("Disagreements: this run has failed", disagreements),
        _alarm("Input that could not be read", damage),
        _alarm("Unanswered", analysis.failures()),
        f"<h2>Summary</h2>\n<p>{verdict}{_text(tables.method(analysis))}</p>",
        _table(tables.summary(analysis)),
        *(_plots(analysis) if can_plot() else [f"<p>{_text(NO_PLOTS)}</p>"]),
        *_per_log(analysis),
        "<h2>Command, machine and versions</h2>",
        *map(_invocation, invocations),
        "</body>\n</html>\n",
    ]
    return "\n".join(filter(None, parts))


def _text(text: object) -> str:
    return escape(printable(str(text)))


def _alarm(title: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - MOST_LINES:,} more"] if len(lines) > MOST_LINES else []
    items = "".join(f"<li>{_text(line)}</li>\n" for line in lines[:MOST_LINES] + more)
    return f'<section class="alarm"><h2>{title}</h2>\n<ul>\n{items}</ul></section>' if lines else ""


def _table(table: tables.Table) -> str:
    tags = ["th"] + ["td"] * (len(table) - 1)
    rows = [
        "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in row) + "</tr>\n"
        for tag, row in zip(tags, table, strict=True)
    ]
    return f'<div class="wide"><table>\n{"".join(rows)}</table></div>'


def _plots(analysis: Analysis) -> list[str]:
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
        parts.append(f"<h3>{_text(' against '.join(reversed(configs)))}</h3>")
        parts.append(_table(tables.per_log(analysis, configs, accesses=True)))
    return parts


def _invocation(invocation: dict[str, Any]) -> str:
    lists = [
        "<dl>"
        + "".join(f"<dt>{_text(name)}</dt><dd>{_text(fact)}</dd>" for name, fact in facts.items())
        + "</dl>"
        for facts in invocation["machines"]
    ]
    return f"<p>{_text(invocation['date'])}: <code>{_text(invocation['command'])}</code></p>\n" + "\n".join(
        lists
    )

"""The table that `memsight compare` prints, and its report.html."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from bench.compare import plot
from bench.compare.configurations import MEMSIGHT, STOCK, STOCK_BEST
from bench.compare.runner import Run, mean, solver_share
from bench.compare.verdict import Runs, bug_times
from bench.report.markup import alarm, bullets, definitions, document, table, text
from bench.tables import Table
from memsight.explain.findings import site
from memsight.explain.lines import costliest_lines
from memsight.explain.ranking import WORD_COLUMNS, line_table
from memsight.explain.sources import Sources
from rewriter.errors import InputError

MOST_LINES = 10
_CAPTION = "A line for each run. LLVM instructions, those of the C library included."
_COLOURS = {STOCK: plot.GREY, STOCK_BEST: plot.ORANGE, MEMSIGHT: plot.BLUE}
_PHASES = {"Solver": "#b91c1c", "KLEE's caches": "#fbbf24", "Interpreting, and all else": "#d1d5db"}


def folder_of(out: Path, config: str, repeat: int) -> Path:
    """KLEE's output folder in that run."""
    return out / "runs" / f"{config}-{repeat}"


def summary(runs: Runs) -> Table:
    """Means of the repeats."""
    rows = [["Configuration", "Seconds", "Covered", "Instructions", "Tests", "Bugs", "Solver's share"]]
    for config, own in runs.items():
        counts = [f"{round(mean(own, field), 1):,.12g}" for field in ("tests", "errors")]
        reach = [f"{mean(own, field):,.0f}" for field in ("covered", "instructions")]
        rows.append([config, f"{mean(own, 'seconds'):.2f}", *reach, *counts, f"{solver_share(own):.0%}"])
    return rows


class Conclusion(NamedTuple):
    verdict: list[str]  # its headline and then its grounds; empty if there are obstacles
    obstacles: list[str]
    notes: list[str]  # on the table


def render(runs: Runs, conclusion: Conclusion, out: Path, seconds: float, facts: Mapping[str, str]) -> str:
    verdict, obstacles, notes = conclusion
    parts = [alarm("No verdict", obstacles)]
    if verdict:
        parts += [f"<p><strong>{text(verdict[0])}</strong></p>", bullets(verdict[1:])]
    if runs:
        everything = [run for own in runs.values() for run in own]
        if all(run.ended_by_itself for run in everything):
            seconds = max(run.seconds for run in everything)
        colours = {config: _COLOURS[config] for config in runs}
        parts += [
            table(summary(runs)),
            bullets(notes),
            "<h2>Coverage over time</h2>",
            f"<figure>{plot.coverage_svg({'': runs}, colours, seconds)}"
            f"<figcaption>{_CAPTION}</figcaption></figure>",
            "<h2>Where each run's time went</h2>",
            _bars(everything),
            *_bugs(runs),
            *_costliest(runs, out),
        ]
    return document("Does MemSight help?", [*parts, "<h2>Commands and machine</h2>", definitions(facts)])


def _bars(runs: list[Run]) -> str:
    longest = max(run.seconds for run in runs)
    rows = []
    for run in runs:
        rest = max(0.0, run.seconds - run.solver_seconds - run.cache_seconds)
        phases = zip(_PHASES.items(), (run.solver_seconds, run.cache_seconds, rest), strict=True)
        pieces = "".join(
            f'<span title="{text(name)}: {time:.2f} s" '
            f'style="width:{time / longest:.2%};background:{colour}"></span>'
            for (name, colour), time in phases
        )
        rows.append(
            f'<dt>{text(run.config)}, run {run.repeat + 1}</dt><dd class="bar">{pieces}</dd>'
            f"<dd>{run.solver_seconds:.1f} of {run.seconds:.1f} s in the solver</dd>"
        )
    legend = " ".join(
        f'<span style="color:{colour}">■</span> {text(name)}' for name, colour in _PHASES.items()
    )
    return f'<figure><dl class="bars">{"".join(rows)}</dl><figcaption>{legend}</figcaption></figure>'


def _bugs(runs: Runs) -> Iterator[str]:
    bugs = {site(bug): bug for own in runs.values() for run in own for bug in run.bugs}
    if bugs:
        rows = [["Bug", *runs]]
        for name, bug in sorted(bugs.items()):
            title = f"{bug['file']}:{bug['line']}: {bug['message']}"
            rows.append([title, *(_finders(name, own) for own in runs.values())])
        yield "<h2>Bugs, and the runs that found them</h2>"
        yield table(rows)


def _finders(bug_site: str, runs: list[Run]) -> str:
    times = [found[bug_site] for found in map(bug_times, runs) if bug_site in found]
    return f"{len(times)} of {len(runs)}" + (f", after {fmean(times):.2f} s" if times else "")


def _costliest(runs: Runs, out: Path) -> Iterator[str]:
    yield "<h2>The costliest lines</h2>\n<p>By the solver's time, in each configuration's first run.</p>"
    for config, own in runs.items():
        folder = str(folder_of(out, config, own[0].repeat))
        yield f"<h3>{text(config)}</h3>"
        if own[0].stalled_seconds:
            yield f"<p>It was killed, so its last {own[0].stalled_seconds:.0f} s are in no line.</p>"
        try:
            lines = costliest_lines(folder)
        except InputError as error:
            yield f"<p>{text(error)}</p>"
        else:
            rows = line_table(lines, Sources(folder), MOST_LINES)
            yield table(rows, WORD_COLUMNS) if lines else "<p>No query reached the solver.</p>"

"""A hunt's report.html."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bench.compare.plot import COLOURS, coverage_svg
from bench.compare.runner import Point
from bench.hunt import sizes
from bench.hunt.folder import JobRecord, Key, State, key
from bench.report.markup import MOST_LINES, bullets, definitions, document, table, text
from memsight.explain import error_reports
from memsight.explain.findings import Bug
from memsight.explain.lines import Function

MOST_FUNCTIONS = 20
ALL = "all jobs"


class _Curve(NamedTuple):
    progress: list[Point]
    covered: int
    seconds: float
    ended_by_itself: bool = True


def render(state: State, baseline: set[Key], facts: dict[str, str], notes: list[str]) -> str:
    losses = [
        [each["kind"], _place(each["file"], each["line"]), f"{each['paths']:,}", each["remedy"]]
        for each in state.losses
    ]
    unreached = [
        [error_reports.readable(each.name), _place(each.file, each.line), f"{each.size:,}"]
        for each in _unreached(state)
    ]
    jobs = [_job(number, job) for number, job in enumerate(state.jobs, 1)]
    parts = [
        f"<p>{text(summary(state, baseline))}</p>",
        "<h2>Bugs</h2>",
        *([_bug(bug, "known" if key(bug) in baseline else "new") for bug in state.bugs] or ["<p>None.</p>"]),
        *(["<h2>Fixed</h2>", *(_bug(bug, "fixed") for bug in state.fixed)] if state.fixed else []),
        _section("Losses", ["Kind", "Where", "Paths, at least", "What to do"], losses, (1, 3)),
        f"<h2>Coverage</h2>\n<figure>{_plot(state)}<figcaption>Each job's own, in the colour of its search."
        " Libraries count too.</figcaption></figure>",
        _section(
            "The largest functions that were never reached",
            ["Function", "Where", "Instructions"],
            unreached,
            (1,),
        ),
        _section(
            "Jobs",
            ["Job", "Search", "Seeds", "From, s", "To, s", "First to cover", "Ending"],
            jobs[-MOST_LINES:],
            (1, 6),
        ),
        "<h2>This run</h2>",
        definitions(facts),
        bullets(notes),
    ]
    return document("memsight hunt", parts)


def summary(state: State, baseline: set[Key]) -> str:
    new = sum(key(bug) not in baseline for bug in state.bugs)
    bugs = _count(len(state.bugs), "bug", "bugs") + (f" ({new} new)" if baseline else "")
    fixed = f", {len(state.fixed)} fixed" if state.fixed else ""
    losses = _count(len(state.losses), "loss", "losses")
    return f"{state.seconds:.0f} s, {len(state.covered):,} instructions covered, {bugs}{fixed}, {losses}"


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def _place(file: object, line: object) -> str:
    return f"{file}:{line}" if file else "unknown"


def _section(title: str, header: list[str], rows: list[list[str]], words: Sequence[int]) -> str:
    return f"<h2>{title}</h2>\n{table([header, *rows], words) if rows else '<p>None.</p>'}"


def _bug(bug: Bug, status: str) -> str:
    facts = {
        "Status": status,
        "Kind": bug["kind"],
        "Stack": " ← ".join(
            f"{each['function']} ({_place(each['file'], each['line'])})" for each in bug["stack"]
        ),
        "Found after": f"{bug['seconds']} s",
        "Input": bug["input"] or "none: KLEE could not write its test",
        "Test": bug["test"] or "none",
    }
    return f"<h3>{text(_place(bug['file'], bug['line']))}: {text(bug['message'])}</h3>\n{definitions(facts)}"


def _job(number: int, job: JobRecord) -> list[str]:
    times = f"{job['start']:.1f}", f"{job['end']:.1f}"
    return [str(number), job["search"], f"{job['seeds']:,}", *times, f"{job['gained']:,}", job["ending"]]


def _unreached(state: State) -> list[Function]:
    covered = sorted(state.covered)
    missed = [
        function
        for function in map(Function._make, state.functions)
        if bisect_left(covered, function.first) == bisect_left(covered, function.last + 1)
        and not error_reports.is_library(function.file)
        and not function.name.startswith((sizes.PREFIX, "klee_"))
    ]
    return sorted(missed, key=lambda function: -function.size)[:MOST_FUNCTIONS]


def _plot(state: State) -> str:
    def curve(progress: Iterable[tuple[float, int]], end: float) -> _Curve:
        points = [Point(seconds, 0, covered) for seconds, covered in progress]
        return _Curve(points, points[-1].covered if points else 0, end)

    curves: dict[str, list[_Curve]] = {}
    for job in state.jobs:
        curves.setdefault(job["search"], []).append(curve(job["progress"], job["end"]))
    colours = dict(zip(curves, [colour for colour in COLOURS if colour != "#000000"] * 2, strict=False))
    curves[ALL] = [curve(state.progress, state.seconds)]
    return coverage_svg({"": curves}, {ALL: "#000000"} | colours, max(state.seconds, 1))

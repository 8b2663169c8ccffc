"""The tables, as rows of plain text. The first row is the header."""

from __future__ import annotations

import re

from bench.campaign.records import ANSWERED, TIMEOUT
from bench.report.analysis import Analysis, Speedup, Time, speedup
from memsight.explain.survey import Survey

Table = list[list[str]]


def _digits(number: float, least: int) -> str:
    return f"{number:.{least if number >= 1 else least + 1}f}" if number >= 0.01 else f"{number:.2g}"


def time_text(time: Time) -> str:
    return ("≥ " if time.lower_bound else "") + _digits(time.mean, 2)


def speedup_text(found: Speedup | None) -> str:
    if found is None:
        return "n/a"
    places = 1 if found.ratio >= 10 else 2 if found.ratio >= 0.1 else 4
    text = f"{found.bound} {found.ratio:.{places}f}×".strip()
    if found.interval is not None:
        text += f" [{found.interval[0]:.{places}f}, {found.interval[1]:.{places}f}]"
    return text


def _comparison(times: list[Time]) -> list[str]:
    cells = [time_text(times[0])]
    for rival in times[1:]:
        cells += [time_text(rival), speedup_text(speedup(times[0], rival))]
    return cells


def _counts(surveys: list[Survey]) -> list[int]:
    return [
        sum(survey.queries for survey in surveys),
        sum(survey.loads for survey in surveys),
        max(survey.widest_load for survey in surveys),
        sum(survey.stores for survey in surveys),
        max(survey.widest_store for survey in surveys),
    ]


def per_log(analysis: Analysis, configs: list[str], accesses: bool = False) -> Table:
    """`configs` starts with the baseline. With `accesses` it has the columns of the paper's Table III."""
    header = ["Log", "Queries", "Symbolic loads", "Widest load", "Symbolic stores", "Widest store"]
    table = [[*header[: 6 if accesses else 2], f"{configs[0]} (s)"]]
    for config in configs[1:]:
        table[0] += [f"{config} (s)", "Speed-up"]
    surveys = list(analysis.surveys.values())
    counts = [_counts([survey]) for survey in surveys] + [_counts(surveys)]
    times = [[analysis.times[log, config] for config in configs] for log in analysis.surveys]
    times.append([analysis.total(config) for config in configs])
    for name, numbers, row in zip([*analysis.surveys, "Total"], counts, times, strict=True):
        table.append([name, *(f"{n:,}" for n in numbers[: 5 if accesses else 1]), *_comparison(row)])
    return table


def summary(analysis: Analysis) -> Table:
    """The counts are summed over the repeats."""
    table = [["Configuration", "Answered", "Timeouts", "Failed", "Time (s)", "Speed-up"]]
    baseline = analysis.total(analysis.configs[0])
    for config, results in analysis.results.items():
        answered = sum(results[result] for result in ANSWERED)
        counts = answered, results[TIMEOUT], results.total() - answered - results[TIMEOUT]
        time = analysis.total(config)
        gain = "baseline" if config == analysis.configs[0] else speedup_text(speedup(baseline, time))
        table.append([config, *(f"{count:,}" for count in counts), time_text(time), gain])
    return table


def verdict(analysis: Analysis) -> str:
    """Failing fast must not win, so answering the most comes first."""

    def rank(config: str) -> tuple[int, float]:
        return -sum(analysis.results[config][result] for result in ANSWERED), analysis.total(config).mean

    best = min(analysis.configs, key=rank)
    among = " of those that answer the most" if len({rank(c)[0] for c in analysis.configs}) > 1 else ""
    return f"Fastest{among}: {best}."


def method(analysis: Analysis) -> str:
    settings = analysis.settings
    timed = "whole processes, start to exit" if settings.whole_process else "sums over the queries"
    text = f"Times are {timed}; "
    if analysis.repeats == 1:
        text += "one repeat, so no confidence intervals."
    else:
        text += f"means of {analysis.repeats} repeats, with 95% confidence intervals in brackets."
    if any(time.lower_bound for time in analysis.times.values()):
        limit = settings.cutoff or settings.timeout
        text += " ≥ marks a time in which not every query was answered"
        text += f"; a timeout counts at its limit, {limit:g} s." if limit else "."
    return text


def markdown(table: Table) -> str:
    """Aligned, so that it reads in a terminal too."""
    rows = [[re.sub(r"[\\|`*<&]|\](?=[(\[])|\b_|_\b", r"\\\g<0>", cell) for cell in row] for row in table]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    aligned = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in aligned)

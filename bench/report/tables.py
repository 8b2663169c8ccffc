"""The tables, as rows of plain text. The first row is the header."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from bench.report.analysis import Analysis, Speedup, Time, is_slower, speedup
from bench.tables import Table
from bench.tasks.configuration import KLEAVER, SMTLIB
from bench.tasks.records import TIMEOUT
from memsight.explain.survey import Survey

MOST_NAMED = 3  # logs in a suggested command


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
        text += f" [{found.interval.low:.{places}f}, {found.interval.high:.{places}f}]"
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
        answered = analysis.answered(config)
        counts = answered, results[TIMEOUT], results.total() - answered - results[TIMEOUT]
        time = analysis.total(config)
        gain = "baseline" if config == analysis.configs[0] else speedup_text(speedup(baseline, time))
        table.append([config, *(f"{count:,}" for count in counts), time_text(time), gain])
    return table


def verdict(analysis: Analysis) -> str:
    """Failing fast must not win, so only those that answer the most are in the race."""
    answered = {config: analysis.answered(config) for config in analysis.configs}
    racing = [config for config in analysis.configs if answered[config] == max(answered.values())]
    best, *others = sorted(racing, key=lambda config: analysis.total(config).mean)
    among = " of those that answer the most" if len(racing) < len(answered) else ""
    if not others:
        return f"Fastest{among}: {best}." if among else f"Only {best} was measured."
    if analysis.repeats == 1:
        return f"Lowest time{among}: {best}. One repeat cannot tell that from a tie; add --repeat 5."
    lowest, base = analysis.total(best), analysis.total(analysis.configs[0])
    tied = [config for config in others if not is_slower(analysis.total(config), lowest, base)]
    if tied:
        return f"A tie{among}: {', '.join([best, *tied])}. Their differences are within the noise."
    return f"Fastest{among}: {best}."


def baseline(analysis: Analysis, logs: Sequence[str]) -> str:
    """What the speed-ups are measured against. `logs` are the command's arguments."""
    name = analysis.configs[0]
    if name == KLEAVER:
        return "The baseline is kleaver, KLEE's own solver, at its fastest flags."
    if name.startswith(f"{SMTLIB}:"):
        return f"The baseline, {name}, is that solver's own process."
    arrays = ", with arrays left to the solver" if "arrays" in name.split(":") else ""
    text = f"The baseline, {name}, is MemSight itself{arrays}. It is not KLEE's time."
    if KLEAVER in analysis.configs:
        return f"{text} The row of kleaver is that of KLEE's own solver."
    kquery = all(survey.language == "kquery" for survey in analysis.surveys.values())
    given = shlex.join(logs) if kquery and 0 < len(logs) <= MOST_NAMED else "LOG.kquery"
    return f"{text} To compare with KLEE's own solver: memsight bench {given} --config kleaver --config auto"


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

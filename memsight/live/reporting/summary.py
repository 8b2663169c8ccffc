"""The run record, as a person reads it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from memsight.display import Summary, duration, printable, shares_of_time, source_place
from memsight.explain.findings import Bug, describe_loss
from memsight.installation import slowness

MOST_STEPS = 5
MOST_FINDINGS = 5  # of bugs, and of losses


def say(text: str) -> None:
    with suppress(OSError):  # A message that cannot be written must not end KLEE's run.
        os.write(2, f"memsight: {text}\n".encode(errors="backslashreplace"))


def lines(record: dict[str, Any]) -> Iterator[str]:
    seconds = record["seconds"]
    yield _totals(record)
    if chain := record["chain"]:
        yield (
            f"KLEE's {chain['queries']} questions were first looked up among earlier answers, "
            f"in another {duration(chain['seconds'])}; only new ones became queries, "
            f"and {chain['by_kernel']} of those were settled in KLEE's own process"
        )
    if record["slowest"]:
        yield "slowest: " + ", ".join(map(_slow_query, record["slowest"]))
    if query := record["unfinished"]:
        yield f"query {query['index']} was cut off after {duration(query['seconds'])}"
    if record["lines"]:
        caveat = ", with the wait for --verify" if record["lines_include_verifying"] else ""
        yield f"costliest lines{caveat}: " + ", ".join(map(_source_line, record["lines"]))
    if record["queries"]:
        yield f"the queries' time went to: {_steps(record['seconds_by'])}"
    yield from _solver_lines(record)
    if record["queries"] and record["solver_peak_mb"]:
        yield f"the solver's peak memory: {record['solver_peak_mb']} MB"
    if record["resends"]:
        yield f"queries resent after the loss of a worker: {record['resends']}"
    if record["log"]:
        yield (
            f"recording {printable(record['log'])} added {duration(seconds['recording'])} to the run, "
            f"and took {duration(seconds['recorder'])} in a process of its own"
        )
    if warning := slowness():
        yield warning
    yield from _listed("bug", record["bugs"], _bug)
    yield from _listed("loss", record["losses"], describe_loss)


def _listed(title: str, findings: list[Any], describe: Callable[[Any], str]) -> Iterator[str]:
    for finding in findings[:MOST_FINDINGS]:
        yield f"{title}: {printable(describe(finding))}"
    if len(findings) > MOST_FINDINGS:
        yield f"{title}: {len(findings) - MOST_FINDINGS} more in memsight.json"


def _bug(bug: Bug) -> str:
    place = f"{bug['file']}:{bug['line']} in {bug['function']}" if bug["file"] else bug["function"]
    text = f"{place.removesuffix(' in ')}: {bug['message']}"
    if bug["test"] and bug["seconds"] is not None:
        text += f" ({bug['test']}, after {duration(bug['seconds'])})"
    return text


def _totals(record: dict[str, Any]) -> str:
    total, seconds = record["queries"], record["seconds"]
    text = f"{total} {'query' if total == 1 else 'queries'} took {duration(seconds['queries'])}"
    text += f" of the run's {duration(seconds['run'])}"
    results = {result: record["results"][result] for result in ("sat", "unsat")} | record["failures"]
    counts = ", ".join(f"{count} {result}" for result, count in results.items() if count)
    return f"{text}: {counts}" if counts else text


def _slow_query(query: dict[str, Any]) -> str:
    return f"query {query['index']} ({query['result']}) {duration(query['seconds'])}"


def _source_line(line: dict[str, Any]) -> str:
    return f"{source_place(line)} {duration(line['seconds'])}"


def _steps(seconds: dict[str, float]) -> str:
    """The costliest steps. The run record has them all."""
    ranked = sorted(((step, time) for step, time in seconds.items() if time), key=lambda step: -step[1])
    text, rest = shares_of_time(dict(ranked[:MOST_STEPS])), sum(time for _, time in ranked[MOST_STEPS:])
    return f"{text}, the rest {duration(rest)}" if rest else text


def _solver_lines(record: dict[str, Any]) -> list[str]:
    """In the words of `memsight solve`."""
    summary = Summary()
    for name, share in record["solvers"].items():
        summary.solver_queries[name], summary.solver_seconds[name] = share["queries"], share["seconds"]
    summary.by_clock, found = record["by_clock"], record["verification"]
    if not record["verifies_in_background"]:
        summary.verifications = {finding: found[finding] for finding in summary.verifications}
        return summary.solver_lines()
    counts = "{confirmed} verified, {disputed} disputed, {unfinished} not finished, {unchecked} not checked"
    return [*summary.solver_lines(), f"verify: {counts.format(**found)}, of {sum(found.values())} unsat"]

"""Advice on what to try next, from a run that has ended. Where the cause is in doubt, there is none."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from memsight.display import duration, percentage, source_place
from memsight.explain import klee_output, whole_run
from memsight.explain.klee_output import Sample

SHORT_RUN = 5.0  # seconds of exploring; a shorter run's times tell nothing
STALL_SHARE = 1 / 3  # of the exploring, in one query
LEAST_STALL = 2.0  # seconds, of a query that never got its answer
LEAST_ANSWERED_STALL = 10.0  # seconds; a shorter wait is better than losing the path to a timeout
LONGEST_TIMEOUT = 30  # seconds
_UNANSWERED = ("cut off", "unfinished")


class Circumstances(NamedTuple):
    """What the run record does not hold."""

    folder: Path
    has_time_limit: bool  # on each query
    waits_for_verifying: bool
    was_interrupted: bool


def lines(record: dict[str, Any], run: Circumstances) -> list[str]:
    """The remedy for each kind of loss, and at most two lines on how the time was spent."""
    slowest, exploring = next(iter(record["slowest"]), None), record["seconds"]["exploring"]
    verifying = record["seconds_by"].get("verifying", 0.0)
    if exploring >= SHORT_RUN and verifying > exploring / 2:
        share = percentage(verifying / record["seconds"]["run"])
        found: list[str | None] = [
            f"KLEE waited for --verify for {share} of the run; with --verify-background it never waits"
        ]
    elif slowest and slowest["seconds"] >= STALL_SHARE * exploring:
        found = [_stall(slowest, record, run)]  # It also explains why coverage stood still.
    elif exploring >= SHORT_RUN:
        samples = klee_output.samples(run.folder)
        times = whole_run.from_record(record, samples[-1] if samples else None)
        found = [_plateau(samples, run), _little_solving(times)]
    else:
        found = []
    remedies = {loss["kind"]: f"for the {loss['kind']} loss: {loss['remedy']}" for loss in record["losses"]}
    return [f"advice: {line}" for line in (*remedies.values(), *found) if line]


def _stall(query: dict[str, Any], record: dict[str, Any], run: Circumstances) -> str | None:
    seconds = query["seconds"]
    least = LEAST_STALL if query["result"] in _UNANSWERED else LEAST_ANSWERED_STALL
    # --timeout does not limit --verify, and any query but a `sat` one may have spent its time there.
    may_be_verifying = run.waits_for_verifying and query["result"] != "sat"
    if seconds < least or not query["may_fail"] or run.has_time_limit or may_be_verifying:
        return None
    timeout = min(max(round(seconds / 10), 1), LONGEST_TIMEOUT)
    share = percentage(seconds / record["seconds"]["run"])
    return (
        f"one query{_place_of(query, record)} took {share} of the run; "
        f"try --timeout={timeout}, so that KLEE gives up such a query and goes on"
    )


def _place_of(query: dict[str, Any], record: dict[str, Any]) -> str:
    """KLEE keeps times by line, not by query, so the place is known only if just one line cost that much."""
    if record["status"] != 0:  # KLEE may have ended without billing the query.
        return ""
    suspects = [line for line in record["lines"] if line["seconds"] >= 0.99 * query["seconds"]]
    return f", at {source_place(suspects[0])}," if len(suspects) == 1 else ""


def _plateau(samples: list[Sample], run: Circumstances) -> str | None:
    folder = run.folder
    was_halted = (
        run.was_interrupted
        or klee_output.ran_out_of_time(folder)
        or klee_output.wrote_unfinished_paths(folder)
    )
    if not was_halted or not samples or not samples[-1].covered:
        return None
    grown = next(sample.seconds for sample in samples if sample.covered == samples[-1].covered)
    # Exploring ends at the last instruction. After that KLEE only writes tests.
    halted = next(sample.seconds for sample in samples if sample.instructions == samples[-1].instructions)
    if halted < SHORT_RUN or grown > halted / 2:
        return None
    return (
        f"coverage stopped growing within the first {duration(grown)} of {duration(halted)}; "
        "before a longer run, try another --search or other symbolic inputs"
    )


def _little_solving(times: whole_run.WholeRun) -> str | None:
    if not times.is_solving_negligible():
        return None
    share = percentage(times.solving / times.seconds)
    return f"solving was {share} of the run, so no solver can make it much faster"

"""The solver's time by source line, from the `run.istats` that every run of KLEE leaves.

The file has Callgrind's format: a row of counters for each instruction, under `fl=FILE` and `fn=FUNCTION`.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from typing import NamedTuple

from memsight.explain.halt import Cost, Row, halts_share
from rewriter.errors import InputError

HALT = "(tests written at the halt)"  # in place of a function
_POSITIONS = [b"instr", b"line"]  # the two columns before the counters
_EVENTS = re.compile(rb"^events: (.*)$", re.MULTILINE)
_ROW = re.compile(rb"^(\d.*)\n", re.MULTILINE)


class Line(NamedTuple):
    """Without debug information `file` is empty and `line` is 0, so that this stands for a whole function."""

    file: str
    line: int
    function: str
    seconds: float
    queries: int  # that the solver answered, after KLEE's caches


class _Place(NamedTuple):
    file: str
    line: int
    function: str


def costliest_lines(folder: str) -> list[Line]:
    """Each line that cost the solver any time, costliest first. Raises InputError."""
    path = os.path.join(folder, "run.istats")
    text = _read(path)
    columns = _columns(text, path, b"Qtime")
    places, rows = _costly_rows(text, columns)
    costs = [Cost.of(row) for row in rows]
    if share := halts_share(folder, rows):
        last, cost = share
        costs[last] = Cost(costs[last].microseconds - cost.microseconds, costs[last].queries - cost.queries)
        places.append(_Place("", 0, HALT))
        costs.append(cost)
    microseconds: Counter[_Place] = Counter()
    queries: Counter[_Place] = Counter()
    for place, cost in zip(places, costs, strict=True):
        microseconds[place] += cost.microseconds
        queries[place] += cost.queries
    lines = [Line(*place, time / 1e6, queries[place]) for place, time in microseconds.items() if time]
    return sorted(lines, key=lambda line: (-line.seconds, line.file, line.line))


def covered_instructions(folder: str) -> int:
    """Slower than asking `run.stats`, which KLEE may have been told not to write. Raises InputError."""
    path = os.path.join(folder, "run.istats")
    text = _read(path)
    records = _records(_columns(text, path, b"Icov"), b"Icov")
    return sum(record["row"] is not None for record in records.finditer(text))


def _costly_rows(text: bytes, columns: list[bytes]) -> tuple[list[_Place], list[Row]]:
    """Those of the instructions that cost the solver any time, and where each is."""
    file = function = b""
    places, rows = [], []
    for record in _records(columns, b"Qtime").finditer(text):
        if record["file"] is not None:
            file = record["file"]
        elif record["function"] is not None:
            function = record["function"]
        elif record["row"] is not None:
            rows.append(dict(zip(columns, map(int, record["row"].split()), strict=True)))
            places.append(_Place(os.fsdecode(file), rows[-1][b"line"], os.fsdecode(function)))
    return places, rows


def _read(path: str) -> bytes:
    if not os.path.isfile(path):
        raise InputError("no such file; KLEE writes it unless it has --output-istats=false", file=path)
    try:
        with open(path, "rb") as file:
            return file.read().replace(b"\r\n", b"\n")
    except OSError as error:
        raise InputError(error.strerror or str(error), file=path) from None


def _columns(text: bytes, path: str, counter: bytes) -> list[bytes]:
    """Their order differs from one build of KLEE to the next."""
    if not text.strip():
        raise InputError("it is empty; KLEE ended before it wrote its statistics", file=path)
    events = _EVENTS.search(text)
    if events is None or counter not in events[1].split():
        raise InputError(
            f"it is not KLEE's statistics: no `events:` line names {counter.decode()}", file=path
        )
    columns = _POSITIONS + events[1].split()
    row = _ROW.search(text)
    if row is not None and len(row[1].split()) != len(columns):
        raise InputError("it is damaged: its rows do not match its `events:` line", file=path)
    return columns


def _records(columns: list[bytes], counter: bytes) -> re.Pattern[bytes]:
    """In most rows `counter` is 0, and the pattern passes over those without a step in Python."""
    before = columns.index(counter)
    after = len(columns) - before - 1
    row = rb"(?:\d{1,20} ){%d}[1-9]\d{0,19}(?: \d{1,20}){%d}" % (before, after)
    # The row after `calls=` sums up all that the call led to, which the callee's own rows hold too.
    call = rb"calls=.*\n.*"
    return re.compile(rb"\n(?:fl=(?P<file>.*)|fn=(?P<function>.*)|%b|(?P<row>%b) *(?=\n))" % (call, row))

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
_POSITION = re.compile(rb"^(\d+) (\d+) ", re.MULTILINE)
_FILE = re.compile(rb"^fl=(.*)", re.MULTILINE)


class Line(NamedTuple):
    """Without debug information `file` is empty and `line` is 0, so that this stands for a whole function."""

    file: str
    line: int
    function: str
    seconds: float
    queries: int  # that the solver answered, after KLEE's caches


class Function(NamedTuple):
    name: str
    file: str
    line: int
    size: int  # in instructions
    first: int  # the lines in `assembly.ll` of its first and its last
    last: int


class _Place(NamedTuple):
    file: str
    line: int
    function: str


def costliest_lines(folder: str) -> list[Line]:
    """Each line that cost the solver any time, costliest first. Raises InputError."""
    path = os.path.join(folder, "run.istats")
    text = _read(path)
    columns = _columns(text, path, b"Qtime")
    places, rows = _rows_with(b"Qtime", text, columns)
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
    return len(Statistics(folder).covered())


class Statistics:
    """One reading of the file. An instruction is known by its line in `assembly.ll`. Raises InputError."""

    def __init__(self, folder: str) -> None:
        path = os.path.join(folder, "run.istats")
        self._text = _read(path)
        self._columns = _columns(self._text, path, b"Icov")

    def covered(self) -> set[int]:
        rows = (record["row"] for record in _records(self._columns, b"Icov").finditer(self._text))
        return {int(row.partition(b" ")[0]) for row in rows if row}

    def by_line(self, counter: bytes) -> Counter[tuple[str, int]]:
        totals: Counter[tuple[str, int]] = Counter()
        for place, row in zip(*_rows_with(counter, self._text, self._columns), strict=True):
            totals[place.file, place.line] += row[counter]
        return totals

    def functions(self) -> list[Function]:
        before, *pieces = self._text.split(b"\nfn=")
        functions, file = [], b""
        for piece in pieces:
            file = [file, *_FILE.findall(before)][-1]
            name, _, before = piece.partition(b"\n")
            if rows := _POSITION.findall(before):
                first, last = int(rows[0][0]), int(rows[-1][0])
                line = next((int(line) for _, line in rows if int(line)), 0)
                size = len({instruction for instruction, _ in rows})
                functions.append(Function(os.fsdecode(name), os.fsdecode(file), line, size, first, last))
        return functions


def _rows_with(counter: bytes, text: bytes, columns: list[bytes]) -> tuple[list[_Place], list[Row]]:
    """Those of the instructions whose `counter` is above 0, and where each is."""
    file = function = b""
    places, rows = [], []
    for record in _records(columns, counter).finditer(text):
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

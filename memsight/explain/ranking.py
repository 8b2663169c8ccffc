"""Source lines and functions by the solver's time, as tables."""

from __future__ import annotations

from typing import NamedTuple

from memsight.display import duration, percentage
from memsight.explain.lines import HALT, Line
from memsight.explain.sources import Sources

MOST_CHARACTERS = 70  # of a line's text
WORD_COLUMNS = range(3, 6)  # of both tables; the others hold numbers


class Function(NamedTuple):
    file: str  # of its costliest line
    function: str
    seconds: float
    queries: int


def costliest_functions(lines: list[Line]) -> list[Function]:
    by_name: dict[str, list[Line]] = {}  # Linking has made the names unique.
    for line in lines:
        by_name.setdefault(line.function, []).append(line)
    functions = [
        Function(own[0].file, name, round(_seconds(own), 6), sum(line.queries for line in own))
        for name, own in by_name.items()
    ]
    return sorted(functions, key=lambda function: -function.seconds)


def _seconds(lines: list[Line]) -> float:
    return sum(line.seconds for line in lines)


def _cost(place: Line | Function, everything: float) -> list[str]:
    return [duration(place.seconds), percentage(place.seconds / everything), f"{place.queries:,}"]


def line_table(lines: list[Line], sources: Sources, most: int, whole: float = 0.0) -> list[list[str]]:
    """The first row is the header. Shares are of `whole` seconds, or else of all the lines'."""
    table = [["time", "share", "queries", "line", "function", "text"]]
    for line in lines[:most]:
        place = f"{line.file}:{line.line}" if line.line else line.file or "(no debug information)"
        if line.function == HALT:
            place = ""
        text = sources.text(line.file, line.line)
        if len(text) > MOST_CHARACTERS:
            text = text[: MOST_CHARACTERS - 3] + "..."
        table.append([*_cost(line, whole or _seconds(lines)), place, line.function, text])
    return table if any(row[-1] for row in table[1:]) else [row[:-1] for row in table]


def function_table(lines: list[Line], most: int, whole: float = 0.0) -> list[list[str]]:
    table = [["time", "share", "queries", "function", "file"]]
    for function in costliest_functions(lines)[:most]:
        table.append([*_cost(function, whole or _seconds(lines)), function.function, function.file])
    return table if any(line.file for line in lines) else [row[:-1] for row in table]

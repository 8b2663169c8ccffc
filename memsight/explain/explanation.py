"""The lines that `memsight explain` prints."""

from __future__ import annotations

import os
from collections.abc import Container, Sequence

from memsight.answer import Answer
from memsight.display import duration, percentage, printable
from memsight.explain.array_report import ArrayUse
from memsight.explain.lines import Line
from memsight.explain.ranking import WORD_COLUMNS, function_table, line_table
from memsight.explain.sources import Sources
from memsight.explain.whole_run import WholeRun

MOST_ARRAYS = 20
_HEADER = ("array", "kind", "size", "write depth", "symbolic loads", "index range", "encoding", "ITE nodes")
_LEFT = (0, 1, 6)  # the columns that hold words
_NO_DEBUG_INFORMATION = "No costly line has debug information; compile the program with -g to rank its lines."


def share_line(slowest: list[float], everything: float) -> str:
    which = "The slowest query took" if len(slowest) == 1 else f"The {len(slowest)} slowest queries took"
    return f"{which} {sum(slowest) / (everything or 1):.0%} of the time."


def query_lines(answer: Answer) -> list[str]:
    head = f"{printable(answer.file)}:{answer.line}: query {answer.index}: {answer.result}"
    head += f" in {duration(sum(answer.seconds.values()))}"
    if answer.statistics is None:
        return [f"{head} ({printable(answer.reason or '')})"]
    before, after = answer.statistics["terms_before"], answer.statistics["terms_after"]
    return [
        head,
        "  " + ", ".join(f"{phase} {duration(seconds)}" for phase, seconds in answer.seconds.items()),
        f"  {before:,} terms as written, {after:,} sent to the solver; settled by {', '.join(answer.stages)}",
    ]


def _row(use: ArrayUse) -> tuple[str, ...]:
    return (
        printable(use.name),
        "constant" if use.constant else "symbolic",
        "-" if use.size is None else str(use.size),
        str(use.depth),
        f"{use.symbolic_loads} of {use.loads}",
        f"{use.low}..{use.high}",
        use.encoding,
        str(use.ite_nodes),
    )


def aligned(table: Sequence[Sequence[str]], words: Container[int]) -> list[str]:
    """Indented. The columns in `words` are flush left."""
    from tabulate import tabulate

    rows = [[printable(cell) for cell in row] for row in table]
    sides = ["left" if column in words else "right" for column in range(len(rows[0]))]
    text = tabulate(rows, tablefmt="plain", colalign=sides, disable_numparse=True)
    return [f"  {line}" for line in text.splitlines()]


def array_table(uses: list[ArrayUse] | str) -> list[str]:
    """`uses` may be the reason for their absence."""
    if isinstance(uses, str):
        return [f"  Its arrays cannot be shown: {printable(uses)}"]
    if not uses:
        return ["  It reads no array."]
    lines = aligned([_HEADER, *map(_row, uses[:MOST_ARRAYS])], _LEFT)
    return lines + ([f"  and {len(uses) - MOST_ARRAYS} cheaper arrays"] if len(uses) > MOST_ARRAYS else [])


def run_lines(run: WholeRun) -> list[str]:
    parts = {"solving": run.solving, "KLEE's caches": run.caches, "verifying": run.verifying}
    shares = [
        f"{name} {duration(seconds)} ({percentage(seconds / run.seconds)})"
        for name, seconds in parts.items()
        if name == "solving" or seconds >= run.seconds / 100
    ]
    lines = [f"The run took {duration(run.seconds)}, of which {', '.join(shares)}."]
    if not run.is_complete:
        lines.append("KLEE was cut short or is still running, so its last queries may be missing here.")
    if run.is_solving_negligible():
        lines.append("Solving is too small a share to matter: no solver can make this run much faster.")
    return lines


def source_lines(lines: list[Line], folder: str, most: int, run: WholeRun | None) -> list[str]:
    """Where a run's solver time went."""
    read = f"Read {printable(os.path.join(folder, 'run.istats'))}"
    if not lines:
        return [f"{read}: no query reached the solver."]
    seconds, queries = sum(line.seconds for line in lines), sum(line.queries for line in lines)
    noun = "query" if queries == 1 else "queries"
    who = "solving and the wait for --verify" if run and run.lines_include_verifying else "the solver"
    head = f"{read}: {who} took {duration(seconds)} for {queries:,} {noun}."
    whole, basis = (run.seconds, "the whole run") if run else (seconds, "the solver's time")
    by_function = aligned(function_table(lines, most, whole), WORD_COLUMNS)
    functions = ["", f"The costliest functions, as shares of {basis}:", *by_function]
    if not any(line.line for line in lines):
        return [head, *functions, "", _NO_DEBUG_INFORMATION]
    by_line = aligned(line_table(lines, Sources(folder), most, whole), WORD_COLUMNS)
    return [head, "", f"The costliest lines, as shares of {basis}:", *by_line, *functions]


def legible(text: str) -> str:
    """The user's text with its layout, but with nothing else that a terminal would obey."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)

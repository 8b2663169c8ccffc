"""The lines that `memsight explain` prints."""

from __future__ import annotations

from memsight.answer import Answer
from memsight.commands.display import duration, printable
from memsight.explain.array_report import ArrayUse

MOST_ARRAYS = 20
_HEADER = ("array", "kind", "size", "write depth", "symbolic loads", "index range", "encoding", "ITE nodes")
_LEFT = (0, 1, 6)  # the columns that hold words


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


def array_table(uses: list[ArrayUse]) -> list[str]:
    if not uses:
        return ["  It reads no array."]
    rows = [_HEADER, *map(_row, uses[:MOST_ARRAYS])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "".join(f"  {cell:{'<' if place in _LEFT else '>'}{widths[place]}}" for place, cell in enumerate(row))
        for row in rows
    ]
    return lines + ([f"  and {len(uses) - MOST_ARRAYS} cheaper arrays"] if len(uses) > MOST_ARRAYS else [])


def legible(text: str) -> str:
    """The user's text with its layout, but with nothing else that a terminal would obey."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)

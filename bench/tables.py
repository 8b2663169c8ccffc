"""Writes a table as Markdown."""

from __future__ import annotations

import re

Table = list[list[str]]  # The first row is the header.
_MARKUP = re.compile(r"[\\|`*<&]|\](?=[(\[])|\b_|_\b")


def _rule(widths: list[int], _: list[str]) -> str:
    first, *others = ("-" * max(1, width - 3) for width in widths)  # A width includes the padding.
    return f"| {first}- |" + "".join(f" {dashes}: |" for dashes in others)


def markdown(table: Table) -> str:
    """Aligned, so that it reads in a terminal too. The cells are plain text, and stay so."""
    from tabulate import DataRow, TableFormat, tabulate  # Late, for a quick start.

    bars = DataRow("|", "|", "|")
    layout = TableFormat(_rule, None, None, None, bars, bars, padding=1, with_header_hide=None)
    rows = [[_MARKUP.sub(r"\\\g<0>", cell) for cell in row] for row in table]
    alignment = ["left"] + ["right"] * (len(rows[0]) - 1)
    # The header goes in as a row, since tabulate would widen each column beyond a header.
    text = tabulate(rows, tablefmt=layout, colalign=alignment, disable_numparse=True)
    rule, header, *body = text.split("\n")
    return "\n".join([header, rule, *body])

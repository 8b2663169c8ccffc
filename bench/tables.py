"""Writes a table as Markdown."""

from __future__ import annotations

import re

from tabulate import DataRow, TableFormat, tabulate

Table = list[list[str]]  # The first row is the header.
_MARKUP = re.compile(r"[\\|`*<&]|\](?=[(\[])|\b_|_\b")
_ROW = DataRow("|", "|", "|")


def _rule(widths: list[int], _: list[str]) -> str:
    first, *others = ("-" * max(1, width - 3) for width in widths)  # A width includes the padding.
    return f"| {first}- |" + "".join(f" {dashes}: |" for dashes in others)


_FORMAT = TableFormat(_rule, None, None, None, _ROW, _ROW, padding=1, with_header_hide=None)


def markdown(table: Table) -> str:
    """Aligned, so that it reads in a terminal too. The cells are plain text, and stay so."""
    rows = [[_MARKUP.sub(r"\\\g<0>", cell) for cell in row] for row in table]
    alignment = ["left"] + ["right"] * (len(rows[0]) - 1)
    # The header goes in as a row, since tabulate would widen each column beyond a header.
    text = tabulate(rows, tablefmt=_FORMAT, colalign=alignment, disable_numparse=True)
    rule, header, *body = text.split("\n")
    return "\n".join([header, rule, *body])

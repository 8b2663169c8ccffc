"""Matches a long run of one pattern in little memory."""

from __future__ import annotations

import re
from typing import Final

# `re` keeps a way back for each repetition of a group, and Python 3.10 has no possessive `*+` to drop them.
STRIDE: Final = 256


class Run:
    """Any number of `item`, one after another. An item must not match the empty text."""

    def __init__(self, item: str) -> None:
        self._stride = re.compile(f"(?:{item}){{1,{STRIDE}}}")

    def end(self, text: str, start: int) -> int:
        while stride := self._stride.match(text, start):
            start = stride.end()
            if start - stride.start() < STRIDE:  # Too short to have been cut off.
                break
        return start

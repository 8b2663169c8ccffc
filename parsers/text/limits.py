"""How large a query may be. Each limit has the option of the same name."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain
from typing import Any, Final

from parsers.text.names import decimal
from rewriter.errors import LimitError, past_limit

LONG_STATEMENT: Final = 100_000  # characters
UNCOUNTED_LEVELS: Final = 2  # The parentheses of the statement itself, and of a constant in it.
SHORT_LITERAL: Final = 600  # digits; Python can be set to convert no more than 640
MEMO_ENTRIES: Final = 1 << 16  # Only a huge query, which repeats little, fills a reader's memo.
_WORD_END: Final = re.compile(r"\)|, ")


class Limits:
    def __init__(
        self,
        max_size: int = 256 << 20,
        max_depth: int = 1_000_000,
        max_width: int = 1 << 22,
        max_terms: int = 4_000_000,
    ) -> None:
        self.max_size = max_size  # characters in one statement, and bytes in one requested array
        self.max_depth = max_depth
        self.max_width = max_width
        self.max_terms = max_terms

    def width(self, bits: int) -> int:
        if bits > self.max_width:
            raise past_limit("the bit width", min(bits, 1 << 62), self.max_width, "max-width")
        return bits

    def number(self, digits: str, radix: int) -> int:
        """The value of a literal. One too long for any width is refused before the slow conversion."""
        if len(digits) <= SHORT_LITERAL:
            return int(digits, radix)
        digits = digits.lstrip("0") or "0"
        self.width(int((len(digits) - 1) * math.log2(radix)) + 1)
        return decimal(digits) if radix == 10 else int(digits, radix)

    def depth(self, levels: int) -> None:
        if levels > self.max_depth:
            raise past_limit("the nesting depth", levels, self.max_depth, "max-depth")

    def nesting(self, text: str) -> None:
        """Refuses a long text whose parentheses are plainly too deep, before any term is built of it."""
        allowed = self.max_depth + UNCOUNTED_LEVELS
        depth = 0
        for start in range(0, len(text) if len(text) > LONG_STATEMENT else 0, LONG_STATEMENT):
            stretch = text[start : start + LONG_STATEMENT]
            opened = stretch.count("(")
            if depth + opened > allowed:
                steps = [1 if sign == "(" else -1 for sign in stretch if sign in "()"]
                if (deepest := depth + max(accumulate(steps, initial=0))) > allowed:
                    self.depth(deepest)
            depth += opened - stretch.count(")")


def make_room(memo: dict[Any, Any], most: int = MEMO_ENTRIES) -> None:
    """Call it before adding to a memo that only saves time."""
    if len(memo) >= most:
        memo.clear()


def words_of(text: str, split: Callable[[str], list[str]]) -> Iterable[str]:
    """`split(text)`. As words a text takes ten times its size, so a long one is split bit by bit."""
    return split(text) if len(text) <= LONG_STATEMENT else chain.from_iterable(map(split, _stretches(text)))


def _stretches(text: str) -> Iterator[str]:
    start = 0
    while boundary := _WORD_END.search(text, start + LONG_STATEMENT):
        yield text[start : boundary.end()]
        start = boundary.end()
    yield text[start:]


def raise_if_too_costly_to_place(error: Exception, text: str) -> None:
    """A long statement past a limit is refused at once; the grammar would take long to find the column."""
    if isinstance(error, LimitError) and len(text) > LONG_STATEMENT:
        raise error

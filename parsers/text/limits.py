"""How large a query may be. Each limit has the option of the same name."""

from __future__ import annotations

from rewriter.errors import LimitError, past_limit


class Limits:
    def __init__(
        self,
        max_size: int = 256 << 20,
        max_depth: int = 1_000_000,
        max_width: int = 65_536,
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

    def depth(self, levels: int) -> None:
        if levels > self.max_depth:
            raise past_limit("the nesting depth", levels, self.max_depth, "max-depth")


def raise_if_too_costly_to_place(error: Exception, text: str) -> None:
    """A long statement past a limit is refused at once; the grammar would take long to find the column."""
    if isinstance(error, LimitError) and len(text) > 100_000:
        raise error

"""What is known of a term's value. `rewriter.analysis.ranges` works it out."""

from __future__ import annotations


class Range:
    """Holds every value in [low, high] that has 0 at the bits of `zeros` and 1 at the bits of `ones`."""

    __slots__ = ("high", "low", "ones", "zeros")

    def __init__(self, low: int, high: int, zeros: int, ones: int) -> None:
        self.low = low
        self.high = high
        self.zeros = zeros
        self.ones = ones

    def holds(self, value: int) -> bool:
        return (
            self.low <= value <= self.high and not (value & self.zeros) and (value & self.ones) == self.ones
        )

    def is_empty(self) -> bool:
        """Whether its bounds or its bits contradict each other. It can miss that a range is empty."""
        return self.low > self.high or (self.zeros & self.ones) != 0

    def __repr__(self) -> str:
        return f"Range({self.low}, {self.high}, zeros={self.zeros:#x}, ones={self.ones:#x})"

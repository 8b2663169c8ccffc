"""The least and greatest value of a term, by asking the solver."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from memsight.symbolic_memory.terms import Terms
from rewriter.analysis import ranges
from rewriter.terms.range import Range

T = TypeVar("T")


def _farthest(beyond: Callable[[int], int | None], reached: int, limit: int) -> int:
    """The greatest value, known to be in [reached, limit]; `beyond(n)` gives one that is at least n."""
    step = 1
    while reached < limit:
        # The true range is usually far smaller than the static one, so steps start small and grow.
        # They never pass the middle of what is left, which makes this a bisection after a failed probe.
        probe = reached + min(step, (limit - reached + 1) // 2)
        found = beyond(probe)
        if found is None:
            limit = probe - 1
        else:
            reached = found
            step *= 16
    return reached


def solved_range(terms: Terms[T], constraints: Sequence[T], term: T, known: Range) -> Range:
    """`known`, which holds every value of `term`, cut down to its extremes under `constraints`."""
    width, stride = terms.width(term), ranges.stride(known)
    last = (known.high - known.low) // stride  # The search counts in strides, from `known.low`.

    def place(condition: T) -> int | None:
        value = terms.witness(term, constraints, condition)
        return None if value is None else (value - known.low) // stride

    def at_least(index: int) -> int | None:
        return place(terms.apply("bvule", terms.constant(known.low + index * stride, width), term))

    def at_most(index: int) -> int | None:
        return place(terms.apply("bvule", term, terms.constant(known.low + index * stride, width)))

    def negated_at_least(index: int) -> int | None:
        found = at_most(-index)
        return None if found is None else -found

    try:
        # Static ends are often exact, and then these two questions are the only ones.
        low, high = at_most(0), at_least(last)
        some = next((end for end in (low, high) if end is not None), None)
        some = at_least(0) if some is None else some
        if some is None:
            return known  # The path is dead.
        low = -_farthest(negated_at_least, -some, -1) if low is None else low
        high = _farthest(at_least, some, last - 1) if high is None else high
    except TimeoutError:
        return known
    return ranges.tightened(
        width, known.low + low * stride, known.low + high * stride, known.zeros, known.ones
    )

"""What the memory needs of a term type."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")


class Terms(Protocol[T]):
    """Builds, inspects and solves terms of type `T`: bit-vectors and conditions. Operators are SMT-LIB's."""

    def width(self, term: T) -> int:
        """The bits of a bit-vector, and 0 for a condition. Raises `TypeError` for anything else."""

    def identity(self, term: T) -> int:
        """A number that no different term has while this one lives. Terms built alike should share it."""

    def constant(self, value: int, width: int) -> T:
        """The bit-vector for `value`, which is in [0, 2**width)."""

    def fresh(self, width: int) -> T:
        """A bit-vector symbol that occurs nowhere else."""

    def extract(self, term: T, low: int, width: int) -> T:
        """`width` bits of `term`, from bit `low` upward."""

    def apply(self, operator: str, *operands: T) -> T:
        """`not`, `ite`, or one of `and`, `or`, `=`, `bvult`, `bvule`, `bvadd`, `bvsub`, `concat` on two."""

    def parts(self, term: T) -> tuple[str, int, Sequence[T]]:
        """The operator, a number and the operands.

        A bit-vector constant is `("constant", value, ())`, and the number of an `extract` is its lowest
        bit. Any other term may be reported as `("", 0, ())`, at the price of wider static ranges.
        """

    def witness(self, term: T, constraints: Sequence[T], condition: T) -> int | None:
        """A value of `term` where `constraints` and `condition` hold, or None if they never do.

        Raises `TimeoutError` if there is no solver or it gives up; the memory then keeps a wider range.
        """


def both(terms: Terms[T], left: T | None, right: T | None) -> T | None:
    """The conjunction of two conditions, where None is true."""
    if left is None or right is None:
        return right if left is None else left
    return terms.apply("and", left, right)


def combined(terms: Terms[T], operator: str, operands: Sequence[T]) -> T:
    """An associative operator over one or more operands, balanced because solvers recurse on depth."""
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    left, right = combined(terms, operator, operands[:half]), combined(terms, operator, operands[half:])
    return terms.apply(operator, left, right)

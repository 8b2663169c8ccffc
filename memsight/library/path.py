"""The path constraints, and the range of an address under them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Final, Generic, TypeVar

from memsight.library import bounds
from memsight.library.address import Address, equal, shape, shifted
from memsight.library.extremes import solved_range
from memsight.library.static import StaticRanges
from memsight.library.terms import Terms, combined
from rewriter.analysis import ranges
from rewriter.memory.intervals import Node, find, insert
from rewriter.terms.range import Range

T = TypeVar("T")

LOOSE: Final = 4096


@dataclass(slots=True, eq=False)
class _Link(Generic[T]):
    """A constraint in a list that forks share, with what it and the older ones imply."""

    constraint: T
    older: _Link[T] | None
    length: int
    bounds: Node[tuple[T, Range]] | None
    has_equality: bool


@dataclass(slots=True, eq=False)
class Path(Generic[T]):
    """The paper's π. Its constraints never change, so forks share it and all that it has worked out."""

    terms: Terms[T]
    loose: int  # The solver is asked about a static range whose ends are further apart than this.
    static: StaticRanges[T]
    newest: _Link[T] | None = None
    # The last answer for each base, and how many constraints there were then. It holds under more, too.
    solved: Node[tuple[Address[T], int]] | None = None

    @staticmethod
    def empty(terms: Terms[T], loose: int = LOOSE) -> Path[T]:
        return Path(terms, loose, StaticRanges(terms))

    def constraints(self) -> list[T]:
        return _since(self.newest, None)

    def assuming(self, condition: T) -> Path[T]:
        static, has_equality = self.static, self.newest is not None and self.newest.has_equality
        for operator, left, right in bounds.comparisons(self.terms, condition):
            static = bounds.narrowed(static, operator, left, right)
            has_equality |= operator == "="
        link = _Link(condition, self.newest, _length(self.newest) + 1, static.bounds, has_equality)
        return replace(self, static=static, newest=link)

    def merged(self, other: Path[T], guard: T, other_guard: T) -> Path[T]:
        """(guard and π) or (other_guard and π_other), with the shared constraints left outside."""
        shared = _shared(self.newest, other.newest)
        sides = [
            combined(self.terms, "and", [side_guard, *_since(side.newest, shared)])
            for side, side_guard in ((self, guard), (other, other_guard))
        ]
        static = StaticRanges(self.terms, None if shared is None else shared.bounds)
        return Path(self.terms, self.loose, static, shared).assuming(self.terms.apply("or", *sides))

    def allows(self, condition: T) -> bool:
        """False only if `condition` holds in no model of the constraints."""
        return self._satisfiable(condition) is not False

    def admits_both(self, guard: T, other_guard: T) -> bool:
        """True only if some model of the constraints satisfies both guards."""
        terms = self.terms
        for one, other in ((guard, other_guard), (other_guard, guard)):
            if terms.identity(terms.apply("not", one)) == terms.identity(other):
                return False
        return self._satisfiable(terms.apply("and", guard, other_guard)) is True

    def _satisfiable(self, condition: T) -> bool | None:
        try:
            return self.terms.witness(self.terms.constant(0, 1), self.constraints(), condition) is not None
        except TimeoutError:
            return None

    def locate(self, term: T) -> Address[T]:
        """`term` with its static range, or with the solver's if that is too loose."""
        address = shape(self.terms, term, self.static.of(term))
        if address.identity is None or address.range.high - address.range.low <= self.loose:
            return address
        place, length = (address.identity, 0, 0), _length(self.newest)
        earlier = find(self.solved, place)
        if earlier is not None:
            half = 1 << (address.width - 1)
            distance = (address.offset - earlier[0].offset + half) % (2 * half) - half
            moved = shifted(address.width, earlier[0].range, distance)
            met = ranges.meet(address.width, address.range, moved)
            address.range = address.range if met.is_empty() else met
            # A range that wraps around says nothing, but far from there the same base may not wrap.
            telling = moved.high - moved.low < half or abs(distance) <= LOOSE
            if (earlier[1] == length and telling) or met.high - met.low <= self.loose:
                return address
        address.range = solved_range(self.terms, self.constraints(), term, address.range)
        self.solved = insert(self.solved, place, (address, length))
        return address

    def forces_equal(self, new: Address[T], old: Address[T]) -> bool:
        """True only if two addresses with different bases are equal in every model of the constraints."""
        if self.newest is None or new.identity is None:
            return False
        # Narrow addresses stay clear of the solver unless there is an equality to follow.
        if not self.newest.has_equality and find(self.solved, (new.identity, 0, 0)) is None:
            return False
        if new.range.low < old.range.low or old.range.high < new.range.high:
            return False
        return not self.allows(self.terms.apply("not", equal(self.terms, new, old)))


def _length(link: _Link[T] | None) -> int:
    return 0 if link is None else link.length


def _shared(one: _Link[T] | None, other: _Link[T] | None) -> _Link[T] | None:
    while one is not None and other is not None and one is not other:
        if one.length >= other.length:
            one = one.older
        else:
            other = other.older
    return one if one is other else None


def _since(link: _Link[T] | None, ancestor: _Link[T] | None) -> list[T]:
    constraints = []
    while link is not None and link is not ancestor:
        constraints.append(link.constraint)
        link = link.older
    return constraints[::-1]

"""The path constraints, and the range of an address under them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Final, Generic, TypeVar

from memsight.symbolic_memory import bounds
from memsight.symbolic_memory.address import Address, equal, shape, shifted
from memsight.symbolic_memory.extremes import solved_range
from memsight.symbolic_memory.static import Bound, StaticRanges, tree_key
from memsight.symbolic_memory.terms import Terms, combined
from rewriter.analysis import ranges
from rewriter.memory.intervals import Node, find, insert

T = TypeVar("T")

LOOSE: Final = 4096  # addresses in a static range, beyond which the solver is asked for a tighter one


@dataclass(slots=True, eq=False)
class _Link(Generic[T]):
    """A constraint in a list that forks share, with what it and the older ones imply."""

    constraint: T
    older: _Link[T] | None
    length: int
    bounds: Node[Bound[T]] | None
    has_equality: bool


@dataclass(slots=True, eq=False)
class _Solved(Generic[T]):
    """An address whose range came from the solver. Later constraints may narrow it, but it stays true."""

    address: Address[T]
    constraints: int  # how many there were


@dataclass(slots=True, eq=False)
class PathCondition(Generic[T]):
    """The paper's π. Its constraints never change, so forks share it and all that it has worked out."""

    terms: Terms[T]
    loose: int  # The solver is asked about a static range whose ends are further apart than this.
    static: StaticRanges[T]
    newest: _Link[T] | None = None
    solved: Node[_Solved[T]] | None = None  # the latest for each base

    @staticmethod
    def empty(terms: Terms[T], loose: int = LOOSE) -> PathCondition[T]:
        return PathCondition(terms, loose, StaticRanges(terms))

    def constraints(self) -> list[T]:
        return _since(self.newest, None)

    def assuming(self, condition: T) -> PathCondition[T]:
        static, has_equality = self.static, self.newest is not None and self.newest.has_equality
        for comparison in bounds.comparisons(self.terms, condition):
            static = bounds.narrowed(static, comparison)
            has_equality |= comparison.operator == "="
        link = _Link(condition, self.newest, _length(self.newest) + 1, static.bounds, has_equality)
        return replace(self, static=static, newest=link)

    def merged(self, other: PathCondition[T], guard: T, other_guard: T) -> PathCondition[T]:
        """(guard and π) or (other_guard and π_other), with the shared constraints left outside."""
        shared = _shared(self.newest, other.newest)
        sides = [
            combined(self.terms, "and", [side_guard, *_since(side.newest, shared)])
            for side, side_guard in ((self, guard), (other, other_guard))
        ]
        static = StaticRanges(self.terms, None if shared is None else shared.bounds)
        return PathCondition(self.terms, self.loose, static, shared).assuming(self.terms.apply("or", *sides))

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
        earlier = find(self.solved, tree_key(address.identity))
        if earlier is not None and self._reuse(earlier, address):
            return address
        address.range = solved_range(self.terms, self.constraints(), term, address.range)
        self.solved = insert(self.solved, tree_key(address.identity), _Solved(address, _length(self.newest)))
        return address

    def _reuse(self, earlier: _Solved[T], address: Address[T]) -> bool:
        """Narrow `address` by an answer for the same base. Returns whether the solver can be spared."""
        half = 1 << (address.width - 1)
        distance = (address.offset - earlier.address.offset + half) % (2 * half) - half  # signed
        moved = shifted(address.width, earlier.address.range, distance)
        met = ranges.meet(address.width, address.range, moved)
        if not met.is_empty():
            address.range = met
        is_tight = met.high - met.low <= self.loose
        is_current = earlier.constraints == _length(self.newest)
        # A range that wraps around comes out as all addresses. At a distant offset it may not wrap.
        may_be_tighter = moved.high - moved.low >= half and abs(distance) > LOOSE
        return is_tight or (is_current and not may_be_tighter)

    def forces_equal(self, new: Address[T], old: Address[T]) -> bool:
        """True only if two addresses with different bases are equal in every model of the constraints."""
        if self.newest is None or new.identity is None:
            return False
        # A question is costly. It is asked only if the path has an equality, or the address needed one too.
        if not self.newest.has_equality and find(self.solved, tree_key(new.identity)) is None:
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

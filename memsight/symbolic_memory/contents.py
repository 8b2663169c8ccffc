"""The state of a memory, and the paper's operations on it. Arguments are located and checked already."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Final, Generic, TypeVar

from memsight.symbolic_memory.address import Address
from memsight.symbolic_memory.merge import Merger
from memsight.symbolic_memory.path import PathCondition
from memsight.symbolic_memory.reader import Background, Reader
from memsight.symbolic_memory.terms import Terms
from memsight.symbolic_memory.values import Byte, join
from memsight.symbolic_memory.writes import CopySource, Record, Writes, name_of

T = TypeVar("T")

RECENT_STORES: Final = 4  # Clean-up by solver costs a question for each, so it looks back only this far.


@dataclass(slots=True, eq=False)
class Contents(Generic[T]):
    """Every field is persistent, so a fork shares them all."""

    writes: Writes[T] = field(default_factory=Writes)
    implicit: Writes[T] = field(default_factory=Writes)
    latest: int = 0  # The clock of writes, which counts up.
    earliest: int = 0  # The clock of implicit writes, which counts down.
    recent: tuple[Address[T], ...] = ()  # The last store through each of the last few bases.

    def fork(self) -> Contents[T]:
        return Contents(self.writes, self.implicit, self.latest, self.earliest, self.recent)

    def unwritten(self) -> Contents[T]:
        """A fork in which only the implicit writes have happened."""
        return replace(self, writes=Writes(), recent=())

    def is_empty(self) -> bool:
        return not self.latest and not self.earliest

    def touches(self, low: int, high: int) -> bool:
        """Whether any record's range meets [low, high]."""
        return bool(self.writes.store.overlapping(low, high) or self.implicit.store.overlapping(low, high))

    def unshared(self, other: Contents[T]) -> set[Record[T]]:
        """The records that only one of the two has."""
        return self.writes.unshared(other.writes) | self.implicit.unshared(other.implicit)

    def load(
        self, terms: Terms[T], background: Background[T], address: Address[T], size: int, big: bool
    ) -> T:
        reader = Reader(terms, background, self.implicit, self.earliest)
        data = reader.read(self.writes, address, size, big)
        self.implicit, self.earliest = reader.implicit, reader.earliest
        return join(terms, data)

    def store(
        self, path: PathCondition[T], address: Address[T], data: Sequence[Byte[T]], guard: T | None = None
    ) -> None:
        """Write `data`, in the order of its addresses, where `guard` holds."""
        if guard is None and address.base is not None:
            self._clean_up(path, address, len(data))
        self.latest += 1
        records = (Record(address.plus(k), byte, self.latest, guard) for k, byte in enumerate(data))
        self.writes = self.writes.adding(records)

    def block(self, address: Address[T], value: Byte[T] | CopySource[T], size: Address[T]) -> None:
        """A `fill` or a `copy`, as one record."""
        if size.range.high:
            self.latest += 1
            self.writes = self.writes.adding([Record(address.plus(0), value, self.latest, None, size)])

    def merge(self, terms: Terms[T], other: Contents[T], guard: T, other_guard: T) -> None:
        merger = Merger(terms, guard, other_guard)
        self.writes = merger.merged(self.writes, other.writes)
        self.implicit = merger.merged(self.implicit, other.implicit)
        self.latest = max(self.latest, other.latest)
        self.earliest = min(self.earliest, other.earliest)

    def _clean_up(self, path: PathCondition[T], address: Address[T], size: int) -> None:
        """Drop the records that a store overwrites through another expression for the same address.

        `Writes.adding` drops those that have the same expression.
        """
        others = [old for old in self.recent if old.identity != address.identity]
        if address.range.low == address.range.high:
            hidden = [address]  # The new records will be concrete.
        else:
            hidden = [old for old in others if path.forces_equal(address, old)]
            self.recent = (address, *others)[:RECENT_STORES]
        for old in hidden:
            for k in range(size):
                name = name_of(replace(old, offset=(old.offset + k) % (1 << old.width)))
                self.writes = self.writes.with_named(name, ())

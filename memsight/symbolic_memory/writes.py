"""Records, filed by range in the record store and by address expression in an index."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final, Generic, TypeAlias, TypeVar

from memsight.symbolic_memory.address import Address, extent
from memsight.symbolic_memory.values import Byte
from rewriter.memory.intervals import Node, differing, find, insert, remove
from rewriter.memory.records import RecordStore
from rewriter.terms.range import Range

T = TypeVar("T")

MOST_READS: Final = 4  # Past so many for one byte of a copy, a load chooses the address and reads once.

# Numbers for a record's address expression and size, and the 0 that fills a key of the persistent tree.
Name: TypeAlias = tuple[int, int, int]


@dataclass(slots=True, eq=False)
class CopySource(Generic[T]):
    """Where a `copy` takes its bytes: from `address` on, in the memory as it was then."""

    address: Address[T]
    writes: Writes[T]
    # How many reads it can take to load one byte of it, since it may hold the bytes of older copies.
    # This is over 1 only where `writes` is an earlier state of the memory that holds the copy.
    reads: int = 1


@dataclass(slots=True, eq=False)
class Record(Generic[T]):
    """The paper's (e, v, t, δ), never changed once made. Its range is true only where its guard holds."""

    address: Address[T]
    value: Byte[T] | CopySource[T]
    time: int
    guard: T | None = None
    size: Address[T] | None = None  # Of a `fill` or `copy`; None for a single byte.

    def is_concrete(self) -> bool:
        return self.address.base is None and self.size is None

    def range(self) -> Range:
        return self.address.range if self.size is None else extent(self.address, self.size.range.high)


Records: TypeAlias = tuple[Record[T], ...]


def name_of(address: Address[T], size: Address[T] | None = None) -> Name:
    """Equal only for writes to the same bytes."""
    bytes_named = -1 if size is None else _shape_number(size)
    return _shape_number(address), bytes_named, 0


def _shape_number(address: Address[T]) -> int:
    """Its base's identity and its offset, packed into one integer."""
    tag = 0 if address.identity is None else 2 * address.identity + 1
    return (tag << (address.width + 1)) | address.offset


@dataclass(slots=True, eq=False)
class _Filed(Generic[T]):
    records: Records[T]
    place: tuple[int, int, int]  # in the record store: low, high and a serial number


@dataclass(slots=True, eq=False)
class Writes(Generic[T]):
    """A persistent set of records. Those with one address expression are filed together."""

    store: RecordStore[Records[T]] = field(default_factory=RecordStore)
    # An expression's range narrows as the path grows, so clean-up cannot find its old records by range.
    index: Node[_Filed[T]] | None = None
    keys_used: int = 0

    def overlapping(self, low: int, high: int) -> list[Record[T]]:
        return [record for records in self.store.overlapping(low, high) for record in records]

    def source(self, address: Address[T], size: Address[T]) -> CopySource[T]:
        """What a copy of `size` bytes from `address` would read, were it made now."""
        reach = extent(address, size.range.high)
        filed = RecordStore(self.store.symbolic).overlapping(reach.low, reach.high)
        older = (record.value for records in filed for record in records)
        reads = 1 + sum(value.reads for value in older if isinstance(value, CopySource))
        return CopySource(address.plus(0), self, min(reads, MOST_READS + 1))

    def named(self, name: Name) -> Records[T]:
        filed = find(self.index, name)
        return () if filed is None else filed.records

    def differing_names(self, other: Writes[T]) -> list[Name]:
        names: list[Name] = []
        differing(self.index, other.index, names)
        return names

    def unshared(self, other: Writes[T]) -> set[Record[T]]:
        """The records that only one of the two has."""
        pairs = [(self.named(name), other.named(name)) for name in self.differing_names(other)]
        for at in self.store.differing_concrete(other.store):
            pairs.append((self.store.at(at) or (), other.store.at(at) or ()))
        return {record for mine, theirs in pairs for record in set(mine) ^ set(theirs)}

    def with_named(self, name: Name, records: Records[T]) -> Writes[T]:
        """With `records`, none of them concrete, in place of those that had this name."""
        old = find(self.index, name)
        store = self.store if old is None else self.store.remove_symbolic(*old.place)
        if not records:
            return self if old is None else Writes(store, remove(self.index, name), self.keys_used)
        spans = [record.range() for record in records]
        low = min(span.low for span in spans)
        # A range of one address would land in the concrete pages, and replace the byte there.
        high = max(low + 1, *(span.high for span in spans))
        filed = _Filed(records, (low, high, self.keys_used))
        return Writes(store.add(*filed.place, records), insert(self.index, name, filed), self.keys_used + 1)

    def with_concrete(self, cells: dict[int, Records[T]]) -> Writes[T]:
        return Writes(self.store.add_concrete(cells), self.index, self.keys_used) if cells else self

    def adding(self, records: Iterable[Record[T]]) -> Writes[T]:
        """With `records`, whose addresses differ. One with no guard replaces those with its name."""
        writes = self
        cells: dict[int, Records[T]] = {}
        for record in records:
            replaces = record.guard is None and record.time > 0  # An implicit write is older than all.
            if record.is_concrete():
                at = record.address.offset
                cells[at] = (record,) if replaces else (record, *(self.store.at(at) or ()))
            else:
                name = name_of(record.address, record.size)
                writes = writes.with_named(name, (record,) if replaces else (record, *self.named(name)))
        return writes.with_concrete(cells)

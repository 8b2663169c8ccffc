"""The cases of a load: which records may hold the byte at an address, and under what condition."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Final, Generic, NamedTuple, TypeVar

from memsight.symbolic_memory.address import Address, difference, either, equal, extent, total
from memsight.symbolic_memory.table import Run, compacted
from memsight.symbolic_memory.terms import Terms, both
from memsight.symbolic_memory.values import Byte
from memsight.symbolic_memory.writes import MOST_READS, CopySource, Record, Writes
from rewriter.analysis import ranges

T = TypeVar("T")

SHORTEST_TABLE: Final = 17  # Fewer bytes behind one symbolic base are cheaper as equalities.


@dataclass(slots=True, eq=False)
class Table(Generic[T]):
    index: Address[T]
    runs: list[Run[T]]


@dataclass(slots=True, eq=False)
class Case(Generic[T]):
    """`value` answers the load where `condition` holds, or always if that is None.

    A table answers only for the indices at which it has a cell.
    """

    condition: T | None
    value: Byte[T] | CopySource[T] | Table[T]


class _Layer(NamedTuple):
    """What the records of one table have in common."""

    depth: int  # how many newer records lie over each
    guard: int | None  # its identity


def cases(
    terms: Terms[T],
    writes: Writes[T],
    address: Address[T],
    misses: Callable[[Record[T], int], bool] | None = None,
) -> Iterator[Case[T]]:
    """Newest first, and lazily: a load stops at the first case that always applies."""
    found = writes.overlapping(address.range.low, address.range.high)
    records = [record for record in found if record.size is not None or _may_alias(record.address, address)]
    records.sort(key=lambda record: -record.time)
    for (is_byte, base), group in groupby(records, _kind_and_base):
        stretch = list(group)
        if misses is not None and address.base is None:
            stretch = [record for record in stretch if not misses(record, address.offset)]
        if is_byte and base != address.identity and (base is None or len(stretch) >= SHORTEST_TABLE):
            yield from _tables(terms, stretch, address)
            continue
        for record in stretch:
            if record.size is not None:
                yield from _block(terms, record, record.size, address)
            else:
                hit = None if base == address.identity else equal(terms, address, record.address)
                yield Case(both(terms, record.guard, hit), record.value)


def _kind_and_base(record: Record[T]) -> tuple[bool, int | None]:
    return record.size is None, record.address.identity


def _may_alias(one: Address[T], other: Address[T]) -> bool:
    if one.identity == other.identity:
        return one.offset == other.offset
    return ranges.may_alias(one.range, other.range)


def _tables(terms: Terms[T], records: list[Record[T]], address: Address[T]) -> Iterator[Case[T]]:
    """Bytes behind one base, with no other write between them in time: one table for each guard."""
    first = records[0].address
    base = Address(first.width, first.base, first.identity, 0, ranges.anything(first.width))
    index = address if first.base is None else difference(terms, address, base)
    # Writes to different offsets commute, so only the order at each offset has to be kept.
    newer: Counter[int] = Counter()  # for each offset, the records that have come up so far
    layers: dict[_Layer, list[Record[T]]] = {}
    for record in records:
        guard = None if record.guard is None else terms.identity(record.guard)
        layers.setdefault(_Layer(newer[record.address.offset], guard), []).append(record)
        newer[record.address.offset] += 1
    for place in sorted(layers, key=lambda place: place.depth):
        layer = sorted(layers[place], key=lambda record: record.address.offset)
        cells = [
            Run(record.address.offset, record.address.offset, record.value)
            for record in layer
            if not isinstance(record.value, CopySource)
        ]
        yield Case(layer[0].guard, Table(index, compacted(cells, ranges.stride(index.range))))


def _block(terms: Terms[T], record: Record[T], size: Address[T], address: Address[T]) -> Iterator[Case[T]]:
    """The case of a `fill` or `copy`, unless the address is sure to miss it."""
    distance = difference(terms, address, record.address)
    if distance.range.low >= size.range.high:
        return
    always = distance.range.high < size.range.low
    inside = None if always else terms.apply("bvult", distance.term(terms), size.term(terms))
    condition = both(terms, record.guard, inside)
    if not isinstance(record.value, CopySource):
        yield Case(condition, record.value)
        return
    start = record.value.address
    origin = total(terms, start, distance)
    # This range is true only under the condition, which is also the only place where the byte is used.
    origin.range = ranges.meet(origin.width, origin.range, extent(start, size.range.high))
    if origin.range.is_empty():
        return
    if inside is None or record.value.reads <= MOST_READS:
        yield Case(condition, CopySource(origin.plus(0), record.value.writes))
    else:
        # One read at a chosen address: reading at both would double the term with each copy.
        chosen = either(terms, inside, origin, address)
        yield Case(record.guard, CopySource(chosen.plus(0), record.value.writes))

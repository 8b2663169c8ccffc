"""MemSight's record store: opaque payloads filed by address range, shared between versions."""

from __future__ import annotations

from typing import Generic, TypeVar

from rewriter.memory.intervals import Node, collect, differing, find, insert, remove
from rewriter.thresholds import THRESHOLDS

T = TypeVar("T")


class RecordStore(Generic[T]):
    """Persistent: `add` returns a new store and leaves this one as it was.

    Symbolic records sit in a paged interval tree: a primary tree over page numbers whose items are
    secondary trees of records. Concrete records are kept apart, in pages of addresses.
    """

    __slots__ = ("concrete", "symbolic")

    def __init__(
        self, symbolic: Node[Node[T]] | None = None, concrete: Node[dict[int, T]] | None = None
    ) -> None:
        self.symbolic = symbolic
        self.concrete = concrete

    def add(self, low: int, high: int, key: int, payload: T) -> RecordStore[T]:
        """File `payload` under [low, high], in place of the one with the same range and key.

        That replacement is the paper's clean-up. A concrete address holds one payload, whatever the key.
        """
        if low == high:
            number = low >> THRESHOLDS.concrete_page_bits
            place = (number, number, 0)
            old = find(self.concrete, place)
            page = {} if old is None else old.copy()
            page[low] = payload
            return RecordStore(self.symbolic, insert(self.concrete, place, page))
        place = (low >> THRESHOLDS.page_bits, high >> THRESHOLDS.page_bits, 0)
        secondary = insert(find(self.symbolic, place), (low, high, key), payload)
        return RecordStore(insert(self.symbolic, place, secondary), self.concrete)

    def overlapping(self, low: int, high: int) -> list[T]:
        """Every payload whose range meets [low, high], in no promised order."""
        found: list[T] = []
        secondaries: list[Node[T]] = []
        collect(self.symbolic, low >> THRESHOLDS.page_bits, high >> THRESHOLDS.page_bits, secondaries)
        for secondary in secondaries:
            collect(secondary, low, high, found)
        pages: list[dict[int, T]] = []
        collect(
            self.concrete, low >> THRESHOLDS.concrete_page_bits, high >> THRESHOLDS.concrete_page_bits, pages
        )
        for page in pages:
            if low != high:
                found.extend([payload for address, payload in page.items() if low <= address <= high])
            elif low in page:
                found.append(page[low])
        return found

    def at(self, address: int) -> T | None:
        """The payload filed under exactly this concrete address."""
        number = address >> THRESHOLDS.concrete_page_bits
        page = find(self.concrete, (number, number, 0))
        return None if page is None else page.get(address)

    def add_concrete(self, payloads: dict[int, T]) -> RecordStore[T]:
        """`add` at many concrete addresses, copying each page once."""
        pages: dict[int, dict[int, T]] = {}
        for address, payload in payloads.items():
            number = address >> THRESHOLDS.concrete_page_bits
            if number not in pages:
                old = find(self.concrete, (number, number, 0))
                pages[number] = {} if old is None else old.copy()
            pages[number][address] = payload
        concrete = self.concrete
        for number, page in pages.items():
            concrete = insert(concrete, (number, number, 0), page)
        return RecordStore(self.symbolic, concrete)

    def remove_symbolic(self, low: int, high: int, key: int) -> RecordStore[T]:
        """The store without the payload that `add` filed under this range and key, with low < high."""
        place = (low >> THRESHOLDS.page_bits, high >> THRESHOLDS.page_bits, 0)
        secondary = remove(find(self.symbolic, place), (low, high, key))
        if secondary is None:
            return RecordStore(remove(self.symbolic, place), self.concrete)
        return RecordStore(insert(self.symbolic, place, secondary), self.concrete)

    def differing_concrete(self, other: RecordStore[T]) -> list[int]:
        """The concrete addresses at which the two stores do not hold the same object, in order."""
        places: list[tuple[int, int, int]] = []
        differing(self.concrete, other.concrete, places)
        found: list[int] = []
        for place in places:
            mine = find(self.concrete, place) or {}
            theirs = find(other.concrete, place) or {}
            found.extend([at for at in sorted({*mine, *theirs}) if mine.get(at) is not theirs.get(at)])
        return found

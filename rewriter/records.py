"""MemSight's record store: opaque payloads filed by address range, shared between versions."""

from __future__ import annotations

from typing import Final, Generic, TypeVar

from rewriter.intervals import Node, collect, find, insert

T = TypeVar("T")

PAGE_BITS: Final = 12
CONCRETE_PAGE_BITS: Final = 5  # A write copies its page, so concrete pages are small.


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
            number = low >> CONCRETE_PAGE_BITS
            place = (number, number, 0)
            old = find(self.concrete, place)
            page = {} if old is None else old.copy()
            page[low] = payload
            return RecordStore(self.symbolic, insert(self.concrete, place, page))
        place = (low >> PAGE_BITS, high >> PAGE_BITS, 0)
        secondary = insert(find(self.symbolic, place), (low, high, key), payload)
        return RecordStore(insert(self.symbolic, place, secondary), self.concrete)

    def overlapping(self, low: int, high: int) -> list[T]:
        """Every payload whose range meets [low, high], in no promised order."""
        found: list[T] = []
        secondaries: list[Node[T]] = []
        collect(self.symbolic, low >> PAGE_BITS, high >> PAGE_BITS, secondaries)
        for secondary in secondaries:
            collect(secondary, low, high, found)
        pages: list[dict[int, T]] = []
        collect(self.concrete, low >> CONCRETE_PAGE_BITS, high >> CONCRETE_PAGE_BITS, pages)
        for page in pages:
            if low != high:
                found.extend([payload for address, payload in page.items() if low <= address <= high])
            elif low in page:
                found.append(page[low])
        return found

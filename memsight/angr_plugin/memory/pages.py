"""angr's own pages, which hold the binary, the stack and every concrete write that no record overlaps."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from angr.storage.memory_mixins import PagedMemoryMixin

from memsight.angr_plugin.terms import ClaripyTerms, Term
from memsight.symbolic_memory.table import Run, compacted
from memsight.symbolic_memory.values import Byte, split
from rewriter.analysis import ranges
from rewriter.terms.range import Range


def mapped(memory: Any, low: int, high: int) -> dict[int, Any]:
    """The mapped pages that meet [low, high], by number and in order. No new page is mapped."""
    size = memory.page_size
    first, last = low // size, high // size
    if first == last and first in memory._pages:
        numbers = {first}
    else:
        numbers = {number for number in memory._pages if first <= number <= last}
        for start, length in _backers(memory):
            numbers.update(range(max(first, start // size), min(last, (start + length - 1) // size) + 1))
    # The base class loads a page from the binary with no check of permissions. None marks an unmapped page.
    return {
        number: PagedMemoryMixin._get_page(memory, number, False)
        for number in sorted(numbers)
        if memory._pages.get(number, True) is not None
    }


def _backers(memory: Any) -> Iterator[tuple[int, int]]:
    if memory._clemory_backer is not None:
        yield from ((start, len(data)) for start, data in memory._clemory_backer.backers() if len(data))
    yield from ((address, 1) for address in memory._dict_memory_backer or ())


def regions(numbers: list[int]) -> list[range]:
    """Ordered page numbers, as runs of consecutive ones."""
    found: list[range] = []
    for number in numbers:
        if found and found[-1].stop == number:
            found[-1] = range(found[-1].start, number + 1)
        else:
            found.append(range(number, number + 1))
    return found


def unshare(memory: Any, low: int, high: int) -> None:
    """Keep other states from initialising bytes in [low, high], which would hide our implicit writes.

    When angr reads an uninitialised byte it fills the page in place, even if the page is shared.
    """
    for number, page in memory._pages.items():
        within = low // memory.page_size <= number <= high // memory.page_size
        if within and page is not None and page.symbolic_bitmap.any_set(0, memory.page_size):
            memory._pages[number] = page.acquire_unique()


class Image:
    """The initialised bytes of some pages, as the runs that a load takes."""

    def __init__(self, terms: ClaripyTerms, pages: dict[int, Any], page_size: int, address_bits: int) -> None:
        self._terms = terms
        self._pages = pages
        self._size = page_size
        self._mask = (1 << address_bits) - 1
        self._bytes: dict[int, list[Byte[Term]]] = {}

    def __call__(self, facts: Range) -> list[Run[Term]]:
        stride = ranges.stride(facts)
        runs: list[Run[Term]] = []
        for number, page in self._pages.items():
            base = number * self._size
            start = max(facts.low, base)
            start += (facts.low - start) % stride
            stop = min(facts.high + 1, base + self._size)
            runs.extend(self._page_runs(page, base, range(start - base, stop - base, stride)))
        return compacted(runs, stride)

    def _page_runs(self, page: Any, base: int, offsets: range) -> Iterator[Run[Term]]:
        bitmap = page.symbolic_bitmap
        while offsets:
            symbolic = bitmap.get(offsets.start)
            stop = (bitmap.next_clear if symbolic else bitmap.next_set)(offsets.start, offsets.stop)
            stretch = range(offsets.start, stop, offsets.step)
            yield from (self._symbolic if symbolic else _concrete)(page, base, stretch)
            offsets = offsets[len(stretch) :]

    def _symbolic(self, page: Any, base: int, offsets: range) -> Iterator[Run[Term]]:
        # angr files each symbolic value under the offset from which it shows. It shows up to the next such
        # offset or its own end, and any bytes after that are uninitialised.
        objects = page.symbolic_data
        start = max(objects.bisect_right(offsets.start) - 1, 0)
        places = list(objects.islice(start, objects.bisect_left(offsets.stop)))
        for place, stop in zip(places, [*places[1:], offsets.stop], strict=False):
            item = objects[place]
            first = max(offsets.start, place + (offsets.start - place) % offsets.step)
            for offset in range(first, stop, offsets.step):
                index = (base + offset - item.base) & self._mask
                if index >= item.length:
                    break
                yield Run(base + offset, base + offset, self._bytes_of(item)[index])

    def _bytes_of(self, item: Any) -> list[Byte[Term]]:
        if id(item) not in self._bytes:
            data = split(self._terms, item.object)
            self._bytes[id(item)] = data if item.endness == "Iend_LE" else data[::-1]
        return self._bytes[id(item)]


def _concrete(page: Any, base: int, offsets: range) -> Iterator[Run[Term]]:
    data = bytes(page.concrete_load(offsets.start, offsets.stop - offsets.start))[:: offsets.step]
    address = base + offsets.start
    for value, group in groupby(data):
        length = len(list(group)) * offsets.step
        yield Run(address, address + length - offsets.step, value)
        address += length

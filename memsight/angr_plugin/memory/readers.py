"""angr's methods that read its pages directly. Each sees the records too, or raises."""

from __future__ import annotations

from typing import Any, Final

from angr.errors import SimMemoryError
from angr.storage.memory_mixins.memory_mixin import MemoryMixin

from memsight.symbolic_memory.contents import Contents
from rewriter.analysis import ranges

MOST_CHANGED: Final = 1 << 22  # bytes for one record; a wild pointer reaches more than a set can hold


def refuse_records(memory: Any, reader: str) -> None:
    if not memory.overlay.contents.is_empty():
        raise SimMemoryError(f"{reader} cannot see what was accessed through a symbolic pointer or size")


class PageReaders(MemoryMixin):
    def changed_bytes(self, other: Any) -> set[int]:
        return {*super().changed_bytes(other), *self._changed_by_records(other)}

    def changed_pages(self, other: Any) -> dict[int, set[int] | None]:
        changes: dict[int, set[int] | None] = super().changed_pages(other)
        for address in self._changed_by_records(other):
            number, offset = divmod(address, self.page_size)
            if (offsets := changes.setdefault(number, set())) is not None:
                offsets.add(offset)
        return changes

    def _changed_by_records(self, other: Any) -> set[int]:
        """Every address in the range of a record that only one of the memories has."""
        theirs = other.overlay.contents if isinstance(other, PageReaders) else Contents()
        changed: set[int] = set()
        for record in self.overlay.contents.unshared(theirs):
            reach = record.range()
            first, step = ranges.progression(reach)
            if (reach.high - first) // step >= MOST_CHANGED:
                raise SimMemoryError(f"too many changed bytes to list: {reach.low:#x} to {reach.high:#x}")
            changed.update(range(first, reach.high + 1, step))
        return changed

    def subsumes(self, other: Any) -> Any:
        for memory in (self, other):
            if isinstance(memory, PageReaders):
                refuse_records(memory, "subsumes")
        return super().subsumes(other)

    def replace_all(self, old: Any, new: Any) -> Any:
        refuse_records(self, "replace_all")
        return super().replace_all(old, new)

    def addrs_for_name(self, n: str) -> Any:
        refuse_records(self, "addrs_for_name")
        return super().addrs_for_name(n)

    def addrs_for_hash(self, h: int) -> Any:
        refuse_records(self, "addrs_for_hash")
        return super().addrs_for_hash(h)

    def get_symbolic_addrs(self) -> Any:
        refuse_records(self, "get_symbolic_addrs")
        return super().get_symbolic_addrs()

    def flush_pages(self, white_list: Any) -> Any:
        refuse_records(self, "flush_pages")
        return super().flush_pages(white_list)

"""Merging two sets of records. A shared record stays as it is; any other gets its own side's guard."""

from __future__ import annotations

from dataclasses import replace
from typing import Generic, TypeVar

from memsight.symbolic_memory.terms import Terms, both
from memsight.symbolic_memory.values import choose
from memsight.symbolic_memory.writes import CopySource, Record, Records, Writes

T = TypeVar("T")


class Merger(Generic[T]):
    def __init__(self, terms: Terms[T], guard: T, other_guard: T) -> None:
        self._terms = terms
        self._guard = guard
        self._other_guard = other_guard

    def merged(self, mine: Writes[T], theirs: Writes[T]) -> Writes[T]:
        """Takes time in proportion to what differs."""
        result = mine
        for name in mine.differing_names(theirs):
            result = result.with_named(name, self._united(mine.named(name), theirs.named(name)))
        cells = {at: self._cell(mine, theirs, at) for at in mine.store.differing_concrete(theirs.store)}
        return result.with_concrete(cells)

    def _cell(self, mine: Writes[T], theirs: Writes[T], at: int) -> Records[T]:
        own, other = _settled(mine, at), _settled(theirs, at)
        if not own or not other or isinstance(own.value, CopySource) or isinstance(other.value, CopySource):
            return self._united(mine.store.at(at) or (), theirs.store.at(at) or ())
        # One record does for both, so a variable merged in a loop does not gather a record each round.
        value = choose(self._terms, self._guard, own.value, other.value)
        return (Record(own.address, value, max(own.time, other.time)),)

    def _united(self, mine: Records[T], theirs: Records[T]) -> Records[T]:
        shared = set(mine) & set(theirs)
        own = [record if record in shared else self._guarded(record, self._guard) for record in mine]
        others = [self._guarded(record, self._other_guard) for record in theirs if record not in shared]
        return (*own, *others)

    def _guarded(self, record: Record[T], guard: T) -> Record[T]:
        return replace(record, guard=both(self._terms, guard, record.guard))


def _settled(writes: Writes[T], at: int) -> Record[T] | None:
    """The record that alone decides the byte at a concrete address, if there is one."""
    if writes.store.at(at) is None:
        return None
    records = writes.overlapping(at, at)
    time = max(record.time for record in records)
    newest, *tied = (record for record in records if record.time == time)
    if tied or newest.guard is not None or not newest.is_concrete():
        return None
    return newest

"""The rewriter's MemSight memory: what a chain of STOREs has written, filed by address range."""

from __future__ import annotations

from rewriter.analysis.ranges import may_alias
from rewriter.memory.records import RecordStore
from rewriter.simplify.rules.arithmetic import split_offset
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.term import Term, pack
from rewriter.thresholds import THRESHOLDS


class Write:
    __slots__ = ("address", "time", "value")

    def __init__(self, address: Term, value: Term, time: int) -> None:
        self.address = address
        self.value = value
        self.time = time


def _may_be_equal(left: Term, right: Term) -> bool:
    (left_offset, left_base), (right_offset, right_base) = split_offset(left), split_offset(right)
    return left_offset == right_offset if left_base is right_base else may_alias(left.range, right.range)


class Version:
    """An array after some stores. Versions share their records; `base` holds the cells never written."""

    __slots__ = ("base", "records", "time")

    def __init__(self, base: Term, records: RecordStore[Write], time: int) -> None:
        self.base = base
        self.records = records
        self.time = time

    def store(self, address: Term, value: Term) -> Version:
        record = Write(address, value, self.time + 1)
        records = self.records.add(address.range.low, address.range.high, address.id, record)
        return Version(self.base, records, record.time)

    def candidates(self, address: Term) -> list[Write]:
        """The records that a load from `address` may see, oldest first."""
        near = self.records.overlapping(address.range.low, address.range.high)
        found = [record for record in near if _may_be_equal(record.address, address)]
        found.sort(key=lambda record: record.time)
        return found


class Versions:
    """The memory of every array version met so far. Each STORE is replayed once."""

    def __init__(self) -> None:
        self._versions: dict[Term, Version] = {}

    def replay(self, s: Simplifier, version: Term) -> Version:
        stores: list[Term] = []
        while version.op == ops.STORE and version not in self._versions:
            stores.append(version)
            version = version.args[0]
        stores.reverse()
        memory = self._versions.get(version) or Version(version, RecordStore(), 0)
        taken = 0 if memory.time else _table_writes(memory.base, stores)
        if taken:
            memory = self._versions[stores[taken - 1]] = _as_overlay(s, memory.base, stores[:taken])
        for store in stores[taken:]:
            memory = self._versions[store] = memory.store(store.args[1], store.args[2])
        return memory


def _table_writes(base: Term, stores: list[Term]) -> int:
    """How many of the oldest stores go to constant indices, and leave no gap in a table from index 0 up."""
    if base.op != ops.ARRAY and not ops.is_tabular(base.op):
        return 0
    written: set[int] = set()
    size, length = len(base.cells), 0
    taken = constants = worth = 0
    for count, store in enumerate(stores, 1):
        _, index, value = store.args
        if index.op != ops.CONST:
            break
        written.add(index.value)
        length = max(length, index.value + 1)
        while size in written:
            size += 1
        constants += value.op == ops.CONST
        if length <= size and value.op == ops.CONST:
            taken, worth = count, constants * THRESHOLDS.copied_cells_per_write
    return taken if worth >= len(base.cells) else 0


def _as_overlay(s: Simplifier, base: Term, stores: list[Term]) -> Version:
    """Folds stores at constant indices into an OVERLAY. A value that is not constant stays a write."""
    newest = {store.args[1]: store.args[2] for store in stores}
    cells = list(base.cells)
    cells += [0] * (max([index.value for index in newest]) + 1 - len(cells))
    for index, value in newest.items():
        cells[index.value] = value.value
    overlay = s.terms.overlay(base.args[0] if base.cells else base, pack(base.width, cells))
    memory = Version(s.simplify(overlay), RecordStore(), 0)
    for index, value in newest.items():
        if value.op != ops.CONST:
            memory = memory.store(index, value)
    return memory

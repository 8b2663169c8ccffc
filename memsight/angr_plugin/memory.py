"""angr's default memory, with MemSight in the two places where it would pin a pointer or a size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final

from angr import SimState, claripy, sim_options
from angr.errors import SimMemoryError, SimMergeError
from angr.storage.memory_mixins import (
    AddressConcretizationMixin,
    DefaultMemory,
    DirtyAddrsMixin,
    SizeConcretizationMixin,
)

from memsight.angr_plugin import pages, permissions
from memsight.angr_plugin.merge import merge
from memsight.angr_plugin.overlay import Overlay, bytes_of
from memsight.angr_plugin.terms import Term
from memsight.library.address import Address
from memsight.library.contents import Contents

if TYPE_CHECKING:
    from typing_extensions import Self

_AVOIDANCE: Final = {False: sim_options.AVOID_MULTIVALUED_READS, True: sim_options.AVOID_MULTIVALUED_WRITES}
_FILLING: Final = ("inspect", "events", "fill_missing")  # A load's options for uninitialised bytes.


class _Pointers(AddressConcretizationMixin):
    """Serves an access from the records if its pointer is symbolic or a record overlaps it."""

    overlay: Overlay
    searching = False

    def load(self, addr: Any, size: Any = None, *, condition: Any = None, **options: Any) -> Term:
        where = self._routed(addr, size, condition, False, options)
        if not isinstance(where, Address):
            return super().load(where, size, condition=condition, **options)
        filling = {name: value for name, value in options.items() if name in _FILLING}
        value = self.overlay.load(self, where, size, self._is_big(options), filling)
        fallback = options.get("fallback")
        return value if condition is None or fallback is None else claripy.If(condition, value, fallback)

    def store(
        self, addr: Any, data: Term, size: Any = None, *, condition: Any = None, **options: Any
    ) -> None:
        where = self._routed(addr, size, condition, True, options)
        if not isinstance(where, Address):
            super().store(where, data, size, condition=condition, **options)
            return
        if (action := options.get("action")) is not None:
            action.actual_value = action._make_object(data)
        guard = None if condition is None or self.state.solver.is_true(condition) else condition
        if guard is None or not self.state.solver.is_false(guard):
            self.overlay.store(self, where, bytes_of(self, data, self._is_big(options))[:size], guard)

    def _routed(self, addr: Any, size: int, condition: Any, writing: bool, options: dict[str, Any]) -> Any:
        """An `Address` that may be accessed, if the records serve it; or else the pointer to hand to angr."""
        if isinstance(addr, int) or not addr.symbolic:
            if self.overlay.contents.is_empty():
                return addr
            addr = addr if isinstance(addr, int) else self.state.solver.eval(addr)
        elif not size or _AVOIDANCE[writing] in self.state.options:
            return addr
        address = self.overlay.locate(self, addr)
        if address.range.low == address.range.high and not self.overlay.touches(
            self, address.range.low, size
        ):
            return address.range.low
        return self._admitted(addr, size, condition, writing, options)

    def _admitted(
        self, addr: Term | int, size: Term | int, condition: Any, writing: bool, options: dict[str, Any]
    ) -> Address[Term]:
        """The address of an access to the records, once it has been checked and noted."""
        address, length = self.overlay.locate(self, addr), self.overlay.locate(self, size)
        if sim_options.STRICT_PAGE_ACCESS in self.state.options and not options.get("priv"):
            permissions.enforce(self, address, length, condition, writing)
            address = self.overlay.locate(self, addr)  # Inputs that fault may be ruled out now.
        self._note(address, length.range.high, writing, options.get("action"))
        return address

    def _note(self, address: Address[Term], size: int, writing: bool, action: Any) -> None:
        """The bookkeeping of the layers that this access will not pass through."""
        low, high = address.range.low, address.range.high
        self.state.options.discard(sim_options.UNICORN)  # It would run on the bare pages.
        if action is not None:
            action.actual_addrs = sorted({low, high})
        if writing and low == high:
            self.state.scratch.dirty_addrs.update(range(low, low + size))

    def _is_big(self, options: dict[str, Any]) -> bool:
        return bool((options.get("endness") or self.endness) == "Iend_BE")


class _Sizes(SizeConcretizationMixin):
    """Makes one record of a store with a symbolic size, where angr stores once for each of 256 sizes."""

    def store(
        self, addr: Any, data: Term, size: Any = None, *, condition: Any = None, **options: Any
    ) -> None:
        avoided = getattr(addr, "symbolic", False) and _AVOIDANCE[True] in self.state.options
        if avoided or self._raise_memory_limit_error or not getattr(size, "symbolic", False):
            super().store(addr, data, size, condition=condition, **options)
            return
        most = self._most_bytes(data, size)
        if not most:
            return
        # As in angr, an input whose size exceeds the data stores nothing.
        stores = claripy.ULE(size, most) if condition is None else condition & claripy.ULE(size, most)
        length = claripy.If(stores, size, claripy.BVV(0, len(size)))
        address = self._admitted(addr, length, length != 0, True, options)
        self.overlay.store_prefix(self, address, bytes_of(self, data, self._is_big(options))[:most], length)

    def _most_bytes(self, data: Term, size: Term) -> int:
        """Raises angr's own error if every size exceeds the data."""
        available, largest = len(data) // 8, self.overlay.locate(self, size).range.high
        if largest > available and not self.state.solver.satisfiable(extra_constraints=(size <= available,)):
            raise SimMemoryError("Not enough data for store")
        return int(min(available, largest))


class _WholeLoads(DirtyAddrsMixin):
    """angr's pages drop bytes from a load that starts inside a symbol and runs on into untouched memory."""

    def load(self, addr: int, size: Any = None, **options: Any) -> Term:
        load = super().load
        value = load(addr, size, **options)
        if len(value) == 8 * size:
            return value
        data = [load((addr + offset) % (1 << self.state.arch.bits), 1, **options) for offset in range(size)]
        return claripy.Concat(*(data if self._is_big(options) else data[::-1]))


class MemSightMemory(DefaultMemory, _Sizes, _Pointers, _WholeLoads):
    """The order of the bases puts each of ours just above the layer of angr's that it derives from."""

    def copy(self, memo: dict[int, Any] | None = None) -> Self:
        other: Self = super().copy({} if memo is None else memo)
        other.overlay = self.overlay.fork()
        return other

    def merge(self, others: list[Self], merge_conditions: list[Term] | None, *_: Any, **__: Any) -> bool:
        if merge_conditions is None:
            raise SimMergeError("MemSight memory cannot be merged without merge conditions")
        # As in angr, the last state whose condition holds wins.
        differed = [merge(self, *pair) for pair in zip(others, merge_conditions[1:], strict=True)]
        return any(differed)

    def find(self, *arguments: Any, **options: Any) -> Any:
        # A search reads ahead, and backs off when that faults. So it must fault, not rule inputs out.
        before, self.searching = self.searching, True
        try:
            return super().find(*arguments, **options)
        finally:
            self.searching = before

    def concrete_load(self, addr: Any, size: int, writing: bool = False, **options: Any) -> Any:
        start = self.state.solver.eval(addr)
        if self.overlay.touches(self, start, size) and not self._is_code(start, size):
            return self._load_to_memoryview(start, size, options.get("with_bitmap", False))
        return super().concrete_load(addr, size, writing, **options)

    def _is_code(self, start: int, size: int) -> bool:
        """angr fetches instructions by `concrete_load`; a wild pointer must not make them all symbolic."""
        page = pages.mapped(self, start, start).get(start // self.page_size)
        if page is None or self.state.solver.is_true(page.perm_write):
            return False
        records = self.overlay.contents.writes.overlapping(start, start + size - 1)
        return all(record.address.base is not None for record in records)

    def map_region(self, addr: Any, length: Any, permissions: Any, **options: Any) -> None:
        super().map_region(addr, length, permissions, **options)
        self._reset_pages(addr, length)

    def unmap_region(self, addr: Any, length: Any, **options: Any) -> None:
        super().unmap_region(addr, length, **options)
        self._reset_pages(addr, length)

    def _reset_pages(self, addr: Any, length: Any) -> None:
        start, size = self.state.solver.eval(addr), self.state.solver.eval(length)
        if size > 0:
            first, last = start // self.page_size, (start + size - 1) // self.page_size
            self.overlay.reset(self, first * self.page_size, (last - first + 1) * self.page_size)


def install(state: Any) -> None:
    if not isinstance(state, SimState):
        raise TypeError(f"use() takes an angr SimState, not {type(state).__name__}")
    memory = state.memory
    if isinstance(memory, MemSightMemory):
        return
    if type(memory) is not DefaultMemory:
        raise ValueError(f"use() needs a state with angr's default memory, not {type(memory).__name__}")
    if state.arch.byte_width != 8:
        raise ValueError(f"use() needs 8-bit bytes, but {state.arch.name} has {state.arch.byte_width}")
    # The pages, their permissions and the stack's limits all stay where they are.
    memory.__class__ = MemSightMemory
    memory.overlay = Overlay(Contents())

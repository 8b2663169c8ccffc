"""Loads and stores, in the two places where angr would pin a pointer or a size."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final

from angr import claripy, sim_options
from angr.errors import SimMemoryError
from angr.storage.memory_mixins import (
    AddressConcretizationMixin,
    DirtyAddrsMixin,
    SizeConcretizationMixin,
)
from angr.storage.memory_mixins.memory_mixin import MemoryMixin

from memsight.angr_plugin.memory import permissions
from memsight.angr_plugin.memory.overlay import Overlay, bytes_of
from memsight.angr_plugin.terms import Term
from memsight.symbolic_memory.address import Address

_AVOIDANCE: Final = {False: sim_options.AVOID_MULTIVALUED_READS, True: sim_options.AVOID_MULTIVALUED_WRITES}
_FILLING: Final = ("inspect", "events", "fill_missing")  # A load's options for uninitialised bytes.


class Pointers(AddressConcretizationMixin):
    """Serves an access from the records if its pointer is symbolic or a record overlaps it."""

    overlay: Overlay
    reading_ahead = False  # Set by a search, which checks afterwards the bytes that it needed.

    def load(self, addr: Any, size: Any = None, *, condition: Any = None, **options: Any) -> Term:
        where = self._routed(addr, size, condition, False, options)
        if isinstance(where, Address):
            filling = {name: value for name, value in options.items() if name in _FILLING}
            value = self.overlay.load(self, where, size, self._is_big(options), filling)
        elif (usable := self._usable(where, size, condition, False, options)) == size:
            return super().load(where, size, condition=condition, **options)
        elif usable:
            value, padding = self.load(where, usable, **options), claripy.BVV(0, 8 * (size - usable))
            value = value.concat(padding) if self._is_big(options) else padding.concat(value)
        else:
            value = claripy.BVV(0, 8 * size)
        fallback = options.get("fallback")
        return value if condition is None or fallback is None else claripy.If(condition, value, fallback)

    def store(
        self, addr: Any, data: Term, size: Any = None, *, condition: Any = None, **options: Any
    ) -> None:
        where = self._routed(addr, size, condition, True, options)
        if not isinstance(where, Address):
            if self._usable(where, size, condition, True, options) == size:
                super().store(where, data, size, condition=condition, **options)
            return
        if (action := options.get("action")) is not None:
            action.actual_value = action._make_object(data)
        guard = None if condition is None or claripy.is_true(condition) else condition
        if guard is None or not claripy.is_false(guard):
            self.overlay.store(self, where, bytes_of(self, data, self._is_big(options))[:size], guard)

    def _routed(self, addr: Any, size: int, condition: Any, writing: bool, options: dict[str, Any]) -> Any:
        """A checked `Address` if the records serve this access, or else the pointer to hand to angr."""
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
        return self.admitted(addr, size, condition, writing, options)

    def _usable(self, addr: Any, size: int, condition: Any, writing: bool, options: dict[str, Any]) -> int:
        """How many bytes angr's pages may be asked for. They would fault whatever the condition is."""
        certain = condition is None and not self.reading_ahead
        if certain or getattr(addr, "symbolic", False) or not permissions.are_checked(self, options):
            return size
        usable = permissions.permitted(self, self.state.solver.eval(addr), size, writing)
        if usable < size:
            self._check(addr, size, condition, writing, options)
        return usable

    def _check(self, addr: Any, size: Any, condition: Any, writing: bool, options: dict[str, Any]) -> None:
        if permissions.are_checked(self, options) and not self.reading_ahead:
            address, length = self.overlay.locate(self, addr), self.overlay.locate(self, size)
            permissions.enforce(self, address, length, condition, writing)

    def admitted(
        self, addr: Term | int, size: Term | int, condition: Any, writing: bool, options: dict[str, Any]
    ) -> Address[Term]:
        """The address of an access to the records, once it has been checked and noted."""
        self._check(addr, size, condition, writing, options)
        address, length = self.overlay.locate(self, addr), self.overlay.locate(self, size)
        self._note(address, length.range.high, writing, options.get("action"))
        return address

    def _note(self, address: Address[Term], size: int, writing: bool, action: Any) -> None:
        """Does the bookkeeping of angr's lower layers, which an access to the records skips."""
        low, high = address.range.low, address.range.high
        self.state.options.discard(sim_options.UNICORN)  # Unicorn sees only the pages, not the records.
        if action is not None:
            action.actual_addrs = sorted({low, high})
        if writing and low == high:
            self.state.scratch.dirty_addrs.update(range(low, low + size))

    def _is_big(self, options: dict[str, Any]) -> bool:
        return bool((options.get("endness") or self.endness) == "Iend_BE")


class Sizes(SizeConcretizationMixin):
    """Makes one record of a store with a symbolic size, where angr stores once for each of 256 sizes."""

    def load(self, addr: Any, size: Any = None, *, condition: Any = None, **options: Any) -> Term:
        if not getattr(size, "symbolic", False) or not permissions.are_checked(self, options):
            return super().load(addr, size, condition=condition, **options)
        # angr loads the largest size, but an input faults only within its own.
        self._check(addr, size, condition, False, options)
        with _reading_ahead(self):
            return super().load(addr, size, condition=condition, **options)

    def store(
        self, addr: Any, data: Term, size: Any = None, *, condition: Any = None, **options: Any
    ) -> None:
        avoided = getattr(addr, "symbolic", False) and _AVOIDANCE[True] in self.state.options
        if avoided or self._raise_memory_limit_error or not getattr(size, "symbolic", False):
            super().store(addr, data, size, condition=condition, **options)
            return
        most, largest = len(data) // 8, self.overlay.locate(self, size).range.high
        stores = claripy.true() if condition is None else condition
        if largest > most:  # As in angr, an input whose size exceeds the data stores nothing.
            if not self.state.solver.satisfiable(extra_constraints=(claripy.ULE(size, most),)):
                raise SimMemoryError("Not enough data for store")
            stores &= claripy.ULE(size, most)
        if not (most := min(most, largest)):
            return
        length = claripy.If(stores, size, claripy.BVV(0, len(size)))
        address = self.admitted(addr, length, length != 0, True, options)
        self.overlay.store_prefix(self, address, bytes_of(self, data, self._is_big(options))[:most], length)


class WholeLoads(DirtyAddrsMixin):
    """angr's pages drop bytes from a load that starts inside a symbol and runs on into untouched memory."""

    def load(self, addr: int, size: Any = None, **options: Any) -> Term:
        load = super().load
        value = load(addr, size, **options)
        if len(value) == 8 * size:
            return value
        data = [load((addr + offset) % (1 << self.state.arch.bits), 1, **options) for offset in range(size)]
        return claripy.Concat(*(data if self._is_big(options) else data[::-1]))


class Searches(MemoryMixin):
    """A search reads ahead, but an input faults only on the bytes up to its own match."""

    def find(self, addr: Any, data: Any, max_search: int, **options: Any) -> Any:
        if not permissions.are_checked(self, options):
            return super().find(addr, data, max_search, **options)
        self._last_read = self._search_end = None
        with _reading_ahead(self):
            found = super().find(addr, data, max_search, **options)
        if self._search_end is not None:
            needle = len(data) if isinstance(data, bytes) else len(data) // 8
            self._check(addr, self._search_end - addr + needle, options.get("condition"), False, options)
        return found

    def _find_iter_items(self, *arguments: Any, **options: Any) -> Iterator[tuple[Any, Term]]:
        for place, element in super()._find_iter_items(*arguments, **options):
            self._last_read = place
            yield place, element

    def _find_process_cases(self, cases: list[tuple[Term, Term]], *arguments: Any, **options: Any) -> Any:
        if self.reading_ahead and self._last_read is not None:
            self._search_end = claripy.ite_cases(
                cases, claripy.BVV(0, self.state.arch.bits) + self._last_read
            )
        return super()._find_process_cases(cases, *arguments, **options)


@contextmanager
def _reading_ahead(memory: Any) -> Iterator[None]:
    before, memory.reading_ahead = memory.reading_ahead, True
    try:
        yield
    finally:
        memory.reading_ahead = before

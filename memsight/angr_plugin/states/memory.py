"""angr's default memory with MemSight's layers: copying, merging and mapping."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from angr import SimState, sim_options
from angr.errors import SimMergeError
from angr.storage.memory_mixins import DefaultMemory

# Importing these two wraps angr. They stand here so that unpickling a state in a new process does so too.
import memsight.angr_plugin.libc.summaries
import memsight.angr_plugin.states.stepping  # noqa: F401
from memsight.angr_plugin.memory import pages, premises
from memsight.angr_plugin.memory.access import Pointers, Searches, Sizes, WholeLoads
from memsight.angr_plugin.memory.merge import merge
from memsight.angr_plugin.memory.overlay import Overlay
from memsight.angr_plugin.memory.readers import PageReaders
from memsight.angr_plugin.states.state import MemSightState
from memsight.angr_plugin.terms import Term
from memsight.symbolic_memory.contents import Contents

if TYPE_CHECKING:
    from typing_extensions import Self


class MemSightMemory(Searches, PageReaders, DefaultMemory, Sizes, Pointers, WholeLoads):
    """The bases are ordered so that each of our mixins runs just before the angr mixin that it extends."""

    def copy(self, memo: dict[int, Any] | None = None) -> Self:
        other: Self = super().copy({} if memo is None else memo)
        other.overlay = self.overlay.fork()
        return other

    def set_state(self, state: Any) -> None:
        super().set_state(state)
        if type(state) is SimState:  # angr makes every copy a plain one.
            state.__class__ = MemSightState
        self._leave_unicorn()

    def _leave_unicorn(self) -> None:
        """Unicorn cannot see the records. Each step copies the state, which switches it off again."""
        if not self.overlay.contents.is_empty():
            self.state.options.discard(sim_options.UNICORN)

    def merge(self, others: list[Self], merge_conditions: list[Term] | None, *_: Any, **__: Any) -> bool:
        if merge_conditions is None:
            raise SimMergeError("MemSight memory cannot be merged without merge conditions")
        # As in angr, the last state whose condition holds wins.
        differed = [merge(self, *pair) for pair in zip(others, merge_conditions[1:], strict=True)]
        self._leave_unicorn()
        return any(differed)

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
    memory.set_state(state)
    premises.guard(state.solver)

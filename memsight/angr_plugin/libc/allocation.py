"""Allocation of a symbolic size. It gets room for the largest, where angr gives it 128 bytes."""

from __future__ import annotations

from typing import Any, Final

from angr import SimHeapBrk, claripy
from angr.errors import SimMemoryLimitError

from memsight.angr_plugin.libc.scan import copy, largest, word
from memsight.angr_plugin.terms import Term

MOST_ALLOCATED: Final = 1 << 20  # angr's heap has 8 MB, and never reuses them.


def _room(state: Any, size: Term) -> Term:
    most, heap = largest(state, size, MOST_ALLOCATED, "max_variable_size"), state.heap
    if (
        size.symbolic
        and isinstance(heap, SimHeapBrk)
        and heap.heap_location + most > heap.heap_base + heap.heap_size
    ):
        raise SimMemoryLimitError(f"no room for up to {most} bytes: raise state.heap.heap_size")
    return word(state, most)


def malloc(call: Any, size: Term) -> Term:
    return call.state.heap._malloc(_room(call.state, size))


def calloc(call: Any, number: Term, size: Term) -> Term:
    if not number.symbolic and not size.symbolic:
        return NotImplemented
    state, bits = call.state, call.state.arch.bits
    total = word(state, number).zero_extend(bits) * word(state, size).zero_extend(bits)
    return state.heap._calloc(_room(state, total), word(state, 1))


def realloc(call: Any, block: Term, size: Term) -> Term:
    state = call.state
    room = _room(state, size)
    if not block.symbolic or not isinstance(state.heap, SimHeapBrk):
        return state.heap._realloc(block, room)
    target = word(state, state.heap._malloc(room))
    copy(state, target, block, claripy.If(block == 0, 0, room))
    return target


def mmap(call: Any, address: Term, size: Term, *others: Term) -> Term:
    if not size.symbolic:
        return NotImplemented
    most = largest(call.state, size, MOST_ALLOCATED, "max_variable_size")
    return call.run(address, word(call.state, most), *others)


SUMMARIES: Final[dict[str, list[Any]]] = {"libc": [malloc, calloc, realloc], "posix": [mmap]}

"""`feof`. angr's is true once the last byte has been read, where C's waits for a read that fails.

So each descriptor gets C's end-of-file indicator, as the condition `saw_end`.
"""

from __future__ import annotations

from typing import Any, Final

from angr import claripy
from angr.storage.file import SimFileDescriptor, SimFileDescriptorDuplex

from memsight.angr_plugin.libc.scan import descriptor_of, refuse_if, word
from memsight.angr_plugin.terms import Term, is_converted


def feof(call: Any, file: Term) -> Term:
    state = call.state
    if (descriptor := state.posix.get_fd(descriptor_of(state, file))) is None:
        return NotImplemented
    if getattr(descriptor.read_storage, "has_end", False):
        return claripy.If(descriptor.saw_end, claripy.BVV(1, state.arch.sizeof["int"]), 0)
    ends = (state.solver.BVS("input_ends", 1) == 1) & (word(state, descriptor.read_pos) != 0)
    refuse_if(state, ends, "feof on an endless input: use a SimFile with a symbolic size and has_end=True")
    return NotImplemented


def _add_indicator(kind: Any) -> None:
    stock_read, stock_seek, stock_copy, stock_merge = kind.read_data, kind.seek, kind.copy, kind.merge

    def read_data(descriptor: Any, size: Any, **options: Any) -> Any:
        data, length = stock_read(descriptor, size, **options)
        if is_converted(state := descriptor.state) and getattr(descriptor.read_storage, "has_end", False):
            descriptor.saw_end |= claripy.ULT(word(state, length), word(state, size))
        return data, length

    def seek(descriptor: Any, *arguments: Any, **options: Any) -> Term:
        moved = stock_seek(descriptor, *arguments, **options)
        descriptor.saw_end &= ~moved
        return moved

    def copy(descriptor: Any, *arguments: Any, **options: Any) -> Any:
        other = stock_copy(descriptor, *arguments, **options)
        other.saw_end = descriptor.saw_end
        return other

    def merge(descriptor: Any, others: list[Any], conditions: list[Term], **options: Any) -> Any:
        differed = stock_merge(descriptor, others, conditions, **options)
        if is_converted(descriptor.state):
            cases = zip(conditions[1:], (other.saw_end for other in others), strict=True)
            descriptor.saw_end = claripy.ite_cases(list(cases), descriptor.saw_end)
        return differed

    kind.saw_end = claripy.false()
    kind.read_data, kind.seek, kind.copy, kind.merge = read_data, seek, copy, merge


_add_indicator(SimFileDescriptor)
_add_indicator(SimFileDescriptorDuplex)

SUMMARIES: Final[dict[str, list[Any]]] = {"libc": [feof]}

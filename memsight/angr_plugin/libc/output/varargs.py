"""The variable arguments of a call, as a function from `(bits, floating)` to the bits of the next one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from angr import claripy, sim_type
from angr.errors import SimProcedureError

from memsight.angr_plugin.terms import Term, resized

_FLOATS_APART: Final = ("AMD64", "AARCH64", "PPC32", "PPC64", "S390X")  # In registers of their own.
_PLAIN_LISTS: Final = ("X86", "AMD64", "ARMEL", "ARMHF", "ARMCortexM", "MIPS32", "MIPS64", "PPC64", "RISCV64")


def _is_windows(call: Any) -> bool:
    return call.project is not None and call.project.simos.name == "Win32"


def of_call(call: Any) -> Callable[[int, bool], Term]:
    def argument(bits: int, floating: bool) -> Term:
        kind: Any = sim_type.SimTypeLongLong() if bits == 64 else sim_type.SimTypeInt()
        if floating and call.arch.name in _FLOATS_APART and not _is_windows(call):
            kind = sim_type.SimTypeDouble()
        return resized(call.va_arg(kind.with_arch(call.arch)).raw_to_bv(), bits)

    return argument


def of_list(call: Any, pointer: Term) -> Callable[[int, bool], Term]:
    """Reads a `va_list`. C lets the callee use it up, so it is not written back."""
    state, arch = call.state, call.arch

    def load(address: Term, size: int) -> Term:
        return state.memory.load(address, size, endness=arch.memory_endness)

    # For integers and for floats, the saved registers: the next one, their end and the size of one.
    saved: list[list[Any]] = []
    stack = pointer
    if arch.name == "AMD64" and not _is_windows(call):
        stack, area = load(pointer + 8, 8), load(pointer + 16, 8)
        for field, end, step in ((0, 48, 8), (4, 176, 16)):
            saved.append([area + load(pointer + field, 4).zero_extend(32), area + end, step])
    elif arch.name == "AARCH64":
        stack = load(pointer, 8)
        for top, field, step in ((8, 24, 8), (16, 28, 16)):
            last = load(pointer + top, 8)
            saved.append([last + load(pointer + field, 4).sign_extend(32), last, step])

    def argument(bits: int, floating: bool) -> Term:
        nonlocal stack
        size = max(bits // 8, arch.bytes)
        if saved:
            register, end, step = saved[floating]
            saved[floating][0] += step
            address = claripy.If(register.ULT(end), register, stack)
            stack = claripy.If(register.ULT(end), stack, stack + size)
        elif arch.name in _PLAIN_LISTS:
            address = stack if arch.name == "X86" else (stack + size - 1) & -size
            stack = address + size
        else:
            raise SimProcedureError(f"a va_list of {arch.name} is not supported")
        return resized(load(address, size), bits)

    return argument

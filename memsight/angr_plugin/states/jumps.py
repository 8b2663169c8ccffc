"""Splits a jump whose target a write may have reached. angr would call all of it unconstrained."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from angr import claripy
from angr.errors import SimSegfaultException

from memsight.angr_plugin import faults
from memsight.angr_plugin.memory import pages
from memsight.angr_plugin.memory.permissions import MOST_STACK_GROWTH
from memsight.angr_plugin.terms import Term


def add_successor(
    add: Callable[..., None],
    successors: Any,
    state: Any,
    target: Any,
    guard: Term,
    jumpkind: str,
    *arguments: Any,
    **options: Any,
) -> None:
    """`SimSuccessors.add_successor`, once for each part of the state."""
    returning = jumpkind == "Ijk_Ret"
    before = len(successors.flat_successors)
    for part, destination in _by_target(state, target, returning):
        for piece in _by_frame(part) if returning else [part]:
            add(successors, piece, destination, guard, jumpkind, *arguments, **options)
    if jumpkind in ("Ijk_Ret", "Ijk_Call", "Ijk_Boring"):
        for successor in successors.flat_successors[before:]:
            _check_mapped(successor)


def _by_target(state: Any, target: Any, returning: bool) -> Iterator[tuple[Any, Any]]:
    """Splits the inputs three ways: the target is unchanged, is overwritten by constants, or neither."""
    if not _is_symbolic(target):
        yield state, target
        return
    expected = [state.callstack.ret_addr] if returning and state.callstack.ret_addr else []
    for address in dict.fromkeys([*expected, *_intact(state, target)]):
        if (part := _part(state, target == address)) is not None:
            yield part, claripy.BVV(address, len(target))
            if part is state:
                return
    constants = _part(state, _constant_if(target, claripy.If))
    if constants is not None and constants is not state:
        yield constants, target
    yield state, target


def _by_frame(state: Any) -> Iterator[Any]:
    """Sets apart the state whose saved frame pointer is intact: the caller finds its return address by it."""
    offset, size = state.arch.bp_offset, state.arch.bytes
    if offset is not None and not state.regs.sp.symbolic:
        frame = state.registers.load(offset, size, inspect=False, disable_actions=True)
        for address in _intact(state, frame) if frame.symbolic else []:
            on_stack = 0 <= address - state.regs.sp.concrete_value < MOST_STACK_GROWTH
            if on_stack and (part := _part(state, frame == address)) is not None:
                part.registers.store(offset, address, size, inspect=False, disable_actions=True)
                if part is not state:
                    yield part
    yield state


def _part(state: Any, condition: Term) -> Any:
    """Moves the inputs that meet `condition` to a copy. Returns `state` if all do, and None if none does."""
    if not state.solver.satisfiable(extra_constraints=(condition,)):
        return None
    if not state.solver.satisfiable(extra_constraints=(claripy.Not(condition),)):
        return state
    part = state.copy()
    part.add_constraints(condition)
    state.add_constraints(claripy.Not(condition))
    return part


def _intact(state: Any, value: Term) -> list[int]:
    """The constant, if any, that a loaded value has when no write reached it: each If takes its `else`."""
    missed = _constant_if(value, lambda condition, _, otherwise: claripy.And(~condition, otherwise))
    if missed.is_false() or not state.solver.satisfiable(extra_constraints=(missed,)):
        return []
    return [state.solver.eval(value, extra_constraints=(missed,))]


def _constant_if(value: Term, choose: Callable[[Term, Term, Term], Term]) -> Term:
    """The condition under which the Ifs in `value` select only constants.

    `choose` gets one If's own condition and the results for its two sides, and gives the result for that If.
    """
    known: dict[int, Term] = {}
    pending = [value]  # A chain of Ifs can be deeper than Python's stack.
    while pending:
        term = pending[-1]
        operands = term.args[1:] if term.op == "If" else term.args
        operands = [operand for operand in operands if isinstance(operand, claripy.ast.Base)]
        if missing := [operand for operand in operands if operand.hash() not in known]:
            pending.extend(missing)
            continue
        below = [known[operand.hash()] for operand in operands]
        if term.op == "If":
            known[term.hash()] = choose(term.args[0], *below)
        else:
            known[term.hash()] = (
                claripy.And(claripy.true(), *below) if below else claripy.BoolV(not term.symbolic)
            )
        pending.pop()
    return known[value.hash()]


def _check_mapped(state: Any) -> None:
    """Veritesting lifts a state's block outside any step, so a jump to nowhere would end the whole run."""
    if state.ip.symbolic or state.project.is_hooked(state.addr):
        return
    if not pages.mapped(state.memory, state.addr, state.addr):
        faults.park(state, SimSegfaultException(state.addr, "exec-miss"))


def _is_symbolic(target: Any) -> bool:
    return isinstance(target, claripy.ast.BV) and bool(target.symbolic)

"""Takes the inputs that fault to a manager's `errored`, while the others go on.

A step either raises or has successors. So the faulting inputs become one more successor, *parked* at
a made-up address. There no live state merges with it, and veritesting stops following it. Its next step
raises the fault.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final

from angr import claripy
from angr.errors import SimError

from memsight.angr_plugin.terms import Term

_PARKED: Final = "memsight_fault"  # The key in a parked state's `globals`, and the name of its address.


@dataclass(eq=False)
class _Fault:
    """Is kept until the step ends as a key of `state.globals`, because copies and merges keep the keys."""

    state: Any
    error: SimError


def split_off(state: Any, faulting: Term, error: SimError) -> None:
    """Take the inputs `faulting` out of `state`. They turn up among the successors of its step."""
    other = state.copy()
    _take_faults(other)
    other.add_constraints(faulting)
    error.record_state(other)
    state.add_constraints(claripy.Not(faulting))
    state.globals[_Fault(other, error)] = None


def step(process: Callable[..., Any], engine: Any, state: Any, **options: Any) -> Any:
    """An engine's `process`, with the faults of the step among its successors."""
    if _PARKED in _globals(state):
        state.ip, error = state.globals[_PARKED]
        raise error
    try:
        successors = process(engine, state, **options)
    except SimError as error:
        successors, faults = engine.successors, _faults_of_step(engine)
        others_go_on = faults or successors.flat_successors or successors.unconstrained_successors
        # Veritesting's own manager has no `errored`: an error there ends the whole run.
        if not others_go_on and "loop_ctrs" not in _globals(state):
            raise
        faults.append(_Fault(engine.state, error))
        successors.processed = True
    else:
        faults = _faults_of_step(engine)
        if faults and successors.is_empty:  # A manager sees that a path has ended only if nothing follows it.
            successors.add_successor(engine.state, engine.state.ip, claripy.true(), "Ijk_Exit")
    for fault in faults:
        parked = fault.state.copy()
        park(parked, fault.error)
        successors.add_successor(parked, parked.ip, claripy.true(), "Ijk_SigSEGV")
    return successors


def park(state: Any, error: SimError) -> None:
    state.globals[_PARKED] = state.ip, error
    state.ip = state.project.loader.extern_object.get_pseudo_addr(_PARKED)


def _faults_of_step(engine: Any) -> list[_Fault]:
    successors = engine.successors
    states = [engine.state, *successors.all_successors, *successors.flat_successors]
    return list(dict.fromkeys(fault for state in states for fault in _take_faults(state)))


def _take_faults(state: Any) -> list[_Fault]:
    faults = [key for key in _globals(state) if isinstance(key, _Fault)]
    for fault in faults:
        del state.globals[fault]
    return faults


def _globals(state: Any) -> list[Any]:
    return list(state.globals.keys()) if state.has_plugin("globals") else []

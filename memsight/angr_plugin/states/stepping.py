"""Lets a step split a state on MemSight memory. Every other state passes straight through to angr.

Two of angr's methods are wrapped. A breakpoint cannot catch a step's error, and an engine of our own would
have to be passed to each manager, veritesting's inner one included.
"""

from __future__ import annotations

from functools import wraps
from typing import Any

from angr.engines.successors import SimSuccessors, SuccessorsEngine

from memsight.angr_plugin import faults
from memsight.angr_plugin.states import jumps
from memsight.angr_plugin.terms import is_converted

_process, _add = SuccessorsEngine.process, SimSuccessors.add_successor


@wraps(_process)
def _splitting_process(engine: Any, state: Any, **options: Any) -> Any:
    if is_converted(state):
        return faults.step(_process, engine, state, **options)
    return _process(engine, state, **options)


@wraps(_add)
def _splitting_add(successors: Any, state: Any, *arguments: Any, **options: Any) -> None:
    if is_converted(state) and not state.memory.overlay.contents.is_empty():
        jumps.add_successor(_add, successors, state, *arguments, **options)
    else:
        _add(successors, state, *arguments, **options)


SuccessorsEngine.process, SimSuccessors.add_successor = _splitting_process, _splitting_add

"""Lets a step split a state on MemSight memory. Every other state passes straight through to angr.

Two of angr's methods are wrapped. A breakpoint cannot catch a step's error, and an engine of our own would
have to be passed to each manager, veritesting's inner one included.
"""

from __future__ import annotations

from functools import wraps
from typing import Any

from angr.engines.successors import SimSuccessors, SuccessorsEngine

from memsight.angr_plugin import faults, jumps


def wrap_angr(converted: type) -> None:
    """Call once, with the class of the memories whose states are to be split."""
    process, add = SuccessorsEngine.process, SimSuccessors.add_successor

    @wraps(process)
    def splitting_process(engine: Any, state: Any, **options: Any) -> Any:
        if isinstance(state.plugins.get("memory"), converted):
            return faults.step(process, engine, state, **options)
        return process(engine, state, **options)

    @wraps(add)
    def splitting_add(successors: Any, state: Any, *arguments: Any, **options: Any) -> None:
        memory = state.plugins.get("memory")
        if isinstance(memory, converted) and not state.memory.overlay.contents.is_empty():
            jumps.add_successor(add, successors, state, *arguments, **options)
        else:
            add(successors, state, *arguments, **options)

    SuccessorsEngine.process, SimSuccessors.add_successor = splitting_process, splitting_add

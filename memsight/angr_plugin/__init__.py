"""MemSight as angr's memory. Needs Python 3.12 and the extra `angr`.

state = memsight.angr_plugin.use(project.factory.entry_state())
"""

from __future__ import annotations

from importlib.util import find_spec
from typing import TypeVar

__all__ = ["use"]

State = TypeVar("State")


def use(state: State) -> State:
    """Put an angr state on MemSight memory, with all that it holds, and return it. Its successors follow."""
    if find_spec("angr") is None:
        raise ImportError("memsight.angr_plugin needs angr: pip install angr, on Python 3.12 or later")
    from memsight.angr_plugin import memory, summaries  # Importing angr takes seconds.

    memory.install(state)
    summaries.install(state)
    return state

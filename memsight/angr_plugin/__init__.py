"""MemSight as angr's memory. Needs Python 3.12 and the extra `angr`.

state = memsight.angr_plugin.use(project.factory.entry_state())
"""

from __future__ import annotations

import re
from importlib.metadata import PackageNotFoundError, version
from typing import TypeVar

__all__ = ["use"]

State = TypeVar("State")


def use(state: State) -> State:
    """Put an angr state on MemSight memory, with all that it holds, and return it. Its successors follow."""
    _check_angr()
    from memsight.angr_plugin.states import memory  # Importing angr takes seconds.

    memory.install(state)
    return state


def _check_angr() -> None:
    """The plugin relies on angr's insides, so another version could lose paths in silence."""
    try:
        found = version("angr")
    except PackageNotFoundError:
        found = "none"
    if not [10, 0, 5] <= [int(part) for part in re.findall(r"\d+", found)[:3]] < [10, 1]:
        raise ImportError(
            f"memsight.angr_plugin needs angr 10.0.5 or a later 10.0.x, and found {found}: "
            "pip install 'angr>=10.0.5,<10.1', on Python 3.12 or later"
        )

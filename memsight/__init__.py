"""Fast, checked answers to KLEE's solver queries.

    import memsight
    for answer in memsight.solve("solver-queries.kquery"):
        print(answer.index, answer.result, answer.model)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from memsight.version import VERSION as __version__

if TYPE_CHECKING:
    pass

# Loaded on first use: the command line pays for every import at each start.
_HOMES = {
}

__all__ = ["__version__"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'memsight' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)

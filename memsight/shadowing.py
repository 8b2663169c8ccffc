"""Our other top-level folders have common names, so a user's own module may hide one of them."""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec

FOLDERS = ("rewriter", "parsers", "backends")


def refuse_hidden_folders() -> None:
    home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    for name in FOLDERS:
        spec = sys.modules[name].__spec__ if name in sys.modules else find_spec(name)
        if spec is None:
            continue
        folders = list(spec.submodule_search_locations or ())
        found = os.path.abspath(folders[0] if folders else spec.origin or name)
        if os.path.realpath(found) != os.path.realpath(os.path.join(home, name)):
            raise ImportError(
                f"{found} hides MemSight's own package {name!r}; rename it, or move it into a package of "
                "your own. The `memsight` command is not affected",
                name=name,
                path=found,
            )

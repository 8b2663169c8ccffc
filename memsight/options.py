"""How queries are to be answered. The API's keywords and the commands' options have the same names."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from parsers.text.limits import Limits
from rewriter.encode import ENCODINGS
from rewriter.errors import UsageError

# Each method but the solver has a switch. They stand in the order in which a query meets them.
SHORTCUTS = (
    "split", "cache", "bytes", "identity", "propagate", "repair", "branch", "sweep", "linear", "free",
)  # fmt: skip
IN_KERNEL = ("propagate", "repair", "branch", "sweep")
_DEFAULT = Limits()
LIMITS = ("max_size", "max_depth", "max_width", "max_terms")
UNLIMITED = (1 << 40) - 1  # the most that a limit may be


class Options:
    def __init__(
        self,
        *,
        solver: str = "auto",
        encoding: str = "auto",
        timeout: float | None = None,
        jobs: int = 1,
        shortcuts: str | Iterable[str] = "all",
        statistics: bool = False,
        verify: bool = False,
        verify_with: str | None = None,
        verify_timeout: float = 10.0,
        verify_folder: str = ".",
        max_memory: int | None = None,
        max_size: int = _DEFAULT.max_size,
        max_depth: int = _DEFAULT.max_depth,
        max_width: int = _DEFAULT.max_width,
        max_terms: int = _DEFAULT.max_terms,
    ) -> None:
        if encoding not in ENCODINGS:
            raise UsageError(f"the encoding {encoding!r} is none of {', '.join(ENCODINGS)}")
        self.solver = solver
        self.encoding = encoding
        self.timeout = timeout
        self.jobs = jobs
        self.shortcuts = _shortcuts(shortcuts)
        self.statistics = statistics
        self.verify = verify or verify_with is not None
        self.verify_with = verify_with
        self.verify_timeout = verify_timeout
        self.verify_folder = os.fspath(verify_folder)  # where a disputed query is saved
        self.max_memory = max_memory  # megabytes of address space for each worker, and for each solver
        self.max_size = max_size
        self.max_depth = max_depth
        self.max_width = max_width
        self.max_terms = max_terms
        for name in ("timeout", "verify_timeout", "jobs", "max_memory", *LIMITS):
            value = getattr(self, name)
            if value is not None and not 0 < value < (1e9 if name.endswith("timeout") else UNLIMITED + 1):
                raise UsageError(
                    f"{name.replace('_', '-')} must be a positive number of a sane size, not {value}"
                )

    def keywords(self) -> dict[str, Any]:
        return dict(vars(self))

    def replace(self, **changes: Any) -> Options:
        return Options(**(self.keywords() | changes))

    def for_klee(self, given: object) -> Options:
        """No limit refuses what KLEE has built, except those that the user has set: attributes of `given`."""
        return self.replace(**{name: UNLIMITED for name in LIMITS if getattr(given, name, None) is None})

    def limits(self) -> Limits:
        return Limits(self.max_size, self.max_depth, self.max_width, self.max_terms)


def _shortcuts(chosen: str | Iterable[str]) -> tuple[str, ...]:
    names = [name.strip() for name in chosen.split(",")] if isinstance(chosen, str) else list(chosen)
    for name in names:
        if name.removeprefix("no-") not in SHORTCUTS and name not in ("all", "none"):
            raise UsageError(f"the shortcut {name!r} is none of all, none, {', '.join(SHORTCUTS)}")
    return chosen_shortcuts(names, SHORTCUTS)


def chosen_shortcuts(names: list[str], known: tuple[str, ...]) -> tuple[str, ...]:
    """From names, "all", "none", or names with "no-" before them, which are taken out of all."""
    everything = "all" in names or (bool(names) and all(name.startswith("no-") for name in names))
    return tuple(name for name in known if (everything or name in names) and f"no-{name}" not in names)

"""Puts the stages together."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from memsight.engine.search import native
from memsight.engine.stages import SHORTCUTS
from memsight.engine.stages.base import Context, Stage
from memsight.engine.stages.narrowing import Narrowing


def needs_kernel(shortcut: str) -> bool:
    return SHORTCUTS[shortcut][0] == "kernel"


def assemble(solver: Stage, shortcuts: tuple[str, ...], context: Context) -> list[Stage]:
    """The stages from the solver up. A query enters at the last."""
    usable = [shortcut for shortcut in shortcuts if native.is_built() or not needs_kernel(shortcut)]
    kinds = [_stage_class(shortcut) for shortcut in usable]
    # The kernel finds tighter bounds by itself, so narrowing waits for what it leaves.
    after_kernel = max([at + 1 for at, shortcut in enumerate(usable) if needs_kernel(shortcut)], default=0)
    kinds.insert(after_kernel, Narrowing)
    chain = [solver]
    for kind in reversed(kinds):
        chain.append(kind(chain[-1], context))
    return chain


def _stage_class(shortcut: str) -> Callable[[Stage, Context], Stage]:
    module, name = SHORTCUTS[shortcut]
    kind: Callable[[Stage, Context], Stage] = getattr(import_module(f"memsight.engine.stages.{module}"), name)
    return kind

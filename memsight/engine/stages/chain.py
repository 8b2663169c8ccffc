"""Puts the stages together."""

from __future__ import annotations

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
    # The kernel finds tighter bounds by itself, so narrowing waits for what it leaves.
    narrows_late = any(needs_kernel(shortcut) for shortcut in usable)
    chain = [solver]
    if narrows_late:
        chain.append(Narrowing(solver, context))
    for shortcut in reversed(usable):
        module, name = SHORTCUTS[shortcut]
        stage = getattr(import_module(f"memsight.engine.stages.{module}"), name)
        chain.append(stage(chain[-1], context))
    if not narrows_late:
        chain.append(Narrowing(chain[-1], context))
    return chain

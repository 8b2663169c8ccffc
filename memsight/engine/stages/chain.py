"""Puts the stages together."""

from __future__ import annotations

from importlib import import_module

from memsight.engine.stages import SHORTCUTS
from memsight.engine.stages.base import Stage, Tally
from rewriter.pipeline import Rewriter


def assemble(solver: Stage, shortcuts: tuple[str, ...], rewriter: Rewriter, tally: Tally) -> list[Stage]:
    """The stages from the solver up. A query enters at the last."""
    chain = [solver]
    for shortcut in reversed(shortcuts):
        module, name = SHORTCUTS[shortcut]
        stage = getattr(import_module(f"memsight.engine.stages.{module}"), name)
        chain.append(stage(chain[-1], rewriter, tally))
    return chain

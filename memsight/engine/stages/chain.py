"""Puts the stages together."""

from __future__ import annotations

from importlib import import_module

from memsight.engine.search import native
from memsight.engine.stages import SHORTCUTS
from memsight.engine.stages.base import Context, Stage
from memsight.engine.stages.narrowing import Narrowing
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


def needs_kernel(shortcut: str) -> bool:
    return SHORTCUTS[shortcut][0] == "kernel"


def assemble(solver: Stage, shortcuts: tuple[str, ...], context: Context) -> list[Stage]:
    """The stages from the solver up. A query enters at the last."""
    usable = [shortcut for shortcut in shortcuts if native.is_built() or not needs_kernel(shortcut)]
    # The kernel finds tighter bounds by itself, so narrowing waits for what it leaves.
    after_kernel = max([at + 1 for at, shortcut in enumerate(usable) if needs_kernel(shortcut)], default=0)
    rest: Stage = _Deferred(solver, usable[after_kernel:], context)
    return [rest, *_stack(Narrowing(rest, context), usable[:after_kernel], context)]


def _stack(bottom: Stage, shortcuts: list[str], context: Context) -> list[Stage]:
    chain = [bottom]
    for shortcut in reversed(shortcuts):
        module, name = SHORTCUTS[shortcut]
        stage = getattr(import_module(f"memsight.engine.stages.{module}"), name)
        chain.append(stage(chain[-1], context))
    return chain


class _Deferred(Stage):
    """Stages that are loaded when a query first gets this far. On many logs none does."""

    def __init__(self, solver: Stage, shortcuts: list[str], context: Context) -> None:
        self._chain = [solver]
        self._missing = shortcuts
        self._context = context

    def solve(self, conjuncts: list[Term]) -> Model | None:
        if self._missing:
            self._chain, self._missing = _stack(self._chain[0], self._missing, self._context), []
        return self._chain[-1].solve(conjuncts)

    def size(self) -> int:
        return sum([stage.size() for stage in self._chain])

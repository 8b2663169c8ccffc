"""The shortcut `split`: conjuncts that share no input are solved apart."""

from __future__ import annotations

from memsight.engine.stages.base import Context, Stage
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term


class Independence(Stage):
    def __init__(self, below: Stage, context: Context) -> None:
        self._below = below
        self._simplifier = context.rewriter.simplifier
        self._tally = context.tally

    def solve(self, conjuncts: list[Term]) -> Model | None:
        supports = [self._simplifier.reach(conjunct) for conjunct in conjuncts]
        groups: list[int] = []  # disjoint, with the most recently touched one last
        for support in supports:
            merged = support
            for group in groups:
                if group & support:
                    merged |= group
            groups = [group for group in groups if not (group & support)]
            groups.append(merged)
        if len(groups) < 2 or 0 in groups:
            return self._below.solve(conjuncts)
        self._tally.count("split")
        model: Model = {}
        for group in reversed(groups):  # The newest conjunct is the likeliest to have no model.
            part = self._below.solve([conjuncts[at] for at in range(len(conjuncts)) if supports[at] & group])
            if part is None:
                return None
            model.update(part)
        return model

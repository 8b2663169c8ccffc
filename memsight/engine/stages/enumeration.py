"""The shortcut `enumerate`: evaluate a part under all the assignments of its bytes at once."""

from __future__ import annotations

from typing import Final

from memsight.engine.search.lanes import Lanes
from memsight.engine.stages.base import Context, Stage
from rewriter.terms import ops
from rewriter.terms.evaluate import Model, input_key
from rewriter.terms.term import Term

MOST_ASSIGNMENTS: Final = 512
MOST_TERMS: Final = 2000


class Enumeration(Stage):
    def __init__(self, below: Stage, context: Context) -> None:
        self._below = below
        self._functions = context.rewriter.functions
        self._tally = context.tally
        self._leaves: dict[Term, list[Term] | None] = {}

    def solve(self, conjuncts: list[Term]) -> Model | None:
        inputs = self._assignments(conjuncts)
        if not inputs:
            return self._below.solve(conjuncts)
        self._tally.count("enumerate")
        lanes = Lanes(self._functions, inputs)
        alive = list(range(lanes.count))
        for conjunct in reversed(conjuncts):
            if conjunct.leaf is None:  # The others gave the domains.
                truths = lanes.of(conjunct)
                alive = [lane for lane in alive if truths[lane]]
                if not alive:
                    return None
        return {input_key(leaf): values[alive[0]] for leaf, values in inputs.items()}

    def _assignments(self, conjuncts: list[Term]) -> dict[Term, list[int]] | None:
        """A lane for each assignment, or None unless all inputs are bytes and they have a few."""
        domains = self._functions.domains(conjuncts)
        choices: dict[Term, list[int]] = {}
        count = 1
        for conjunct in conjuncts:
            if conjunct not in self._leaves:
                self._leaves[conjunct] = _leaves_of(conjunct)
            leaves = self._leaves[conjunct]
            if leaves is None:
                return None
            for leaf in leaves:
                if leaf not in choices:
                    choices[leaf] = self._functions.members(leaf, domains.get(leaf, -1))
                    count *= len(choices[leaf])
                    if not 0 < count <= MOST_ASSIGNMENTS:
                        return None
        inputs: dict[Term, list[int]] = {}
        period = 1
        for leaf, values in choices.items():
            inputs[leaf] = [values[lane // period % len(values)] for lane in range(count)]
            period *= len(values)
        return inputs

    def size(self) -> int:
        return len(self._leaves)


def _leaves_of(conjunct: Term) -> list[Term] | None:
    leaves: dict[Term, None] = {}
    seen = {conjunct}
    stack = [conjunct]
    while stack:
        term = stack.pop()
        if term.leaf is not None:
            leaves[term.leaf] = None
            continue
        if term.op in (ops.VAR, ops.SELECT) or len(seen) > MOST_TERMS:
            return None
        for arg in term.args:
            if arg not in seen:
                seen.add(arg)
                stack.append(arg)
    return list(leaves)

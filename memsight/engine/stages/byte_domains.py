"""The shortcut `bytes`: conjuncts on one input byte are settled by trying all its values, once."""

from __future__ import annotations

from memsight.engine.stages.base import Context, Stage
from rewriter.terms import ops
from rewriter.terms.evaluate import Model, input_key
from rewriter.terms.term import Term


class ByteDomains(Stage):
    def __init__(self, below: Stage, context: Context) -> None:
        self._below = below
        self._simplifier = context.rewriter.simplifier
        self._functions = context.rewriter.functions
        self._tally = context.tally
        self._conditions: dict[tuple[Term, int], Term] = {}

    def solve(self, conjuncts: list[Term]) -> Model | None:
        domains = self._functions.domains(conjuncts)
        if 0 in domains.values():
            self._tally.count("bytes")
            return None
        rest = [conjunct for conjunct in conjuncts if conjunct.leaf is None]
        shared = 0
        for conjunct in rest:
            shared |= self._simplifier.reach(conjunct)
        model: Model = {}
        conditions: list[Term] = []
        for leaf, domain in domains.items():
            if leaf.support & shared:
                conditions.append(self._condition(leaf, domain))
            else:
                lowest_bit = domain & -domain
                model[input_key(leaf)] = lowest_bit.bit_length() // 8  # A domain has a byte for each value.
        if not rest:
            self._tally.count("bytes")
            return model
        others = self._below.solve([term for term in conditions if term.op != ops.CONST] + rest)
        if others is None:
            return None
        return others | model

    def _condition(self, leaf: Term, domain: int) -> Term:
        """One conjunct for all those on `leaf`: the same one however they were written."""
        condition = self._conditions.get((leaf, domain))
        if condition is None:
            number = self._simplifier.terms.number(domain.to_bytes(1 << leaf.width, "little"))
            condition = self._conditions[leaf, domain] = self._simplifier.make(ops.LOOKUP, 1, (leaf,), number)
        return condition

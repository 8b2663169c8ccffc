"""The shortcuts `enumerate` and `guess`: evaluate a part under many assignments of its bytes at once."""

from __future__ import annotations

from bisect import bisect_left
from typing import Final

from memsight.engine.stages.base import Stage, Tally
from rewriter import lanes, ops
from rewriter.evaluate import Evaluator, Model, input_key
from rewriter.pipeline import Rewriter
from rewriter.terms import Term

MOST_ASSIGNMENTS: Final = 512
MOST_TERMS: Final = 2000
GUESSES: Final = 32


class _Trials(Stage):
    def __init__(self, below: Stage, rewriter: Rewriter, tally: Tally) -> None:
        self._below = below
        self._functions = rewriter.functions
        self._tally = tally
        self._leaves: dict[Term, list[Term] | None] = {}
        self._members: dict[int, list[int]] = {}

    def choices(self, conjuncts: list[Term]) -> dict[Term, list[int]] | None:
        """The values left to each input, or None unless all inputs are bytes and each has some."""
        domains = self._functions.domains(conjuncts)
        found: dict[Term, list[int]] = {}
        for conjunct in conjuncts:
            if conjunct not in self._leaves:
                self._leaves[conjunct] = _leaves_of(conjunct)
            leaves = self._leaves[conjunct]
            if leaves is None:
                return None
            for leaf in leaves:
                if leaf not in found:
                    domain = domains.get(leaf, -(1 << leaf.width))
                    if not domain:
                        return None
                    if domain not in self._members:
                        self._members[domain] = lanes.members(domain) if domain > 0 else list(range(-domain))
                    found[leaf] = self._members[domain]
        return found

    def attempt(self, conjuncts: list[Term], inputs: dict[Term, list[int]], count: int) -> Model | None:
        """The first of `count` assignments, all within their domains, that satisfies the conjuncts."""
        known = dict(inputs)
        alive = list(range(count))
        for conjunct in reversed(conjuncts):
            if conjunct.leaf is None:
                truths = self._functions.spread(conjunct, known, count)
                alive = [lane for lane in alive if truths[lane]]
                if not alive:
                    return None
        return {input_key(leaf): values[alive[0]] for leaf, values in inputs.items()}

    def size(self) -> int:
        return len(self._leaves) + 4 * len(self._members)


class Enumeration(_Trials):
    def solve(self, conjuncts: list[Term]) -> Model | None:
        choices = self.choices(conjuncts)
        if choices is None:
            return self._below.solve(conjuncts)
        count = 1
        for values in choices.values():
            count *= len(values)
            if count > MOST_ASSIGNMENTS:
                return self._below.solve(conjuncts)
        inputs: dict[Term, list[int]] = {}
        period = 1
        for leaf, values in choices.items():
            inputs[leaf] = [values[lane // period % len(values)] for lane in range(count)]
            period *= len(values)
        self._tally.count("enumerate")
        return self.attempt(conjuncts, inputs, count)


class Guess(_Trials):
    """A query extends the path of an earlier one, so a small change to that one's model often does."""

    def __init__(self, below: Stage, rewriter: Rewriter, tally: Tally) -> None:
        super().__init__(below, rewriter, tally)
        self._models: dict[Term, Model] = {}  # for each conjunct, the last model that satisfied it
        self._seed = 1

    def _random(self, count: int) -> int:
        self._seed = self._seed * 48271 % 0x7FFFFFFF
        return self._seed % count

    def solve(self, conjuncts: list[Term]) -> Model | None:
        earlier: Model = {}
        for conjunct in conjuncts:
            if conjunct.leaf is None:
                earlier = self._models.get(conjunct, earlier)
        choices = self.choices(conjuncts)
        model: Model | None = None
        if choices is not None:
            newest = self._leaves[conjuncts[-1]] or []
            model = self.attempt(conjuncts, self._variations(earlier, choices, newest), GUESSES)
        else:
            # It keeps only what it read: the rest of `earlier` may belong to another part of this query.
            reuse = _Reuse(earlier)
            model = reuse.model if reuse.satisfies(conjuncts[::-1]) else None
        if model is None:
            model = self._below.solve(conjuncts)
        else:
            self._tally.count("guess")
        if model is not None:
            for conjunct in conjuncts:
                self._models[conjunct] = model
        return model

    def _variations(
        self, earlier: Model, choices: dict[Term, list[int]], newest: list[Term]
    ) -> dict[Term, list[int]]:
        inputs: dict[Term, list[int]] = {}
        kept: list[int] = []
        unknown: list[Term] = []
        for leaf, values in choices.items():
            value = earlier.get(input_key(leaf), -1)
            if _has(values, value):
                kept.append(value)
            else:
                unknown.append(leaf)
            inputs[leaf] = [value if _has(values, value) else values[0]] * GUESSES
        for lane in range(1, GUESSES):
            for leaf in [*unknown, newest[self._random(len(newest))]] if lane & 2 or not unknown else unknown:
                # Half are another byte's value: indices alias only where bytes are equal.
                value = kept[self._random(len(kept))] if kept and lane & 1 else -1
                values = choices[leaf]
                inputs[leaf][lane] = value if _has(values, value) else values[self._random(len(values))]
        return inputs


class _Reuse(Evaluator):
    def __init__(self, earlier: Model) -> None:
        super().__init__({})
        self._earlier = earlier

    def input(self, term: Term, index: int) -> int:
        value = self.model[term, index] = self._earlier.get((term, index), 0)
        return value


def _has(values: list[int], value: int) -> bool:
    at = bisect_left(values, value)
    return at < len(values) and values[at] == value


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

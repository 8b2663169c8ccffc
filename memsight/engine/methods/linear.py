"""The shortcut `linear`: solves the conjuncts that are linear equations, which a SAT solver does badly."""

from __future__ import annotations

import heapq
from random import Random

from memsight.engine.methods.linear_system import LinearSystem
from memsight.engine.stage import Method, Tools
from memsight.engine.task import Finding, Task
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator, Model, input_key
from rewriter.terms.term import Term, is_cell
from rewriter.thresholds import THRESHOLDS


class _Sum:
    """A constant plus multiples of unknowns. An unknown is any term that is not itself such a sum."""

    def __init__(self, equality: Term, width: int) -> None:
        """The difference of the two sides, scaled so that it is 0 modulo 2 to the `width` if they agree."""
        self.constant = 0
        self.multiples: dict[Term, int] = {}
        self._modulus = 1 << width
        self._pending: dict[Term, int] = {}
        self._queue: list[tuple[int, Term]] = []
        left, right = equality.args
        self._add(left, 1 << (width - left.width))
        self._add(right, -1 << (width - left.width))
        while self._queue:
            term = heapq.heappop(self._queue)[1]
            self._expand(term, self._pending.pop(term) % self._modulus)

    def _add(self, term: Term, factor: int) -> None:
        if term not in self._pending:
            heapq.heappush(self._queue, (-term.id, term))  # Its users are younger, so they come first.
        self._pending[term] = self._pending.get(term, 0) + factor

    def _expand(self, term: Term, factor: int) -> None:
        op, args = term.op, term.args
        if op == ops.CONST:
            self.constant += factor * term.value
        elif op in (ops.ADD, ops.SUB):
            self._add(args[0], factor)
            self._add(args[1], factor if op == ops.ADD else -factor)
        elif op == ops.NOT:  # ~x is -x - 1
            self._add(args[0], -factor)
            self.constant -= factor
        elif op == ops.MUL and args[0].op == ops.CONST:
            self._add(args[1], factor * args[0].value)
        elif op == ops.CONCAT and args[1].op == ops.CONST:
            self._add(args[0], factor << args[1].width)
            self.constant += factor * args[1].value
        elif factor:
            self.multiples[term] = factor


class Linear(Method):
    name = "linear"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._simplifier = tools.rewriter.simplifier
        self._random = Random(1)

    def step(self, task: Task, budget: int) -> Finding | None:
        conjuncts = task.conjuncts
        equalities = [conjunct for conjunct in conjuncts if conjunct.op == ops.EQ and conjunct.leaf is None]
        width = max([equality.args[0].width for equality in equalities], default=0)
        sums = [_Sum(equality, width) for equality in equalities]
        terms = list({term: None for total in sums for term in total.multiples})
        if not sums or (len(sums) + len(terms)) * len(sums) * len(terms) > THRESHOLDS.elimination_steps:
            return None
        unknowns, columns = self._unknowns(terms)
        rows = [[0] * len(unknowns) + [total.constant] for total in sums]
        for at, total in enumerate(sums):
            for term, factor in total.multiples.items():
                rows[at][columns[term]] += factor
        system = LinearSystem(rows, width)
        if not system.is_consistent:
            return Finding(None, equalities)
        model = self._try_solutions(system, unknowns, width, conjuncts)
        return None if model is None else Finding(model)

    def _unknowns(self, terms: list[Term]) -> tuple[list[Term], dict[Term, int]]:
        """With each term's place among them. The low bits of a word, as a shift leaves them, are that word:
        their factor makes the other bits vanish."""
        unknowns: list[Term] = []
        columns: dict[Term, int] = {}
        for term in sorted(terms, key=lambda term: -term.width):
            for at, word in enumerate(unknowns):
                if word.width > term.width and self._simplifier.extract(word, term.width) is term:
                    columns[term] = at
            if term not in columns:
                columns[term] = len(unknowns)
                unknowns.append(term)
        return unknowns, columns

    def _try_solutions(
        self, system: LinearSystem, unknowns: list[Term], width: int, conjuncts: list[Term]
    ) -> Model | None:
        for attempt in range(THRESHOLDS.solutions_tried):
            values = system.solution([self._random.getrandbits(width) if attempt else 0 for _ in unknowns])
            model = _as_inputs(list(zip(unknowns, values, strict=True)))
            if model is None or Evaluator(model).satisfies(conjuncts):
                return model
        return None


def _as_inputs(goals: list[tuple[Term, int]]) -> Model | None:
    """None unless each term is an input, or a word that is put together from inputs."""
    model: Model = {}
    while goals:
        term, value = goals.pop()
        if term.op == ops.CONCAT:
            goals += [(term.args[0], value >> term.args[1].width), (term.args[1], value)]
        elif term.op == ops.EXTRACT and not term.offset:
            goals.append((term.args[0], value))
        elif term.op == ops.VAR or is_cell(term):
            model[input_key(term)] = value & ((1 << term.width) - 1)
        else:
            return None
    return model

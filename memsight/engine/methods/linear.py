"""The shortcut `linear`: solves the conjuncts that are linear equations, which a SAT solver does badly."""

from __future__ import annotations

from random import Random

from memsight.engine.methods.congruences import assign, congruences
from memsight.engine.methods.linear_system import LinearSystem
from memsight.engine.stage import Method, Tools
from memsight.engine.task import Finding, Task
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator, Model
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS


class Linear(Method):
    name = "linear"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._random = Random(1)

    def step(self, task: Task, budget: int) -> Finding | None:
        equalities = [conjunct for conjunct in task.conjuncts if conjunct.op == ops.EQ]
        found = congruences(self.tools.rewriter.simplifier, equalities)
        equations = [each for each in found if not each.slack]
        unknowns = list({term: None for each in equations for term in each.multiples})
        height, length = len(equations), len(unknowns)
        if not equations or (height + length) * height * length > THRESHOLDS.elimination_steps:
            return None
        width = max([each.bits for each in equations])
        rows = []
        for each in equations:
            row = [*[each.multiples.get(term, 0) for term in unknowns], each.constant]
            rows.append([entry << (width - each.bits) for entry in row])
        system = LinearSystem(rows, width)
        if not system.is_consistent:
            return Finding(None, [each.conjunct for each in equations])
        model = self._try_solutions(system, unknowns, width, task.conjuncts)
        return None if model is None else Finding(model)

    def _try_solutions(
        self, system: LinearSystem, unknowns: list[Term], width: int, conjuncts: list[Term]
    ) -> Model | None:
        for attempt in range(THRESHOLDS.solutions_tried):
            values = system.solution([self._random.getrandbits(width) if attempt else 0 for _ in unknowns])
            model: Model = {}
            if not all(assign(model, unknowns[at], values[at]) for at in range(len(values))):
                return None
            if Evaluator(model).satisfies(conjuncts):
                return model
        return None

"""Answers a task that rewriting has already decided."""

from __future__ import annotations

from memsight.engine.stage import Method
from memsight.engine.task import Finding, Task
from rewriter.terms import ops


class Constant(Method):
    def accepts(self, task: Task) -> bool:
        """Simplifying drops true conjuncts, and leaves a false one alone."""
        return not task.conjuncts or task.conjuncts[0].op == ops.CONST

    def step(self, task: Task, budget: int) -> Finding | None:
        return Finding(None if task.conjuncts else {})

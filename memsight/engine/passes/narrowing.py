"""Narrows the index of each costly read by the task's own bounds, so that its encoding has fewer cells."""

from __future__ import annotations

from memsight.engine.stage import Pass
from memsight.engine.task import Rewrite, Task


class Narrowing(Pass):
    def apply(self, task: Task) -> Rewrite | None:
        narrowed = self.tools.rewriter.narrow(task.conjuncts)
        return None if narrowed == task.conjuncts else Rewrite(task, narrowed)

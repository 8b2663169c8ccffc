"""The shortcut `bytes`: tries all values of a task that depends on one input byte."""

from __future__ import annotations

from memsight.engine.stage import Method
from memsight.engine.task import Finding, Task
from rewriter.terms.evaluate import input_key


class ByteDomains(Method):
    name = "bytes"

    def accepts(self, task: Task) -> bool:
        leaf = task.conjuncts[-1].leaf
        return leaf is not None and all(conjunct.leaf is leaf for conjunct in task.conjuncts)

    def step(self, task: Task, budget: int) -> Finding | None:
        [(leaf, domain)] = self.tools.rewriter.functions.domains(task.conjuncts).items()
        if not domain:
            return Finding(None)
        lowest_bit = domain & -domain
        return Finding({input_key(leaf): lowest_bit.bit_length() // 8})  # A domain has a byte for each value.

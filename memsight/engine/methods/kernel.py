"""The methods that run in the C kernel. Each one's file in `kernel/` explains it."""

from __future__ import annotations

from typing import Final

from memsight.engine.reuse import reuse
from memsight.engine.stage import Method, Tools
from memsight.engine.task import Finding, Task
from rewriter.terms.evaluate import Model
from rewriter.thresholds import THRESHOLDS

UNDECIDED: Final = 0
SATISFIED: Final = 1
REFUTED: Final = 2


class KernelMethod(Method):
    def accepts(self, task: Task) -> bool:
        return self.tools.native is not None

    def step(self, task: Task, budget: int) -> Finding | None:
        native = self.tools.native
        assert native is not None
        self.is_stuck = True
        try:
            native.load(task)
        except MemoryError:
            return None
        if self.is_search:  # Propagation seldom finds a model, and the hints cost more than it does.
            native.give_hints()
        work_before = native.kernel.work()
        outcome = native.kernel.search(self.name, budget, *task.rivals)
        self.work = native.kernel.work() - work_before
        if outcome == REFUTED:
            flags = native.kernel.reason()
            return Finding(None, [task.conjuncts[at] for at in range(len(flags)) if flags[at]])
        if outcome != SATISFIED:
            self.is_stuck = outcome != UNDECIDED
            return None
        model: Model | None = native.model()
        if model is not None and native.kernel.is_partial():
            merged = {key: value for start in [*task.starts, model] for key, value in start.items()}
            model = reuse(merged, task.conjuncts)
        return None if model is None else Finding(model)


class Propagate(KernelMethod):
    name = "propagate"


class Repair(KernelMethod):
    name = "repair"
    is_search = True


class Branch(KernelMethod):
    name = "branch"
    is_search = True


class Sweep(KernelMethod):
    name = "sweep"
    is_search = True

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self.share = THRESHOLDS.sweeps_share

"""The shortcuts that run in the C kernel. Budgets are counts of work, so every run gives the same models."""

from __future__ import annotations

from typing import Final

from memsight.engine.search.native import SATISFIED, UNDECIDED, Native
from memsight.engine.stages.base import Context, Stage
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term

# Work is counted in units of about a nanosecond.
BRANCH_WORK: Final = 100_000
SWEEP_WORK: Final = 500_000
FIRST_DEEP_WORK: Final = 1_000_000
GROWTH: Final = 4
FIRST_STAKE: Final = 2_000_000
MOST_CREDIT: Final = 1_000_000_000
# For each query that it leaves, `deepen` is allowed a small part of the solver's work, to try again later.
ALLOWANCE_PARTS: Final = 32
MOST_ALLOWANCE: Final = 2_000_000
MODEL_DISCOUNT: Final = 16  # `repair` and solvers find a model so many times sooner than a refutation.


class _KernelStage(Stage):
    def __init__(self, name: str, below: Stage, context: Context) -> None:
        self._name = name
        self._below = below
        self._context = context

    def search(self, native: Native) -> int:
        """Goes on where propagation has left the problem undecided."""
        return UNDECIDED

    def solve(self, conjuncts: list[Term]) -> Model | None:
        native = self._context.native()
        try:
            outcome = native.propagate(conjuncts)
        except MemoryError:
            return self._below.solve(conjuncts)
        if outcome == UNDECIDED:
            outcome = self.search(native)
        if outcome != UNDECIDED:
            self._context.tally.count(self._name)
            return native.model() if outcome == SATISFIED else None
        model = self._below.solve(conjuncts)
        if model is not None and not isinstance(self._below, _KernelStage):
            native.start_from(model)
        return model


class Propagation(_KernelStage):
    """`propagate`: carries the conjuncts' facts to every term, then tries the inputs' last values."""

    def __init__(self, below: Stage, context: Context) -> None:
        super().__init__("propagate", below, context)


class Branching(_KernelStage):
    """`branch`: splits the values of a term in two, and propagates each half."""

    def __init__(self, below: Stage, context: Context) -> None:
        super().__init__("branch", below, context)

    def search(self, native: Native) -> int:
        return native.kernel.branch(BRANCH_WORK)


class Sweep(_KernelStage):
    """`sweep`: tries every assignment, an input at a time, merging those that lead to the same values."""

    def __init__(self, below: Stage, context: Context) -> None:
        super().__init__("sweep", below, context)

    def search(self, native: Native) -> int:
        return native.kernel.sweep(SWEEP_WORK)


class Deepening(_KernelStage):
    """`deepen`: both searches in turn on growing budgets, up to about what a solver would take.

    It pays from its credit, which is what it has saved the solver, so it soon stops where it does not help.
    """

    def __init__(self, below: Stage, context: Context) -> None:
        super().__init__("deepen", below, context)
        self._credit = FIRST_STAKE
        self._stake = FIRST_STAKE  # After a failure it saves up, so that the next try goes deeper.

    def search(self, native: Native) -> int:
        kernel = native.kernel
        worth = min(_solver_work(kernel.weight()), MOST_CREDIT)
        start = kernel.work()
        outcome = UNDECIDED
        if self._credit >= min(self._stake, worth):
            outcome = _search_until(native, start + min(self._credit, worth))
            self._stake = min(2 * self._stake, MOST_CREDIT) if outcome == UNDECIDED else FIRST_STAKE
        if outcome == UNDECIDED:
            earned = min(worth // ALLOWANCE_PARTS, MOST_ALLOWANCE)
        else:
            earned = worth // MODEL_DISCOUNT if outcome == SATISFIED else worth
        self._credit = min(self._credit + earned - (kernel.work() - start), MOST_CREDIT)
        return outcome


def _search_until(native: Native, limit: int) -> int:
    kernel = native.kernel
    outcome, budget = UNDECIDED, FIRST_DEEP_WORK
    while outcome == UNDECIDED and kernel.work() + budget <= limit:
        outcome = kernel.branch(budget)
        budget *= GROWTH
        if outcome == UNDECIDED:
            outcome = kernel.sweep(min(2 * budget, max(limit - kernel.work(), 0)))
    return outcome


def _solver_work(gates: int) -> int:
    """Roughly what a solver takes to start, to build and to search, where the quick searches have failed."""
    return 1_000_000 + 4000 * gates + gates * gates // 8

"""The two kinds of stage that a task meets: a pass changes it, and a method answers it."""

from __future__ import annotations

from memsight.engine.native import Native
from memsight.engine.portfolio.portfolio import Portfolio
from memsight.engine.portfolio.shape_finder import ShapeFinder
from memsight.engine.tally import REWRITING, Tally
from memsight.engine.task import Finding, Rewrite, Task
from rewriter.pipeline import Rewriter


class Tools:
    """What the stages of one session share."""

    def __init__(self, rewriter: Rewriter, portfolio: Portfolio, tally: Tally) -> None:
        self.rewriter = rewriter
        self.portfolio = portfolio
        self.tally = tally
        self.shapes = ShapeFinder()
        self.native = Native.if_built()

    def size(self) -> int:
        """In terms that would take as much memory. Solvers keep a little of every query."""
        return 10 * self.portfolio.races + (0 if self.native is None else self.native.size())


class Stage:
    name = REWRITING  # what its time is billed to. If `--shortcuts` knows the name, it is its switch too.
    is_search = False  # Searches take turns on budgets that double. Any other stage waits for them a while.
    is_cheap = False  # It then waits for one turn only.

    def __init__(self, tools: Tools) -> None:
        self.tools = tools

    def accepts(self, task: Task) -> bool:
        """A quick test of whether it may have anything to do."""
        return True


class Pass(Stage):
    starts_over = False  # Whether the earlier stages are to see its result, as they may do better on that.

    def apply(self, task: Task) -> Rewrite | None:
        """None if it changes nothing."""
        raise NotImplementedError


class Method(Stage):
    is_stuck = True  # Whether more steps on this task would not help.
    work = 0  # that its last step took, if it is a search
    share = 1  # of a turn's budget, beside the other searches

    def step(self, task: Task, budget: int) -> Finding | None:
        """None if it is undecided after about `budget` work."""
        raise NotImplementedError

    def descriptors(self) -> list[int]:
        """If it goes on in other processes between its steps: those on which they will answer."""
        return []

    def stop(self) -> None:
        """Ends what is still going on for the task."""

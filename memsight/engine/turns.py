"""Decides which of the methods at work has the next step, and for how long.

The searches take turns on budgets that double, so none spends much more than the best of them needs. Once
they have spent what a solver would, the later stages begin. The searches then go on beside the solvers.
"""

from __future__ import annotations

from typing import Final

from memsight.engine.stage import Method, Stage
from memsight.engine.task import Task
from rewriter.thresholds import THRESHOLDS

UNLIMITED: Final = 1 << 60


class Turn:
    def __init__(self, method: Method, task: Task) -> None:
        self.method = method
        self.task = task  # as it was when the method joined
        self.budget = 0  # of its next step
        self.steps = 0


class Turns:
    """It learns from task to task which search to try first, and how long to wait for the searches."""

    def __init__(self) -> None:
        self._patience = THRESHOLDS.most_patience
        self._winners: list[Method] = []  # searches, the last to win first
        self._searches: list[Turn] = []  # the next first
        self._other: Turn | None = None  # the one method at work that is no search
        self._is_others_turn = False
        self._work = 0  # of the searches on this task

    def add(self, method: Method, task: Task) -> None:
        if not method.is_search:
            self._other, self._is_others_turn = Turn(method, task), True
            return
        if method not in self._winners:
            self._winners.append(method)
        rank = self._winners.index(method)
        ahead = [turn for turn in self._searches if self._winners.index(turn.method) < rank]
        self._searches.insert(len(ahead), Turn(method, task))

    def clear(self) -> None:
        if self._other is not None:
            self._other.method.stop()
        self._other, self._searches, self._work = None, [], 0

    def is_ready_for(self, stage: Stage) -> bool:
        """Whether the methods at work have had their chance."""
        if self._other is not None:
            return False
        if stage.is_search or not self._searches:
            return True
        if stage.is_cheap:
            return self._work > 0
        return self._work >= self._patience_for(self._searches[0].task)

    def _patience_for(self, task: Task) -> int:
        return self._patience + self._patience * task.gates // THRESHOLDS.patience_gates

    def next(self) -> Turn:
        other = self._other
        if other is not None and self._work >= THRESHOLDS.most_work:
            self._searches = []
        if other is not None and (self._is_others_turn or not self._searches):
            other.budget = 0 if self._searches else UNLIMITED
            return other
        turn = self._searches.pop(0)
        first_budget = THRESHOLDS.first_turn_work + THRESHOLDS.first_turn_work_per_gate * turn.task.gates
        turn.budget = (first_budget << min(turn.steps, 32)) * turn.method.share
        if not self._work:
            turn.budget += THRESHOLDS.last_winners_work
        turn.task.rivals = [] if other is None else other.method.descriptors()
        return turn

    def note(self, turn: Turn, has_won: bool) -> None:
        """After each step."""
        method = turn.method
        turn.steps += 1
        self._is_others_turn = method.is_search
        if method.is_search:
            self._work += method.work + 1
        if has_won:
            self._learn(turn)
        elif method.is_search and not method.is_stuck:
            self._searches.append(turn)
        elif not method.is_search and method.is_stuck:
            self._other = None

    def _learn(self, turn: Turn) -> None:
        winner, task = turn.method, turn.task
        if winner.is_search:
            self._winners.remove(winner)
            self._winners.insert(0, winner)
            if 2 * self._work > self._patience_for(task):
                self._patience = min(2 * self._patience, THRESHOLDS.most_patience)
        elif self._work:
            self._patience = max(self._patience // 2, THRESHOLDS.least_patience)

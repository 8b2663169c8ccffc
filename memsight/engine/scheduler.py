"""The one loop that takes a task through the stages, and bills each for its time."""

from __future__ import annotations

from memsight.engine.judge import Judge
from memsight.engine.stage import Method, Pass, Stage, Tools
from memsight.engine.stages import STAGES
from memsight.engine.task import Finding, Rewrite, Task
from memsight.engine.turns import Turn, Turns
from memsight.options import SHORTCUTS


class Scheduler:
    def __init__(self, tools: Tools, shortcuts: tuple[str, ...], judge: Judge | None) -> None:
        self._tally = tools.tally
        self._judge = judge
        self._turns = Turns()
        stages = [kind(tools) for kind in STAGES]
        self._stages = [stage for stage in stages if stage.name in shortcuts or stage.name not in SHORTCUTS]

    def solve(self, task: Task) -> Finding:
        """Raises UndecidedError if every solver fails."""
        stages, turns = self._stages, self._turns
        applied: list[Stage] = []  # Each pass has one go, as a chain of free terms could lose a link in each.
        place = 0
        try:
            while True:
                if place == len(stages) or not turns.is_ready_for(stages[place]):
                    turn = turns.next()
                    finding = self._step(turn)
                    turns.note(turn, finding is not None)
                    if finding is not None:
                        return _way_back(turn.task, finding)
                    continue
                stage = stages[place]
                place += 1
                if not stage.accepts(task):
                    continue
                if isinstance(stage, Method):
                    turns.add(stage, task)
                elif isinstance(stage, Pass) and stage not in applied:
                    rewrite = self._apply(stage, task)
                    if rewrite is not None:
                        task = rewrite
                        applied.append(stage)
                        if stage.starts_over:
                            turns.clear()
                            place = 0
        finally:
            turns.clear()

    def _apply(self, stage: Pass, task: Task) -> Rewrite | None:
        try:
            rewrite = stage.apply(task)
        finally:
            self._tally.bill(stage.name)
        if rewrite is not None and stage.name in SHORTCUTS:
            self._tally.count(stage.name)
        if rewrite is not None and self._judge is not None:
            self._judge.check_pass(type(stage).__name__, rewrite)
        return rewrite

    def _step(self, turn: Turn) -> Finding | None:
        method = turn.method
        try:
            finding = method.step(turn.task, turn.budget)
        finally:
            self._tally.bill(method.name)
        if finding is not None:
            self._tally.count(method.name)
            if self._judge is not None:
                self._judge.check_finding(method.name, turn.task, finding)
        return finding


def _way_back(task: Task, finding: Finding) -> Finding:
    """What a finding says of the task that the passes began with."""
    if finding.is_of_query:
        return finding
    while isinstance(task, Rewrite):
        finding = Finding(None if finding.model is None else task.restore(finding.model))
        task = task.source
    if finding.model is None and not finding.conflict:  # Nothing tells which conjuncts it rests on.
        return Finding(None, task.conjuncts)
    return finding

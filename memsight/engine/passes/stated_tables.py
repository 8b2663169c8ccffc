"""Makes a table of an array whose cells a script asserts one by one."""

from __future__ import annotations

from memsight.engine.stage import Pass
from memsight.engine.task import Rewrite, Task
from parsers.smtlib import tables
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term
from rewriter.terms.walks import substitute


class StatedTables(Pass):
    starts_over = True

    def accepts(self, task: Task) -> bool:
        return task.may_state_tables

    def apply(self, task: Task) -> Rewrite | None:
        rewriter = self.tools.rewriter
        stated = tables.stated_tables(rewriter.terms, task.conjuncts)
        if not stated:
            return None
        with_tables = substitute(rewriter.terms, task.conjuncts, tables.replacements(rewriter.terms, stated))
        return _WithTables(task, rewriter.simplify(with_tables), stated)


class _WithTables(Rewrite):
    def __init__(self, source: Task, conjuncts: list[Term], stated: dict[Term, dict[int, int]]) -> None:
        super().__init__(source, conjuncts)
        self._stated = stated

    def restore(self, model: Model) -> Model:
        stated = self._stated
        return model | {(array, index): value for array in stated for index, value in stated[array].items()}

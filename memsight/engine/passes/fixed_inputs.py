"""Puts in the value of each input that a conjunct fixes.

KLEE does that too, but not in the writes of an array. A hash that was stored before one of its bytes became
known then stands in the query twice, with that byte and with its value, and the two are hard to prove equal.
"""

from __future__ import annotations

from memsight.engine.stage import Pass, Tools
from memsight.engine.task import Rewrite, Task
from rewriter.terms import ops
from rewriter.terms.term import Term, is_cell
from rewriter.terms.walks import split_conjunction, substitute_with_memo


class FixedInputs(Pass):
    starts_over = True
    is_cheap = True

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._equalities: list[Term] = []  # of the last task, which the next one mostly shares
        self._memo: dict[Term, Term] = {}  # what each term becomes under them

    def apply(self, task: Task) -> Rewrite | None:
        equalities = [conjunct for conjunct in task.conjuncts if _fixes_input(conjunct)]
        if not equalities:
            return None
        if equalities != self._equalities:
            self._equalities = equalities
            self._memo = {equality.args[1]: equality.args[0] for equality in equalities}
        fixed = 0
        for equality in equalities:
            fixed |= equality.support
        users = [each for each in task.conjuncts if each.support & fixed and not _fixes_input(each)]
        rewriter = self.tools.rewriter
        if substitute_with_memo(rewriter.terms, users, self._memo) == users:
            return None
        # Simplifying cuts a term into pieces by its range, so only the form that was read is sure to match.
        as_read = {part.simple: part for part in split_conjunction(rewriter.terms, task.query)}
        replaced = substitute_with_memo(
            rewriter.terms, [as_read.get(each, each) for each in users], self._memo
        )
        new = dict(zip(users, replaced, strict=True))
        return Rewrite(task, rewriter.simplify([new.get(each, each) for each in task.conjuncts]))


def _fixes_input(conjunct: Term) -> bool:
    if conjunct.op != ops.EQ or conjunct.args[0].op != ops.CONST:
        return False
    return conjunct.args[1].op == ops.VAR or is_cell(conjunct.args[1])

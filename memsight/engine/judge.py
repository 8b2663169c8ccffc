"""The checking mode, MEMSIGHT_CHECK=1: Z3 judges each step on which an `unsat` may rest.

It is for finding our own faults, and is slow. A step that Z3 cannot decide within its budget passes.
"""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any, Final

from memsight.engine.task import Finding, Rewrite, Task
from rewriter.errors import UndecidedError
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator, Model
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder

VARIABLE: Final = "MEMSIGHT_CHECK"


class Judge:
    """Each check raises UndecidedError, and names the step, if Z3 shows it wrong."""

    def __init__(self) -> None:
        self._oracle: Any = import_module("backends.oracle").Oracle()  # It loads Z3.

    @staticmethod
    def if_asked_for() -> Judge | None:
        return Judge() if os.environ.get(VARIABLE) == "1" else None

    def check_equivalence(self, step: str, before: list[Term], after: list[Term]) -> None:
        _require(self._oracle.differ(before, after) != "sat", f"{step} has changed what a constraint means")

    def check_conflict(self, step: str, conflict: list[Term]) -> None:
        _require(self._oracle.decide(conflict) != "sat", f"{step} has refuted constraints that have a model")

    def check_finding(self, method: str, task: Task, finding: Finding) -> None:
        """A model needs no judge, since it is always evaluated."""
        if finding.model is None:
            self.check_conflict(
                method, task.query if finding.is_of_query else finding.conflict or task.conjuncts
            )

    def check_pass(self, name: str, rewrite: Rewrite) -> None:
        oracle, before, after = self._oracle, rewrite.source.conjuncts, rewrite.conjuncts
        if oracle.decide(before) == "sat":
            _require(oracle.extend_model(after) != "unsat", f"{name} has lost a model")
        if oracle.decide(after) == "sat" and (model := self._model_of(after)) is not None:
            _require(
                Evaluator(rewrite.restore(model)).satisfies(before), f"{name} has no way back from a model"
            )

    def _model_of(self, conjuncts: list[Term]) -> Model | None:
        """Z3's last. None if it compares whole arrays, whose cells no model of ours could list."""
        model: Model = {}
        terms = postorder(conjuncts)
        if any(term.op == ops.EQ and term.args[0].index_width > 0 for term in terms):
            return None
        indices = {(t.args[1].width, self._oracle.value(t.args[1])) for t in terms if t.op == ops.SELECT}
        for term in terms:
            if term.op == ops.VAR:
                model[term, 0] = self._oracle.value(term)
            elif term.op == ops.ARRAY:
                for index in [index for width, index in indices if width == term.index_width]:
                    model[term, index] = self._oracle.cell(term, index)
        return model


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise UndecidedError(f"Z3 finds that {fault}")

"""What a race is about."""

from __future__ import annotations

from rewriter.encode.problem import Problem
from rewriter.terms.evaluate import Evaluator, Model


class Question:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def as_read(self) -> Problem | None:
        """The whole query before any rewriting, if it may be asked in the problem's place."""
        return None

    def over_integers(self) -> Problem | None:
        """A relaxation, which can only show that there is no model."""
        return None

    def accepts(self, model: Model, as_read: bool) -> bool:
        """Whether a solver's model is really one."""
        return not self.problem.wants_model or Evaluator(model).satisfies(self.problem.conjuncts)

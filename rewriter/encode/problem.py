"""What a solver is asked."""

from __future__ import annotations

from rewriter.terms.term import Term


class Problem:
    def __init__(self, conjuncts: list[Term]) -> None:
        self.conjuncts = conjuncts
        self.variables: list[Term] = []  # whose values are wanted, beside the cells that the conjuncts read
        self.tables: list[Term] = []  # every TABLE in the conjuncts
        self.has_arrays = False
        self.wants_model = True

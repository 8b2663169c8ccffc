"""What a solver is asked."""

from __future__ import annotations

from rewriter.terms import ops
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder


class Problem:
    def __init__(self, conjuncts: list[Term]) -> None:
        self.conjuncts = conjuncts
        self.variables: list[Term] = []  # whose values are wanted, beside the cells that the conjuncts read
        self.tables: list[Term] = []  # every TABLE in the conjuncts
        self.has_arrays = False
        self.has_whole_arrays = False  # FILL, or EQ or ITE of arrays, which not every solver takes
        self.wants_model = True


def verbatim_problem(assertions: list[Term]) -> Problem:
    """The problem for assertions as they were read, with no rewriting."""
    problem = Problem(assertions)
    for term in postorder(assertions):
        if term.op == ops.VAR:
            problem.variables.append(term)
        elif term.op == ops.TABLE:
            problem.tables.append(term)
        elif term.op == ops.FILL or (term.op in (ops.EQ, ops.ITE) and term.args[1].index_width):
            problem.has_whole_arrays = True
        if term.index_width:
            problem.has_arrays = True
    return problem

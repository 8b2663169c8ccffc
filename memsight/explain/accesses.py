"""The loads and stores of a query as it was written, and the addresses that each may reach."""

from __future__ import annotations

from typing import NamedTuple

from memsight.engine.workspace import Workspace
from rewriter.simplify.bounds import Bounds
from rewriter.terms import ops
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder


class Access(NamedTuple):
    """A SELECT or STORE whose index lies in [low, high], over `depth` earlier writes to `array`."""

    term: Term
    array: Term
    depth: int
    low: int
    high: int

    @property
    def is_load(self) -> bool:
        return self.term.op == ops.SELECT

    @property
    def is_symbolic(self) -> bool:
        return self.term.args[1].op != ops.CONST

    @property
    def size(self) -> int | None:
        """Of the array. SMT-LIB gives a symbolic one none."""
        if self.array.op == ops.TABLE:
            return len(self.array.cells)
        return self.array.size if self.array.op == ops.ARRAY and self.array.size >= 0 else None


def accesses(workspace: Workspace, assertions: list[Term]) -> list[Access]:
    """Ranges come from the index's own shape and the query's bounds, with no solver, so they may be loose."""
    simplifier = workspace.rewriter.simplifier
    bounds: Bounds | None = None
    versions: dict[Term, tuple[Term, int]] = {}
    found: list[Access] = []
    for term in postorder(assertions):
        if term.op not in (ops.SELECT, ops.STORE):
            continue
        array, depth = versions.get(term.args[0], (term.args[0], 0))
        if term.op == ops.STORE:
            versions[term] = array, depth + 1
        index = simplifier.simplify(term.args[1])
        facts = index.range
        if index.op != ops.CONST:
            if bounds is None:
                bounds = Bounds(simplifier, workspace.rewriter.functions, simplifier.conjuncts(assertions))
            narrowed = bounds.range(index)
            facts = facts if bounds.contradictory else narrowed
        found.append(Access(term, array, depth, facts.low, facts.high))
    return found

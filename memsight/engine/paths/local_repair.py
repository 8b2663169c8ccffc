"""Changes the last model of a long path only where the new assertions need it.

It solves the new assertions alone, then together with those that the change has broken, for a few rounds.
"""

from __future__ import annotations

from memsight.engine.checker import Checker
from memsight.engine.paths.parts import Part
from memsight.engine.reuse import restrict
from memsight.engine.scheduler import Scheduler
from memsight.engine.stage import Tools
from memsight.engine.tally import REWRITING
from memsight.engine.task import Finding, Task
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term
from rewriter.terms.walks import substitute
from rewriter.thresholds import THRESHOLDS


class LocalRepair:
    """Repairs the checker's model, which satisfies the first `satisfied` assertions of `query`."""

    def __init__(
        self, tools: Tools, scheduler: Scheduler, checker: Checker, query: list[Term], satisfied: int
    ) -> None:
        self._tools = tools
        self._scheduler = scheduler
        self._checker = checker
        self._query = query
        self._satisfied = satisfied
        self._replaced: Model = {}  # the old values, to undo a repair that fails

    def run(self, parts: list[Part]) -> Finding | None:
        """Returns None if the change spreads too far. An empty model means that the checker has the model."""
        checker, added = self._checker, self._query[self._satisfied :]
        new_terms, known_inputs = checker.unevaluated(added), len(checker.model)
        checker.follow(self._satisfied, added)
        if not checker.failing():
            return Finding({})
        if all(part.inputs < THRESHOLDS.many_inputs for part in parts):
            return None
        if len(checker.model) > known_inputs:  # As in a step of an unrolled system: try the new inputs alone.
            finding = self._solve(self._with_old_values(added, new_terms))
            if finding.is_of_query:
                return finding
        involved = added.copy()
        for _ in range(THRESHOLDS.repair_rounds):
            failing = checker.failing()
            involved += failing
            if not failing or THRESHOLDS.repair_share * len(involved) > self._satisfied:
                break
            finding = self._solve(involved)
            if finding.model is None or finding.is_of_query:
                checker.assign(self._replaced)
                return finding
        if not checker.failing():
            return Finding({})
        checker.assign(self._replaced)
        return None

    def _with_old_values(self, assertions: list[Term], new_terms: list[Term]) -> list[Term]:
        """`assertions`, with each term that earlier assertions have too replaced by its current value."""
        terms, is_new = self._tools.rewriter.terms, set(new_terms)
        old_terms = [arg for term in new_terms for arg in term.args if arg not in is_new]
        values = {
            term: term if term.index_width else terms.const(term.width, self._checker.value(term))
            for term in old_terms
        }
        return substitute(terms, assertions, values)

    def _solve(self, assertions: list[Term]) -> Finding:
        """Solves only these assertions, and writes their model over the checker's."""
        tally, checker = self._tools.tally, self._checker
        tally.bill("cache")
        conjuncts = self._tools.rewriter.simplify(assertions)
        tally.bill(REWRITING)
        finding = self._scheduler.solve(Task(conjuncts, [restrict(checker.model, conjuncts)], self._query))
        if finding.model is not None and not finding.is_of_query:
            for key in finding.model:
                self._replaced.setdefault(key, checker.model.get(key, 0))
            checker.assign(finding.model)
        return finding

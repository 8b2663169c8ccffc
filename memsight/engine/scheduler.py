"""Decides which method works on a part, and for how long.

The searches take turns on budgets that double, so none spends much more than the best of them needs. Once
they have spent what a solver would, one starts, and they go on beside it.
"""

from __future__ import annotations

from memsight.engine.methods import byte_domains, kernel
from memsight.engine.methods.base import Finding, Method, Task
from memsight.engine.methods.free_terms import FreeTerms
from memsight.engine.methods.linear import Linear
from memsight.engine.methods.solvers import Rival, Solvers
from memsight.engine.paths.parts import Part
from memsight.engine.tally import Tally
from parsers.smtlib import tables
from rewriter.encode.extensionality import Extensionality, compared_cells
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term
from rewriter.terms.walks import substitute
from rewriter.thresholds import THRESHOLDS


def _attempt(method: Method, task: Task, budget: int, tally: Tally) -> Finding | None:
    finding = method.attempt(task, budget)
    tally.bill(method.name)
    if finding is not None:
        tally.count(method.name)
    return finding


class _Searches(Rival):
    """The turns of the kernel's searches on one task. The last to win goes first on the next task."""

    def __init__(self, ranking: list[Method], native: kernel.Native, task: Task, tally: Tally) -> None:
        self.has_won = False
        self._ranking = ranking
        self._waiting = ranking.copy()
        self._native = native
        self._task = task
        self._tally = tally
        self._start = native.kernel.work()
        self._head_start = THRESHOLDS.last_winners_work
        self._turns_left = len(ranking)  # in this round
        self._budget = THRESHOLDS.first_turn_work + THRESHOLDS.first_turn_work_per_gate * native.gates

    def work(self) -> int:
        return self._native.kernel.work() - self._start

    def run(self, patience: int) -> Finding | None:
        finding: Finding | None = None
        while finding is None and self._waiting:
            if self.work() >= patience + THRESHOLDS.patience_per_gate * self._native.gates:
                break
            finding = self.take_turn([])
        return finding

    def has_turn(self) -> bool:
        return bool(self._waiting) and self.work() < THRESHOLDS.most_work

    def take_turn(self, descriptors: list[int]) -> Finding | None:
        method = self._waiting.pop(0)
        budget = self._head_start + self._budget * (THRESHOLDS.sweeps_share if method.name == "sweep" else 1)
        self._task.rivals, self._head_start = descriptors, 0
        finding = _attempt(method, self._task, budget, self._tally)
        self.has_won = finding is not None
        if finding is not None:
            self._ranking.remove(method)
            self._ranking.insert(0, method)
        elif not method.is_stuck:
            self._waiting.append(method)
        self._turns_left -= 1
        if not self._turns_left:
            self._turns_left, self._budget = len(self._waiting), 2 * self._budget
        return finding


class Scheduler:
    def __init__(
        self, rewriter: Rewriter, solvers: Solvers, tally: Tally, shortcuts: tuple[str, ...]
    ) -> None:
        self._rewriter = rewriter
        self._solvers = solvers
        self._tally = tally
        self._patience = THRESHOLDS.most_patience
        self._has_bytes = "bytes" in shortcuts
        self._linear = Linear(rewriter.simplifier) if "linear" in shortcuts else None
        self._free = FreeTerms(rewriter.simplifier, solvers.shapes) if "free" in shortcuts else None
        self._propagation: Method | None = None
        self._searches: list[Method] = []
        self._native = kernel.Native() if kernel.is_built() else None
        for name in shortcuts:
            if self._native is not None and name == "propagate":
                self._propagation = kernel.KernelMethod(name, self._native)
            elif self._native is not None and name in ("repair", "branch", "sweep"):
                self._searches.append(kernel.KernelMethod(name, self._native))

    def size(self) -> int:
        """In terms that would take as much memory."""
        return self._solvers.size() + (0 if self._native is None else self._native.size())

    def solve_byte(self, part: Part) -> Finding | None:
        """None unless the part is about one byte."""
        if part.leaf is None or not self._has_bytes:
            return None
        finding = byte_domains.solve(self._rewriter.functions, part, part.leaf)
        self._tally.count("bytes")
        self._tally.bill("bytes")
        return finding

    def solve(self, task: Task) -> Finding:
        """Raises UndecidedError if every solver fails, and WholeAnswer."""
        terms = self._rewriter.terms
        stated = tables.stated_tables(terms, task.conjuncts) if task.may_state_tables else {}
        if stated:
            with_tables = substitute(terms, task.conjuncts, tables.replacements(terms, stated))
            model = self._solve_instead(with_tables, task)
            cells = {
                (array, index): value for array, table in stated.items() for index, value in table.items()
            }
            return _as_finding(None if model is None else model | cells, task)
        if terms.compares_arrays and compared_cells(task.conjuncts) > THRESHOLDS.compared_cells:
            self._solvers.try_unreduced()
        reduced = Extensionality(terms, task.conjuncts)
        if reduced.has_changed:
            model = self._solve_instead(reduced.assertions, task)
            return _as_finding(None if model is None else reduced.complete(dict(model)), task)
        return self._schedule(task)

    def _solve_instead(self, assertions: list[Term], task: Task) -> Model | None:
        conjuncts = self._rewriter.simplify(assertions)
        self._tally.bill_rewriting()
        other = Task(conjuncts, task.starts)
        other.may_have_free_terms = task.may_have_free_terms
        return (self._if_constant(conjuncts) or self.solve(other)).model

    def _if_constant(self, conjuncts: list[Term]) -> Finding | None:
        """True conjuncts have been dropped, and a false one stands alone."""
        if conjuncts and conjuncts[0].op != ops.CONST:
            return None
        self._tally.count("rewriting")
        return Finding(None if conjuncts else {})

    def _schedule(self, task: Task) -> Finding:
        tally, native = self._tally, self._native
        finding = None if self._propagation is None else _attempt(self._propagation, task, 0, tally)
        if finding is not None:
            return finding
        searches = None if native is None else _Searches(self._searches, native, task, tally)
        finding = None if searches is None else searches.run(self._patience)
        if finding is None and self._linear is not None:
            finding = _attempt(self._linear, task, THRESHOLDS.elimination_steps, tally)
        finding = finding or self._without_free_terms(task) or self._by_solver(task, searches)
        if searches is None or not searches.has_won:
            self._patience = max(self._patience // 2, THRESHOLDS.least_patience)
        elif 2 * searches.work() > self._patience:
            self._patience = min(2 * self._patience, THRESHOLDS.most_patience)
        return finding

    def _without_free_terms(self, task: Task) -> Finding | None:
        if self._free is None or not task.may_have_free_terms:
            return None
        reduced = self._free.reduce(task.conjuncts)
        self._tally.bill("free")
        if reduced is None:
            return None
        task.may_have_free_terms = False
        self._tally.count("free")
        model = self._solve_instead(reduced.conjuncts, task)
        return _as_finding(None if model is None else reduced.complete(model), task)

    def _by_solver(self, task: Task, rival: Rival | None) -> Finding:
        narrowed = self._rewriter.narrow(task.conjuncts)
        self._tally.bill_rewriting()
        finding = self._if_constant(narrowed) or self._solvers.solve(narrowed, rival)
        return finding if finding.conflict else _as_finding(finding.model, task)


def _as_finding(model: Model | None, task: Task) -> Finding:
    """Where nothing tells which conjuncts a conflict rests on, it is all of them."""
    return Finding(model, task.conjuncts if model is None else None)

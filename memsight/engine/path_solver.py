"""Answers each query from what its path has kept, and has the scheduler solve only what is new."""

from __future__ import annotations

from memsight.engine.checker import Checker
from memsight.engine.methods.base import Finding, Task
from memsight.engine.methods.solvers import WholeAnswer
from memsight.engine.paths.definitions import Definitions
from memsight.engine.paths.parts import Part
from memsight.engine.paths.path import Path
from memsight.engine.reuse import restrict, reuse
from memsight.engine.scheduler import Scheduler
from memsight.engine.tally import Tally
from rewriter.errors import UndecidedError
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term
from rewriter.terms.walks import substitute
from rewriter.thresholds import THRESHOLDS


class PathSolver:
    def __init__(
        self, rewriter: Rewriter, scheduler: Scheduler, tally: Tally, shortcuts: tuple[str, ...]
    ) -> None:
        self.path = Path(rewriter, tally, splits="split" in shortcuts)
        self.definitions = Definitions(rewriter.terms)
        self.checker = Checker(self.definitions.meanings)  # After a satisfiable query it has the model.
        self.is_script = False  # SMT-LIB's, where a few assertions may be huge, or many may spell out a table
        self._rewriter = rewriter
        self._scheduler = scheduler
        self._tally = tally
        self._remembers = "cache" in shortcuts
        self._satisfied = 0  # The checker's model satisfies this many of the first assertions,
        self._contradictory = 0  # and this many, unless it is 0, have no model.
        self._model_cells = 0
        # Why it has no model: some conjuncts, or else the places of some assertions.
        self._conflict: list[Term] | None = None
        self._culprits = range(0)

    def size(self) -> int:
        """In terms that would take as much memory."""
        return self.path.size() + self._model_cells // 4

    def decide(self, kept: int, added: list[Term]) -> bool:
        """Whether the first `kept` of the last query's assertions, and `added`, have a checked model."""
        path, tally, definitions = self.path, self._tally, self.definitions
        kept, added = definitions.follow(kept, added, may_define=self.is_script)
        self.checker.redefine(kept, definitions.changed)
        definitions.changed.clear()
        path.change(kept, added)
        self._satisfied = min(self._satisfied, kept) if self._remembers else 0
        if self._remembers and 0 < self._contradictory <= kept:
            tally.count("cache")
            return False
        self._contradictory, self._conflict, self._culprits = 0, None, range(len(path.assertions))
        try:
            is_satisfiable = self._find_model()
        except WholeAnswer as answer:
            is_satisfiable = answer.model is not None
            self.checker, self._satisfied = Checker(self.definitions.meanings), 0
            self.checker.assign(answer.model or {})
        if not is_satisfiable:
            self._contradictory = len(path.assertions)
        elif self._failing() or (definitions.meanings and not self.checker.confirms(definitions.assertions)):
            self._satisfied = 0
            raise UndecidedError("the model that was found fails the query, so it is withheld")
        else:
            self._satisfied = len(path.assertions)
        return is_satisfiable

    def core(self) -> list[int]:
        """After a query with no model, the places of some of its assertions that have none."""
        places = list(self._culprits) if self._conflict is None else self.path.origins(self._conflict)
        return self.definitions.support(places)

    def _failing(self) -> list[Term]:
        self.checker.follow(self._satisfied, self.path.assertions[self._satisfied :])
        return self.checker.failing()

    def _find_model(self) -> bool:
        """Leaves it in the checker."""
        path, tally = self.path, self._tally
        false_at = path.enter()
        tally.bill("split")
        if false_at is not None:
            tally.count("rewriting")
            self._culprits = range(false_at, false_at + 1)
            return False
        self._conflict = path.known_conflict(self._satisfied) if self._remembers else None
        if self._conflict is not None:
            return self._recall(Finding(None)).model is not None
        # Where most of the query is new, the last model is of little use, and its junk would be printed.
        is_long = self._satisfied >= THRESHOLDS.long_path and 2 * self._satisfied > len(path.assertions)
        is_kept = is_long or (self.is_script and 2 * self._satisfied > len(path.assertions))
        parts = path.parts_after(self._satisfied if is_kept else 0)
        mended = self._mend(parts) if is_long else None
        if mended is not None:
            self._conflict = mended.conflict
            return self._recall(mended).model is not None
        if len(parts) != 1:
            tally.count("split" if parts else "cache" if is_kept else "rewriting")
        models: list[Model] = []
        for part in parts:
            model = self._model_of(part, is_long)
            if model is None:
                return False
            models.append(model)
        if not is_kept:
            self.checker, self._satisfied = Checker(self.definitions.meanings), 0
        for model in models:
            self.checker.assign(model)
        return True

    def _recall(self, finding: Finding) -> Finding:
        self._tally.count("cache")
        self._tally.bill("cache")
        return finding

    def _model_of(self, part: Part, starts_from_checker: bool) -> Model | None:
        if part.model is None and part.witness is not None and not self._rewriter.terms.compares_arrays:
            part.model = reuse(part.witness, self.path.conjuncts(part))
        if part.model is not None:
            return self._recall(Finding(part.model)).model
        finding = self._scheduler.solve_byte(part)
        if finding is None:
            task = Task(self.path.conjuncts(part), part.nearest_models())
            if starts_from_checker:
                task.starts.append(self.checker.model)
            task.may_state_tables = self.is_script and part.has_array
            self._tally.bill("cache" if self._remembers else "split")
            finding = self._scheduler.solve(task)
        if self._remembers and finding.model is not None:
            part.keep(finding.model)
            self._model_cells += 2 + len(finding.model)
        elif finding.model is None:
            self._conflict = finding.conflict or self.path.conjuncts(part)
            if self._remembers:
                self.path.remember(self._conflict)
        return finding.model

    def _mend(self, parts: list[Part]) -> Finding | None:
        """Changes the checker's model only where the new assertions need it. None if that spreads too far."""
        checker = self.checker
        added = self.path.assertions[self._satisfied :]
        new_terms, known_inputs = checker.unevaluated(added), len(checker.model)
        failing = self._failing()
        if not failing:
            return Finding({})
        if all(part.inputs < THRESHOLDS.many_inputs for part in parts):
            return None
        before: Model = {}
        if len(checker.model) > known_inputs:  # As in a step of an unrolled system.
            self._solve_and_assign(self._with_old_values(added, new_terms), before)
            failing = checker.failing()
        involved = added.copy()
        finding: Finding | None = None
        for _ in range(THRESHOLDS.repair_rounds):
            involved += failing
            if not failing or 4 * len(involved) > self._satisfied:
                break
            if not self._solve_and_assign(involved, before):
                finding = Finding(None, self._rewriter.simplify(involved))
                break
            failing = checker.failing()
        if not failing:
            return Finding({})
        checker.assign(before)
        return finding

    def _with_old_values(self, assertions: list[Term], new_terms: list[Term]) -> list[Term]:
        """With each older term that they use held at its value."""
        terms, is_new = self._rewriter.terms, set(new_terms)
        old_terms = [arg for term in new_terms for arg in term.args if arg not in is_new]
        values = {
            term: term if term.index_width else terms.const(term.width, self.checker.value(term))
            for term in old_terms
        }
        return substitute(terms, assertions, values)

    def _solve_and_assign(self, assertions: list[Term], before: Model) -> bool:
        """False if they have no model. `before` keeps the values that are replaced."""
        self._tally.bill("cache")
        conjuncts = self._rewriter.simplify(assertions)
        self._tally.bill_rewriting()
        if not conjuncts or conjuncts[0].op == ops.CONST:
            return not conjuncts
        model = self._scheduler.solve(Task(conjuncts, [restrict(self.checker.model, conjuncts)])).model
        for key in model or ():
            before.setdefault(key, self.checker.model.get(key, 0))
        self.checker.assign(model or {})
        return model is not None

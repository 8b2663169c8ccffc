"""Answers each query from what its path has kept, and has the scheduler solve only what is new."""

from __future__ import annotations

from memsight.engine.checker import Checker
from memsight.engine.judge import Judge
from memsight.engine.paths.definitions import Definitions
from memsight.engine.paths.local_repair import LocalRepair
from memsight.engine.paths.parts import Part
from memsight.engine.paths.path import Path
from memsight.engine.reuse import reuse
from memsight.engine.scheduler import Scheduler
from memsight.engine.stage import Tools
from memsight.engine.tally import REWRITING
from memsight.engine.task import Finding, Task
from rewriter.errors import UndecidedError
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS


class PathSolver:
    def __init__(self, tools: Tools, shortcuts: tuple[str, ...]) -> None:
        self._judge = Judge.if_asked_for()
        self._path = Path(tools.rewriter, tools.tally, "split" in shortcuts, self._judge)
        self.definitions = Definitions(tools.rewriter.terms)
        self.checker = Checker(self.definitions.meanings)  # has the model of a satisfiable query
        self._tools = tools
        self._tally = tools.tally
        self._scheduler = Scheduler(tools, shortcuts, self._judge)
        self._remembers = "cache" in shortcuts
        self._satisfied = 0  # how many of the first assertions the checker's model satisfies
        self._contradictory = 0  # how many of the first assertions are known to be unsatisfiable, or 0
        self._model_cells = 0
        # Why the query has no model: some conjuncts, or else the positions of some assertions.
        self._conflict: list[Term] | None = None
        self._culprits = range(0)

    def size(self) -> int:
        """Its memory, as a number of terms that would take as much."""
        return self._path.size() + self._model_cells // 4

    def decide(
        self, kept: int, added: list[Term], is_script: bool = False, starts: list[Model] | None = None
    ) -> bool:
        """Whether the last query's first `kept` assertions and `added` are satisfiable together.

        If so, `self.checker` has the checked model. `is_script` says that they are SMT-LIB, in which an
        assertion may define a constant or state a table's cell. `starts` are models that nearly fit.
        """
        kept = self._follow(kept, added, is_script)
        if self._remembers and 0 < self._contradictory <= kept:
            self._tally.count("cache")
            return False
        count = len(self._path.assertions)
        self._contradictory, self._culprits = 0, range(count)
        finding = (
            self._false_assertion()
            or self._known_conflict()
            or self._solve_new_parts(starts or [], is_script)
        )
        self._conflict = finding.conflict
        if finding.model is None:
            self._contradictory = count
            if self._judge is not None:
                self._judge.check_conflict(
                    "the kept path", [self.definitions.assertions[at] for at in self.core()]
                )
            return False
        if finding.is_of_query:
            self._forget_model()
            self.checker.assign(finding.model)
        self._check_model()
        return True

    def core(self) -> list[int]:
        """After an unsatisfiable query: the positions of the assertions in an unsat core."""
        places = list(self._culprits) if self._conflict is None else self._path.origins(self._conflict)
        return self.definitions.support(places)

    def _follow(self, kept: int, added: list[Term], is_script: bool) -> int:
        """Moves the path to the new query. Returns how many assertions are unchanged after substitution."""
        definitions = self.definitions
        kept, added = definitions.follow(kept, added, may_define=is_script)
        self.checker.redefine(kept, definitions.changed)
        definitions.changed.clear()
        self._path.change(kept, added)
        self._satisfied = min(self._satisfied, kept) if self._remembers else 0
        return kept

    def _false_assertion(self) -> Finding | None:
        place = self._path.enter()
        self._tally.bill("split")
        if place is None:
            return None
        self._tally.count(REWRITING)
        self._culprits = range(place, place + 1)
        return Finding(None)

    def _known_conflict(self) -> Finding | None:
        conflict = self._path.known_conflict(self._satisfied) if self._remembers else None
        return None if conflict is None else self._recalled(Finding(None, conflict))

    def _solve_new_parts(self, starts: list[Model], is_script: bool) -> Finding:
        """The finding's model is empty, and the real one is in the checker, unless it `is_of_query`."""
        query = self._path.assertions
        # Where most of the query is new, the last model helps little, and its stale cells would be printed.
        is_mostly_old = 2 * self._satisfied > len(query)
        if is_mostly_old and self._satisfied >= THRESHOLDS.long_path:
            parts = self._path.parts_after(self._satisfied)
            repaired = LocalRepair(self._tools, self._scheduler, self.checker, query, self._satisfied).run(
                parts
            )
            if repaired is not None:
                return self._recalled(repaired)
            return self._solve_parts(parts, [self.checker.model, *starts], is_script)
        if not (is_mostly_old and is_script):
            self._forget_model()
        return self._solve_parts(self._path.parts_after(self._satisfied), starts, is_script)

    def _solve_parts(self, parts: list[Part], starts: list[Model], is_script: bool) -> Finding:
        if len(parts) != 1:
            self._tally.count("split" if parts else "cache" if self._satisfied else REWRITING)
        models: list[Model] = []
        for part in parts:
            finding = self._kept_model(part) or self._solve_part(part, starts, is_script)
            if finding.model is None or finding.is_of_query:
                return finding
            models.append(finding.model)
        for model in models:
            self.checker.assign(model)
        return Finding({})

    def _kept_model(self, part: Part) -> Finding | None:
        if part.model is None and part.witness is not None and not self._tools.rewriter.terms.compares_arrays:
            part.model = reuse(part.witness, self._path.conjuncts(part))
        return None if part.model is None else self._recalled(Finding(part.model))

    def _solve_part(self, part: Part, starts: list[Model], is_script: bool) -> Finding:
        task = Task(self._path.conjuncts(part), part.nearest_models() + starts, self._path.assertions)
        task.may_state_tables = is_script and part.has_array
        self._tally.bill("cache" if self._remembers else "split")
        finding = self._scheduler.solve(task)
        if self._remembers and finding.model is not None:
            part.keep(finding.model, is_own=not finding.is_of_query)
            self._model_cells += 2 + len(finding.model)
        elif self._remembers and finding.conflict is not None:
            self._path.remember(finding.conflict)
        return finding

    def _recalled(self, finding: Finding) -> Finding:
        self._tally.count("cache")
        self._tally.bill("cache")
        return finding

    def _forget_model(self) -> None:
        self.checker, self._satisfied = Checker(self.definitions.meanings), 0

    def _check_model(self) -> None:
        checker, definitions, query = self.checker, self.definitions, self._path.assertions
        checker.follow(self._satisfied, query[self._satisfied :])
        self._satisfied = 0
        if checker.failing() or (definitions.meanings and not checker.confirms(definitions.assertions)):
            raise UndecidedError("the model that was found fails the query, so it is withheld")
        self._satisfied = len(query)

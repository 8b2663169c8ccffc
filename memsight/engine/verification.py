"""`--verify`: a second solver decides an `unsat` again, with none of our reasoning in between."""

from __future__ import annotations

import hashlib
import os

from backends import registry
from memsight.answer import CONFIRMED, DISPUTED, UNFINISHED, Answer
from memsight.engine.portfolio.portfolio import Portfolio
from memsight.engine.portfolio.question import Question
from memsight.engine.workspace import BUDGET, Workspace
from memsight.explain.excerpt import excerpt
from memsight.options import Options
from parsers.kquery.printer import print_query
from parsers.text.units import Unit
from rewriter.encode.problem import verbatim_problem
from rewriter.errors import MemSightError


class Verifier:
    """It reads each query again, into terms of its own that no simplifier has seen."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._workspace = self._new_workspace()
        self._installed = registry.installed()
        self._portfolios: dict[tuple[str, ...], Portfolio] = {}

    def _new_workspace(self) -> Workspace:
        return Workspace("arrays", self._options.limits(), verbatim=True)

    def close(self) -> None:
        for portfolio in self._portfolios.values():
            portfolio.stop()

    def verify(self, unit: Unit, answer: Answer) -> None:
        """Sets the verification of an answer that is `unsat`, and withdraws one that is disputed."""
        if self._workspace.size() > BUDGET:
            self.close()
            self._workspace = self._new_workspace()
        try:
            assertions = self._workspace.read(unit).assertions(self._workspace.terms)
            problem = verbatim_problem(assertions)
            problem.wants_model = False
            portfolio = self._portfolio(answer, problem.has_whole_arrays)
            verdict = portfolio.decide(Question(problem), 0, self._options.verify_timeout)
        except MemSightError:
            answer.verification = UNFINISHED
            return
        if verdict.model is None:
            answer.verification = CONFIRMED
            return
        answer.result, answer.verification = "unknown", DISPUTED
        answer.reason = (
            f"MemSight found unsat, but {verdict.solver} finds sat; {self._save(unit, verdict.solver)}"
        )

    def _portfolio(self, answer: Answer, whole_arrays: bool) -> Portfolio:
        chosen = self._options.verify_with
        solvers = self._installed if chosen in (None, "auto") else [chosen]
        if whole_arrays:
            solvers = [solver for solver in solvers if registry.backend_of(solver).whole_arrays]
        # The solver that answered is asked only if there is no other. It then still checks our rewriting.
        key = tuple([solver for solver in solvers if solver not in answer.solver_seconds] or solvers)
        if key not in self._portfolios:
            self._portfolios[key] = Portfolio(list(key), self._options.jobs)
        return self._portfolios[key]

    def _save(self, unit: Unit, solver: str) -> str:
        """Writes the query as a file of its own, and says where."""
        if unit.language in ("kquery", "smtlib"):
            text = excerpt(unit)
        else:
            text = print_query(self._workspace.terms, self._workspace.read(unit))
        sign, suffix = (";", "smt2") if unit.language == "smtlib" else ("#", "kquery")
        data = f"{sign} MemSight found this unsat, and {solver!r} sat.\n{text}".encode(
            errors="surrogateescape"
        )
        name = f"disputed-{hashlib.sha256(data).hexdigest()[:12]}.{suffix}"
        path = os.path.abspath(os.path.join(self._options.verify_folder, name))
        try:
            with open(path, "wb") as file:
                file.write(data)
        except OSError as error:
            return f"the query could not be saved as {path}: {error.strerror}"
        return f"the query is saved as {path}"

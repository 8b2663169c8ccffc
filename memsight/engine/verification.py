"""Gives a query to solvers with no rewriting: for `--verify`, and as a fallback if the engine has failed."""

from __future__ import annotations

import hashlib
import os

from backends import registry
from memsight.answer import CONFIRMED, DISPUTED, UNFINISHED, Answer
from memsight.engine import reporting
from memsight.engine.portfolio.portfolio import Portfolio, Verdict
from memsight.engine.portfolio.question import Question
from memsight.engine.workspace import Workspace
from memsight.options import Options
from parsers.excerpt import excerpt
from parsers.kquery.printer import print_query
from parsers.text.units import Unit
from rewriter.encode.problem import verbatim_problem
from rewriter.errors import MemSightError
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.query import Query


class Verifier:
    """Reads each query again, into terms of its own that no simplifier has seen."""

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

    def solve(self, unit: Unit) -> Answer:
        """Answers with the solvers that the options name, and with no time limit."""
        try:
            query, question = self._read(unit, wants_model=True)
            verdict = self._portfolio(registry.candidates(self._options.solver)).decide(question, 0)
        except MemSightError as error:
            return Answer("unknown", str(error))
        answer = Answer("unsat")
        answer.solver_seconds, answer.by_clock = {verdict.solver: verdict.seconds}, verdict.by_clock
        _take_model(answer, query, verdict)
        return answer

    def verify(self, unit: Unit, answer: Answer, wants_model: bool = False, limit: float = 0) -> None:
        """Has a second solver decide an `unsat` again, and sets `answer.verification`.

        A disputed answer becomes `unknown` or, with `wants_model`, `sat` with that solver's checked model.
        A `limit` in seconds overrides the option `verify_timeout`.
        """
        try:
            query, question = self._read(unit, wants_model)
            portfolio = self._portfolio(self._second_solvers(answer, question.problem.has_whole_arrays))
            verdict = portfolio.decide(question, 0, limit or self._options.verify_timeout)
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
        if wants_model:
            _take_model(answer, query, verdict)

    def _read(self, unit: Unit, wants_model: bool) -> tuple[Query, Question]:
        if self._workspace.is_full():
            self.close()
            self._workspace = self._new_workspace()
        query = self._workspace.read(unit)
        problem = verbatim_problem(query.assertions(self._workspace.terms))
        problem.wants_model = wants_model
        return query, Question(problem)

    def _second_solvers(self, answer: Answer, whole_arrays: bool) -> list[str]:
        chosen = self._options.verify_with
        solvers = self._installed if chosen in (None, "auto") else [chosen]
        if whole_arrays:
            solvers = [solver for solver in solvers if registry.backend_of(solver).whole_arrays]
        # The solver that answered is asked only if there is no other. It then still checks our rewriting.
        return [solver for solver in solvers if solver not in answer.solver_seconds] or solvers

    def _portfolio(self, solvers: list[str]) -> Portfolio:
        key = tuple(solvers)
        if key not in self._portfolios:
            self._portfolios[key] = Portfolio(solvers, self._options.jobs)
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


def _take_model(answer: Answer, query: Query, verdict: Verdict) -> None:
    if verdict.model is not None:
        answer.result, answer.model = "sat", reporting.report(query.requests, Evaluator(verdict.model))

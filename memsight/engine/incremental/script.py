"""Keeps one model across a script's queries, and solves again only the part of it that fails.

Each assertion is evaluated when it comes, and again whenever an input that it is linked to changes.
"""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Final

from memsight.engine.incremental.graph import TermGraph
from parsers.smtlib import tables
from rewriter.errors import UndecidedError
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator, Model, input_key
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term, is_cell
from rewriter.terms.walks import postorder, substitute

MANY_ASSERTIONS: Final = 32  # Below this, solving them all again costs less than a try that may fail.


class ScriptSolver:
    """`find_model` is the rest of the engine. It gives a model that is ours to change, or None."""

    def __init__(self, terms: TermTable, find_model: Callable[[list[Term]], Model | None]) -> None:
        self._terms = terms
        self._find_model = find_model
        self._graph = TermGraph()
        self._random = Random(0)
        self._evaluator = Evaluator({})  # It holds values of the graph's terms, and of no others.
        self._assertions: list[Term] = []
        self._graph_sizes = [0]  # for each number of assertions, the terms that they have
        self._positions: dict[Term, int] = {}  # where each assertion first stands
        self._satisfied = 0  # The model is known to satisfy this many of the first assertions,
        self._contradictory: int | None = None  # and this many are known to have no model.

    def start_from(self, model: Model) -> None:
        """Tries that model first."""
        self._evaluator, self._satisfied = Evaluator(model), 0

    def decide(self, kept: int, added: list[Term]) -> bool:
        """Whether the first `kept` of the last query's assertions, and `added`, have a model."""
        self._retract(kept)
        for assertion in added:
            self._positions.setdefault(assertion, len(self._assertions))
            self._assertions.append(assertion)
            self._graph.add(assertion)
            self._graph_sizes.append(len(self._graph.terms))
        if self._contradictory is not None:
            return False
        if kept >= MANY_ASSERTIONS and self._satisfied == kept:
            self._extend_model(added, self._graph.terms[self._graph_sizes[kept] :])
        # The new ones first: if they have no model, the older ones need not be looked at.
        if not (self._satisfy(added) and self._satisfy(self._assertions[self._satisfied : kept])):
            return False
        self._satisfied = len(self._assertions)
        return True

    def evaluator_for(self, terms: list[Term]) -> Evaluator:
        """The model of the last query, which may be asked about these terms."""
        for term in terms:
            self._graph.add(term)  # so that their values are forgotten before the model changes
        return self._evaluator

    def _retract(self, kept: int) -> None:
        self._evaluator.forget(self._graph.truncate(self._graph_sizes[kept]))
        for assertion in self._assertions[kept:]:
            if self._positions.get(assertion, -1) >= kept:
                del self._positions[assertion]
        del self._assertions[kept:], self._graph_sizes[kept + 1 :]
        self._satisfied = min(self._satisfied, kept)
        if self._contradictory is not None and self._contradictory > kept:
            self._contradictory = None

    def _extend_model(self, added: list[Term], new_terms: list[Term]) -> None:
        """Tries to satisfy `added` by its new inputs alone, as a step of an unrolled system can be."""
        evaluator = self._evaluator
        inputs = {term for term in new_terms if self._is_unread(term)}
        if not inputs or evaluator.satisfies(added):
            return
        is_new = set(new_terms)
        settled: list[Term] = []  # These keep their values.
        for term in new_terms:
            if is_cell(term):
                settled += [] if term in inputs else [term]
            elif any(arg.index_width for arg in term.args):
                return
            else:
                settled += [arg for arg in term.args if arg not in is_new]
        values = {term: self._terms.const(term.width, evaluator.value(term)) for term in settled}
        model = self._find_model(substitute(self._terms, added, values))
        if model is not None:
            for term in inputs:
                evaluator.model[input_key(term)] = model.get(input_key(term), 0)
            evaluator.forget(new_terms)

    def _is_unread(self, new_term: Term) -> bool:
        """Whether it is an input that no older term has read. The cells that they read are in the model."""
        if self._graph.is_free(new_term):
            return True
        is_absent = is_cell(new_term) and input_key(new_term) not in self._evaluator.model
        return is_absent and not self._terms.compares_arrays

    def _satisfy(self, assertions: list[Term]) -> bool:
        """Changes the model so that they hold, and all that held still does. False if that cannot be."""
        failing = [assertion for assertion in assertions if not self._evaluator.value(assertion)]
        if not failing:
            return True
        component = self._graph.component(failing)
        positions = sorted([self._positions[term] for term in component if term in self._positions])
        part = [self._assertions[position] for position in positions]
        if len(part) >= MANY_ASSERTIONS and self._guess(failing, part):
            self._evaluator.forget(component)
            return True
        pins = self._scatter(component) if len(part) >= MANY_ASSERTIONS else []
        model = self._solve(part + pins) if pins else None
        if model is None:
            model = self._solve(part)
        if model is None:
            self._contradictory = positions[-1] + 1
            return False
        self._adopt(model, part, component)
        if not self._evaluator.satisfies(part):
            self._satisfied = 0
            raise UndecidedError("the model that was found fails the query, so it is withheld")
        return True

    def _scatter(self, component: list[Term]) -> list[Term]:
        """Assertions that send each variable index to a random cell. The first unused one, which a search
        would choose, is often the next that the script speaks of."""
        reads = [term for term in component if term.op == ops.SELECT]
        indices = {read.args[1]: None for read in reads if read.args[1].op == ops.VAR}
        terms = self._terms
        return [
            terms.binary(ops.EQ, index, terms.const(index.width, self._random.getrandbits(index.width)))
            for index in indices
        ]

    def _guess(self, failing: list[Term], part: list[Term]) -> bool:
        """Tries random values for the inputs of `failing`, and keeps them if they satisfy `part`.

        A solver's values tend to lie at the edge of what is allowed, where the next assertion cuts again.
        """
        model = self._evaluator.model
        inputs = [term for term in postorder(failing) if self._graph.is_free(term)]
        before = {input_key(term): self._evaluator.value(term) for term in inputs}
        for term in inputs:
            model[input_key(term)] = self._random.getrandbits(term.width)
        trial = Evaluator(model)
        if trial.satisfies(failing) and trial.satisfies(part):
            return True
        model.update(before)
        return False

    def _solve(self, part: list[Term]) -> Model | None:
        stated = tables.stated_tables(self._terms, part)
        written = tables.replacements(self._terms, stated)
        model = self._find_model(substitute(self._terms, part, written) if written else part)
        if model is not None:
            for array, cells in stated.items():
                for index, value in cells.items():
                    model[array, index] = value
        return model

    def _adopt(self, found: Model, part: list[Term], component: list[Term]) -> None:
        """Takes from `found` the inputs of `component`."""
        model = self._evaluator.model
        arrays = {term for term in component if term.op == ops.ARRAY}
        if arrays:
            Evaluator(found).satisfies(part)  # This adds the cells that are read but were left out as 0.
            if self._terms.compares_arrays:  # Then even a cell that nothing reads may matter.
                for key in [key for key in model if key[0] in arrays]:
                    del model[key]
            model.update({key: value for key, value in found.items() if key[0] in arrays})
        reader = Evaluator(found)
        for term in component:
            if self._graph.is_free(term):
                model[input_key(term)] = reader.value(term)
        self._evaluator.forget(component)

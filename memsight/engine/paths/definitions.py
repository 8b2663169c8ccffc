"""Constants that a top-level equality defines are replaced by their definitions.

Model checkers name each version of memory and tie it to the last with `=`. Substituting those definitions
turns the versions into one chain of stores.
"""

from __future__ import annotations

from rewriter.encode.tables import stored
from rewriter.errors import MemSightError
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder, split_conjunction
from rewriter.thresholds import THRESHOLDS


class _Equation:
    """A conjunct of the assertion at `place`, which says just that `constant` equals `meaning`."""

    def __init__(self, constant: Term, meaning: Term, conjunct: Term, place: int) -> None:
        self.constant = constant
        self.meaning = meaning
        self.conjunct = conjunct
        self.place = place


class _Batch:
    """Assertions that were added at once. Only within a batch may a constant be used before it is defined."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.terms: list[Term] = []  # the terms that no earlier batch has used
        self.last_definition = -1  # the position of its last defining assertion


class Definitions:
    """Substitutes in a stack of assertions. Each keeps its position; one that only defines becomes true."""

    def __init__(self, terms: TermTable) -> None:
        self.assertions: list[Term] = []  # as they were read
        self.meanings: dict[Term, Term] = {}  # of each defined constant, as read. They form no cycle.
        self.changed: list[Term] = []  # constants that gained or lost a definition; the caller clears it
        self._terms = terms
        self._replaced: dict[Term, Term] = {}  # each term that a batch has used, after substitution
        self._places: dict[Term, int] = {}  # of the assertion that defines each constant
        self._batches: list[_Batch] = []
        self._batched = 0  # how many assertions are in batches; the rest wait until an equation turns up
        self._handed_on = 0  # how many assertions the caller has in their current form

    def follow(self, kept: int, added: list[Term], may_define: bool) -> tuple[int, list[Term]]:
        """Keeps the first `kept` assertions and pushes `added`. Returns that change after substitution."""
        assertions = self.assertions
        del assertions[kept:]
        assertions += added
        if not may_define and not self._batches and kept <= self._handed_on:
            self._handed_on = len(assertions)
            return kept, added
        self._retract(kept)
        try:
            start = self._handed_on
            replaced = self._add(start, kept) if start < kept else []
            equations = self._equations(kept, len(assertions))
            if equations:
                self._catch_up(kept)
            if self._defines_used_array(equations):  # Starting again costs less than comparing arrays.
                self._retract(0)
                return 0, self._add(0, len(assertions))
            return start, replaced + self._add_batch(kept, len(assertions), equations)
        except MemSightError:  # Too many terms. The caller has not seen this step.
            self._retract(0)
            raise

    def support(self, places: list[int]) -> list[int]:
        """`places`, and the positions of the definitions that those assertions use, in ascending order."""
        if not self.meanings:
            return places
        found, waiting = set(places), places.copy()
        seen: set[Term] = set()
        while waiting:
            for term in postorder([self.assertions[waiting.pop()]], seen):
                seen.add(term)
                place = self._places.get(term)
                if place is not None and place not in found:
                    found.add(place)
                    waiting.append(place)
        return sorted(found)

    def _retract(self, kept: int) -> None:
        """Drops each batch that starts, or defines something, after the first `kept` assertions."""
        batches = self._batches
        while batches and max(batches[-1].start, batches[-1].last_definition) >= kept:
            batch = batches.pop()
            kept = min(kept, batch.start)
            for term in batch.terms:
                self._replaced.pop(term, None)
                if term in self.meanings:
                    del self.meanings[term], self._places[term]
                    self.changed.append(term)
        self._batched, self._handed_on = min(self._batched, kept), min(self._handed_on, kept)

    def _equations(self, start: int, end: int) -> list[_Equation]:
        equations: list[_Equation] = []
        for place in range(start, end):
            assertion = self.assertions[place]
            is_negated_or = assertion.op == ops.NOT and assertion.args[0].op == ops.OR
            is_compound = assertion.op == ops.AND or is_negated_or
            for conjunct in split_conjunction(self._terms, [assertion]) if is_compound else [assertion]:
                for constant, meaning in self._solved(conjunct, THRESHOLDS.defining_ites):
                    equations.append(_Equation(constant, meaning, conjunct, place))
        return equations

    def _solved(self, formula: Term, depth: int) -> list[tuple[Term, Term]]:
        """Each way to write `formula` as `constant = meaning`."""
        if formula.op == ops.EQ:
            left, right = formula.args
            ways = [(left, right)] if _is_constant(left) else []
            return [*ways, (right, left)] if _is_constant(right) else ways
        if formula.op != ops.ITE or not depth:
            return []
        condition, then, otherwise = formula.args
        others = dict(self._solved(otherwise, depth - 1))
        return [
            (constant, self._terms.ite(condition, meaning, others[constant]))
            for constant, meaning in self._solved(then, depth - 1)
            if constant in others
        ]

    def _defines_used_array(self, equations: list[_Equation]) -> bool:
        """Whether some conjunct could define an array, but only one that an earlier batch has used."""
        served = {each.conjunct for each in equations if each.constant not in self._replaced}
        return any(
            each.constant.index_width and each.constant not in self.meanings and each.conjunct not in served
            for each in equations
        )

    def _catch_up(self, end: int) -> None:
        """Makes a batch of the assertions before `end` that are in none yet, to learn what they use."""
        if self._batched < end:
            self._replace_all(self._batched, end, {})

    def _add(self, start: int, end: int) -> list[Term]:
        return self._add_batch(start, end, self._equations(start, end))

    def _add_batch(self, start: int, end: int, equations: list[_Equation]) -> list[Term]:
        self._handed_on = end
        if start == end or not (equations or self.meanings):
            return self.assertions[start:end]
        self._catch_up(start)
        return self._replace_all(start, end, self._choose(equations))

    def _choose(self, equations: list[_Equation]) -> dict[Term, _Equation]:
        """Picks at most one defining equation for each constant that no earlier batch has used."""
        chosen: dict[Term, _Equation] = {}
        aliases: dict[Term, list[_Equation]] = {}  # by their meaning, which is a constant too
        for equation in equations:
            if equation.constant in self._replaced:
                continue
            if _is_constant(equation.meaning):
                aliases.setdefault(equation.meaning, []).append(equation)
            else:
                chosen.setdefault(equation.constant, equation)
        # In a group of equal constants, one defines the others: if possible, one that is defined or in use.
        roots = [constant for constant in aliases if constant in chosen or constant in self._replaced]
        reached = set(roots)
        for root in roots + list(aliases):
            reached.add(root)
            waiting = [root]
            while waiting:
                for equation in aliases.pop(waiting.pop(), []):
                    if equation.constant not in reached:
                        reached.add(equation.constant)
                        chosen[equation.constant] = equation
                        waiting.append(equation.constant)
        return chosen

    def _replace_all(self, start: int, end: int, chosen: dict[Term, _Equation]) -> list[Term]:
        """Substitutes in a new batch. A meaning is done before its constant, so no cycle can form."""
        batch, replaced = _Batch(start), self._replaced
        self._batches.append(batch)
        self._batched = end
        begun: set[Term] = set()  # A constant that occurs in its own meaning stays undefined.
        stack = self.assertions[start:end] + list(chosen)
        while stack:
            term = stack[-1]
            if term in replaced:
                stack.pop()
                continue
            equation = chosen.get(term)
            if equation is not None and equation.meaning in replaced:
                self._define(equation, batch)
            elif equation is not None and term not in begun:
                begun.add(term)
                stack.append(equation.meaning)
            elif missing := [arg for arg in term.args if arg not in replaced]:
                stack += missing
            else:
                replaced[term] = self._rebuilt(term)
                batch.terms.append(term)
        return [replaced[assertion] for assertion in self.assertions[start:end]]

    def _define(self, equation: _Equation, batch: _Batch) -> None:
        constant = equation.constant
        batch.terms += [constant, equation.conjunct]
        batch.last_definition = max(batch.last_definition, equation.place)
        self._replaced[constant] = self._replaced[equation.meaning]
        self._replaced[equation.conjunct] = self._terms.const(1, 1)
        self.meanings[constant], self._places[constant] = equation.meaning, equation.place
        self.changed.append(constant)

    def _rebuilt(self, term: Term) -> Term:
        args = tuple([self._replaced[arg] for arg in term.args])
        if args == term.args:
            return term
        if term.op == ops.EQ and args[0] is args[1]:
            return self._terms.const(1, 1)
        if term.op == ops.TABLE:  # A TABLE's operand must be a base array.
            return stored(self._terms, args[0], term.cells)
        return self._terms.make(term.op, term.width, args, term.payload)


def _is_constant(term: Term) -> bool:
    """In SMT-LIB's sense: a declared name, not a literal."""
    return term.op == ops.VAR or term.op == ops.ARRAY

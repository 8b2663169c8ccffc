"""The shortcut `identity`: refutes a ≠ b where both sides multiply out to the same polynomial.

A loop's invariant is mostly such an identity, and a SAT solver cannot even see that x * y is y * x. If the
sides differ as they stand, the bits that the path fixes are put in, and then its equations.
"""

from __future__ import annotations

from memsight.engine.stage import Method, Tools
from memsight.engine.task import Finding, Task
from rewriter.simplify.fixed_bits import FixedBits
from rewriter.simplify.polynomials import Expander, Polynomial, TooLargeError, add_to, product
from rewriter.terms import ops
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS


class Identities(Method):
    name = "identity"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._simplifier = tools.rewriter.simplifier
        self._by_words = Expander(self._simplifier, is_linear=False, keeps_words=True)
        self._by_bytes = Expander(self._simplifier, is_linear=False, keeps_words=False)
        self._no_bits = FixedBits(self._simplifier, {}, [])

    def accepts(self, task: Task) -> bool:
        """The older conjuncts mostly have a model, so only the newest can be the denial of an identity."""
        goal = task.conjuncts[-1]
        return goal.has_product and _is_disequality(goal)

    def step(self, task: Task, budget: int) -> Finding | None:
        try:
            conflict = self._refute(task.conjuncts[-1], task.conjuncts[:-1])
        except TooLargeError:
            return None
        return None if conflict is None else Finding(None, conflict)

    def _refute(self, goal: Term, path: list[Term]) -> list[Term] | None:
        expander, bits = self._by_bytes, goal.args[0].args[0].width
        if not _difference(self._by_words, goal.args[0], bits):  # Its powers have far fewer monomials.
            return [goal]
        difference = _difference(expander, goal.args[0], bits)
        if not difference:
            return [goal]
        if len(path) * goal.depth > THRESHOLDS.substituted_terms:
            return None
        fixed = self._no_bits
        for conjunct in path:
            fixed = fixed.after(conjunct)
        conflict, denial = [*fixed.reasons, goal], fixed.put_into(goal)
        if not _is_disequality(denial):
            return None if denial.range.high else conflict
        if denial is not goal:
            bits = denial.args[0].args[0].width
            difference = _difference(expander, denial.args[0], bits)
        definitions: list[tuple[Term, Polynomial]] = []
        for conjunct in reversed(path):
            if difference and conjunct.op == ops.EQ and (equation := fixed.put_into(conjunct)).op == ops.EQ:
                zero = _difference(expander, equation, bits)
                for atom, value in definitions:
                    zero = _replaced(zero, atom, value, bits)
                definition = _solved(zero, bits)
                if definition is not None:
                    definitions.append(definition)
                    difference = _replaced(difference, definition[0], definition[1], bits)
                    conflict.append(conjunct)
        return None if difference else list(dict.fromkeys(conflict))


class LinearIdentities(Method):
    """Without a product of unknowns most disequalities are easy, so the searches have a turn first."""

    name = "identity"
    is_cheap = True

    def accepts(self, task: Task) -> bool:
        goal = task.conjuncts[-1]
        return not goal.has_product and _is_disequality(goal)

    def step(self, task: Task, budget: int) -> Finding | None:
        goal = task.conjuncts[-1]
        a, b = goal.args[0].args
        expander = Expander(self.tools.rewriter.simplifier, is_linear=False, keeps_words=False)
        try:
            return None if expander.expand(a, b, a.width) else Finding(None, [goal])
        except TooLargeError:  # A remainder is a product too.
            return None


def _is_disequality(term: Term) -> bool:
    return term.op == ops.NOT and term.args[0].op == ops.EQ


def _difference(expander: Expander, equality: Term, bits: int) -> Polynomial:
    return expander.expand(equality.args[0], equality.args[1], bits)


def _solved(zero: Polynomial, bits: int) -> tuple[Term, Polynomial] | None:
    """An atom and its value, if the polynomial has it just once, alone, and with an odd coefficient."""
    in_products = {atom for monomial in zero if len(monomial) > 1 for atom in monomial}
    for monomial, coefficient in zero.items():
        if len(monomial) == 1 and coefficient & 1 and monomial[0] not in in_products:
            rest = {other: zero[other] for other in zero if other != monomial}
            return monomial[0], product(rest, {(): pow(-coefficient, -1, 1 << bits)}, bits)
    return None


def _replaced(polynomial: Polynomial, atom: Term, value: Polynomial, bits: int) -> Polynomial:
    total: Polynomial = {}
    for monomial, coefficient in polynomial.items():
        part = {tuple([other for other in monomial if other is not atom]): coefficient}
        for _ in range(monomial.count(atom)):
            part = product(part, value, bits)
        for each, factor in part.items():
            add_to(total, each, factor, bits)
    if len(total) > THRESHOLDS.monomial_products:
        raise TooLargeError
    return total

"""Arrays that a `lambda` or a `forall` defines cell by cell, as model checkers write a range copy.

Such an array is *computed*, and so is any store, choice or declared name that is built on one. A read of it
becomes the defining body at the read's index. LAMBDA terms never reach the engine.
"""

from __future__ import annotations

from typing import Final

from parsers.smtlib import nested_arrays
from parsers.smtlib.builder import unsupported
from parsers.text.names import shown
from rewriter.errors import TheoryError
from rewriter.terms import ops
from rewriter.terms.query import Request
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder, split_conjunction

LAMBDA: Final = -1  # The operator whose arguments are a bound variable and a body.
BOUND: Final = "bound|"  # The name of every bound variable. No symbol of a script holds a bar.


def make_lambda(terms: TermTable, variable: Term, body: Term) -> Term:
    array = terms.make(LAMBDA, body.width, (variable, body))
    array.index_width = variable.width
    return array


def make_forall(terms: TermTable, variable: Term, body: Term) -> Term:
    """`forall i. exempt or a[i] = value` as the equivalent `a = lambda i. ite(exempt, a[i], value)`."""
    disjuncts = [_negated(terms, part) for part in split_conjunction(terms, [terms.invert(body)])]
    readings = [
        (equation, side)
        for side in (0, 1)
        for equation in disjuncts
        if equation.op == ops.EQ and _is_cell_at(variable, equation.args[side])
    ]
    if not readings:
        raise unsupported("quantifiers")
    # Every reading is equivalent. Tools put the new array on the left, and declare it last.
    equation, side = max(readings, key=lambda each: (-each[1], each[0].args[each[1]].args[0].id))
    cell, value = equation.args[side], equation.args[1 - side]
    for exempt in disjuncts:
        if exempt is not equation:
            value = terms.ite(exempt, cell, value)
    return terms.binary(ops.EQ, cell.args[0], make_lambda(terms, variable, value))


def _is_cell_at(index: Term, term: Term) -> bool:
    """Of an array that is declared, or is a function's parameter."""
    return term.op == ops.SELECT and term.args[1] is index and not (term.index_width or term.args[0].args)


def _negated(terms: TermTable, formula: Term) -> Term:
    return formula.args[0] if formula.op == ops.NOT else terms.invert(formula)


class Reduction:
    """`assertions` is satisfiable if and only if the given ones are, and holds no computed array."""

    def __init__(self, terms: TermTable, assertions: list[Term]) -> None:
        self._terms = terms
        self._meanings: dict[Term, Term] = {}  # of each declared array that is computed
        self._reduced: dict[Term, Term] = {}  # A computed array becomes a LAMBDA whose body holds no other.
        self._closed: set[Term] = set()  # terms that are known to hold no bound variable
        remaining = self._take_definitions(split_conjunction(terms, assertions))
        for array in self._meanings:  # A circular definition is a constraint, even if nothing reads it.
            self._reduce(array)
        self.assertions = [self._reduce(conjunct) for conjunct in remaining]

    def request(self, request: Request) -> Request:
        """The same request, of a model of `assertions`. For a whole computed array its term is a LAMBDA."""
        terms, term = self._terms, self._reduce(request.term)
        indices = request.indices and [self._reduce(index) for index in request.indices]
        if term.op == LAMBDA and indices is not None:
            computed, term = term, terms.fill(term.index_width, terms.const(term.width, 0))
            for index in indices:
                term = terms.store(term, index, self._read(computed, index))
        return Request(request.name, term, indices, request.boolean)

    def _take_definitions(self, conjuncts: list[Term]) -> list[Term]:
        """Defines each declared array that a conjunct equates to a computed one. Returns the others."""
        order, remaining = postorder(conjuncts), dict.fromkeys(conjuncts)
        users: dict[Term, list[Term]] = {}
        for term in order:
            for arg in term.args:
                if arg.index_width:
                    users.setdefault(arg, []).append(term)
        computed = [term for term in order if term.op == LAMBDA]
        for array in computed:  # It grows meanwhile.
            for user in users.pop(array, []):
                if user.op in (ops.STORE, ops.ITE):
                    computed.append(user)
                elif user.op == ops.EQ and user in remaining:
                    other = user.args[1] if user.args[0] is array else user.args[0]
                    if other.op == ops.ARRAY and other not in self._meanings:
                        self._meanings[other] = self._with_free_cells(array, other)
                        computed.append(other)
                        del remaining[user]
        return list(remaining)

    def _with_free_cells(self, meaning: Term, array: Term) -> Term:
        """A cell that is only said to equal itself is free, so it comes from a new array."""
        if meaning.op != LAMBDA:
            return meaning
        terms, (variable, body) = self._terms, meaning.args
        own_cell, exemptions = terms.select(array, variable), []
        while body.op == ops.ITE and body.args[1] is own_cell:
            exemptions.append(body.args[0])
            body = body.args[2]
        free = terms.array(f"{array.name}|free", array.index_width, array.width)
        for exempt in exemptions:
            body = terms.ite(exempt, terms.select(free, variable), body)
        return make_lambda(terms, variable, body)

    def _reduce(self, root: Term) -> Term:
        reduced, waiting = self._reduced, [root]
        begun: set[Term] = set()  # defined arrays whose meaning is being reduced
        while waiting:
            term = waiting[-1]
            meaning = self._meanings.get(term)
            below = term.args if meaning is None else (meaning,)
            if missing := [arg for arg in below if arg not in reduced]:
                if term in begun:
                    raise TheoryError(f"the lambda or forall that defines {shown(term.name)} depends on it")
                if meaning is not None:
                    begun.add(term)
                waiting += missing
            elif waiting.pop() not in reduced:
                args = tuple([reduced[arg] for arg in below])
                reduced[term] = self._apply(term, args) if meaning is None else args[0]
        return reduced[root]

    def _apply(self, term: Term, args: tuple[Term, ...]) -> Term:
        """`term` on its reduced arguments."""
        terms = self._terms
        if term.op != LAMBDA and all(arg.op != LAMBDA for arg in args):
            return term if args == term.args else nested_arrays.rebuild(terms, term, args)
        if term.op == ops.SELECT:
            return self._read(args[0], args[1])
        if term.width < 0 or not term.index_width:
            raise TheoryError("an array that a lambda or forall defines is compared or stored as a whole")
        # Reduced LAMBDAs share one variable. Each read replaces it, so it is never captured.
        index = terms.variable(BOUND, term.index_width)
        if term.op == LAMBDA:
            body = self._read(make_lambda(terms, args[0], args[1]), index)
        elif term.op == ops.STORE:
            body = terms.ite(terms.binary(ops.EQ, index, args[1]), args[2], self._read(args[0], index))
        else:
            body = terms.ite(args[0], self._read(args[1], index), self._read(args[2], index))
        return make_lambda(terms, index, body)

    def _read(self, array: Term, index: Term) -> Term:
        if array.op != LAMBDA:
            return self._terms.select(array, index)
        variable, body = array.args
        if index is variable:
            return body
        copies = {variable: index}
        for term in postorder([body], self._closed):
            if term.name != BOUND and self._closed.issuperset(term.args):
                self._closed.add(term)
            elif any(arg in copies for arg in term.args):
                args = tuple([copies.get(arg, arg) for arg in term.args])
                copies[term] = nested_arrays.rebuild(self._terms, term, args)
        return copies.get(body, body)

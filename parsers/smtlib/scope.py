"""What an SMT-LIB script has declared and asserted so far, with a trail to take it back."""

from __future__ import annotations

from typing import Any, Final

from parsers.smtlib import nested_arrays
from parsers.text.names import SMTLIB, mask, shown, unmask
from rewriter.errors import InputError, TheoryError
from rewriter.terms import ops
from rewriter.terms.query import Request
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder


class Sort:
    """Terms do not tell Bool from (_ BitVec 1), but values must be printed as their sort was written."""

    def __init__(
        self, width: int, is_bool: bool = False, index: Sort | None = None, row: Sort | None = None
    ) -> None:
        self.width = width  # as a term of this sort has it
        self.is_bool = is_bool  # It describes the innermost elements, if this is an array's sort.
        self.index = index
        self.index_width: int = 0 if index is None else index.width
        self.row = row  # of an array of arrays

    def element(self) -> Sort:
        return self.row or Sort(self.width, self.is_bool)

    def array(self, index: Sort) -> Sort:
        """The sort of arrays with elements of this one."""
        width = nested_arrays.element_code(self.index_width, self.width)
        return Sort(width, self.is_bool, index, None if self.index is None else self)

    def fits(self, term: Term) -> bool:
        return term.width == self.width and term.index_width == self.index_width

    def __str__(self) -> str:
        if self.index is not None:
            return f"(Array {self.index} {self.element()})"
        return "Bool" if self.is_bool else f"(_ BitVec {self.width})"


BOOL: Final = Sort(1, True)


class SortDefinition:
    """A `define-sort` with the grammar's tree of its body, or with none a sort of another `theory`."""

    def __init__(self, parameters: list[str], body: Any, theory: str = "") -> None:
        self.parameters = parameters
        self.body = body
        self.theory = theory


class _Older:
    """The terms that were made before a given one, as a container at which a walk stops."""

    def __init__(self, first: int) -> None:
        self._first = first

    def __contains__(self, term: object) -> bool:
        return isinstance(term, Term) and term.id < self._first


class Macro:
    """A `define-fun` with parameters."""

    def __init__(self, parameters: list[Term], body: Term, sort: Sort) -> None:
        self.parameters = parameters
        self.body = body
        self.sort = sort
        self._expansions = {tuple(parameters): body}
        self._open_terms: list[Term] | None = None

    def expand(self, terms: TermTable, name: str, args: list[Term]) -> Term:
        expansion = self._expansions.get(tuple(args))
        if expansion is not None:
            return expansion
        if [(a.index_width, a.width) for a in args] != [(p.index_width, p.width) for p in self.parameters]:
            raise InputError(f"the operands of {shown(name)} do not match its parameters")
        if self._open_terms is None:
            self._open_terms = self._find_open_terms()
        copies = dict(zip(self.parameters, args, strict=True))
        for term in self._open_terms:
            operands = tuple([copies.get(arg, arg) for arg in term.args])
            copies[term] = nested_arrays.rebuild(terms, term, operands)
        expansion = self._expansions[tuple(args)] = copies.get(self.body, self.body)
        return expansion

    def _find_open_terms(self) -> list[Term]:
        """The terms of the body that hold a parameter, arguments first."""
        is_open = set(self.parameters)
        found: list[Term] = []
        for term in postorder([self.body], _Older(min([parameter.id for parameter in self.parameters]))):
            if not is_open.isdisjoint(term.args):
                is_open.add(term)
                found.append(term)
        return found


class Declared:
    """A declared constant, or a function as the array that holds its results by its joined arguments."""

    def __init__(self, term: Term, sort: Sort, parameters: list[Sort]) -> None:
        self.term = term
        self.sort = sort  # of the term
        self.parameters = parameters


class Mark:
    """A state of a scope, to which it can be taken back."""

    def __init__(self, scope: Scope) -> None:
        self.trail: int = len(scope.trail)
        self.declared: int = len(scope.declared)
        self.assertions: int = len(scope.assertions)
        self.odd_names: int = len(scope.odd_names)
        self.has_read_terms: bool = scope.has_read_terms
        self.needs_flattening: bool = scope.needs_flattening


class _Change:
    """An entry of the trail: `table` had `old`, or nothing, under `name`."""

    def __init__(self, table: dict[str, Any], name: str) -> None:
        self.table = table
        self.name = name
        self.old = table.get(name)


def symbol(word: str) -> str:
    """The key of a symbol, the same with and without its bars."""
    if word.startswith("|"):
        return mask(word[1:-1], SMTLIB) or "||"
    return word if word.startswith("#") else mask(word, SMTLIB)


class Scope:
    def __init__(self, terms: TermTable) -> None:
        self._terms = terms
        self.constants: dict[str, Term] = {}
        self.sort_of: dict[str, Sort] = {}  # for each constant
        self.macros: dict[str, Macro] = {}
        self.functions: dict[str, Declared] = {}  # Each is a macro too, which reads its array.
        self.unusable: dict[str, str] = {}  # names from other theories, each with the cause
        self.sorts: dict[str, SortDefinition] = {}
        self.declared: list[str] = []
        self.assertions: list[Term] = []
        self.kept = 0  # How many of the first assertions are unchanged since the reader's last `read_step`.
        self.odd_names: list[str] = []  # those that KLEE should have quoted
        self.has_read_terms = False  # If so, a term may hold a declared array, which then cannot be rebound.
        self.needs_flattening = False  # Whether a term may hold an array of arrays, or a lambda.
        self.trail: list[_Change] = []
        self._parameters: dict[tuple[int, int, int], Term] = {}

    def _set(self, table: dict[str, Any], name: str, meaning: object) -> None:
        self.trail.append(_Change(table, name))
        table[name] = meaning

    def is_taken(self, name: str) -> bool:
        return name in self.constants or name in self.macros or name in self.unusable

    def _claim(self, name: str) -> None:
        if self.is_taken(name):
            raise InputError(f"{shown(name)} is already declared")

    def rebind(self, name: str, term: Term) -> None:
        self._set(self.constants, name, term)

    def define(self, name: str, term: Term, sort: Sort) -> None:
        self._claim(name)
        self._set(self.constants, name, term)
        self._set(self.sort_of, name, sort)

    def define_macro(self, name: str, macro: Macro) -> None:
        self._claim(name)
        self._set(self.macros, name, macro)

    def define_sort(self, name: str, definition: SortDefinition) -> None:
        if name in self.sorts:
            raise InputError(f"{shown(name)} is already declared")
        self._set(self.sorts, name, definition)

    def declare(self, name: str, sort: Sort) -> None:
        if sort.index is None:
            term = self._terms.variable(unmask(name), sort.width, sort.is_bool)
        else:
            term = self._terms.array(unmask(name), sort.index_width, sort.width)
        self.define(name, term, sort)
        self.declared.append(name)

    def declare_function(self, name: str, parameters: list[Sort], result: Sort) -> None:
        terms = self._terms
        formals = [self.parameter(position, sort) for position, sort in enumerate(parameters)]
        index = formals[0]
        for formal in formals[1:]:
            index = terms.binary(ops.CONCAT, index, formal)
        sort = result.array(Sort(index.width))
        array = terms.array(unmask(name), sort.index_width, sort.width)
        self.define_macro(name, Macro(formals, nested_arrays.select(terms, array, index), result))
        self._set(self.functions, name, Declared(array, sort, parameters))
        self.declared.append(name)
        self.needs_flattening |= sort.row is not None

    def declare_unusable(self, name: str, cause: str) -> None:
        """Tools declare their whole prelude in every query, so only a use of the name is an error."""
        self._claim(name)
        self._set(self.unusable, name, cause)

    def require_usable(self, name: str) -> None:
        if name in self.unusable:
            cause = self.unusable[name]
            raise TheoryError(f"{shown(name)} cannot be used: {cause.rpartition(' cannot be used: ')[2]}")

    def declaration(self, name: str) -> Declared:
        return self.functions.get(name) or Declared(self.constants[name], self.sort_of[name], [])

    def parameter(self, position: int, sort: Sort) -> Term:
        """Macros share these, so one that hands its own parameters to another needs no copy of that body."""
        key = (position, sort.index_width, sort.width)
        term = self._parameters.get(key)
        if term is None:
            term = self._parameters[key] = self._terms.fresh("parameter", sort.width)
            term.index_width = sort.index_width
        return term

    def request(self, name: str, indices: list[Term] | None = None) -> Request:
        declared = self.declaration(name)
        return Request(unmask(name), declared.term, indices, declared.sort.is_bool)

    def mark(self) -> Mark:
        return Mark(self)

    def restore(self, mark: Mark) -> None:
        while len(self.trail) > mark.trail:
            change = self.trail.pop()
            if change.old is None:
                del change.table[change.name]
            else:
                change.table[change.name] = change.old
        del self.declared[mark.declared :]
        del self.assertions[mark.assertions :]
        del self.odd_names[mark.odd_names :]
        self.kept = min(self.kept, mark.assertions)
        self.has_read_terms = mark.has_read_terms
        self.needs_flattening = mark.needs_flattening

    def assume(self, term: Term) -> None:
        if not BOOL.fits(term):
            raise InputError("an assertion must be a Bool")
        self.assertions.append(term)

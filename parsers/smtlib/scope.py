"""What an SMT-LIB script has declared and asserted so far, with a trail to take it back."""

from __future__ import annotations

from parsers.text.names import SMTLIB, mask, shown, unmask
from rewriter.errors import InputError
from rewriter.terms.query import Request
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.terms.walks import substitute

Sort = tuple[int, int, bool]  # index width (0 for no array), width, whether it was written as Bool


class Macro:
    """A `define-fun` with parameters."""

    def __init__(self, parameters: list[Term], body: Term) -> None:
        self.parameters = parameters
        self.body = body

    def expand(self, terms: TermTable, name: str, args: list[Term]) -> Term:
        if [(a.index_width, a.width) for a in args] != [(p.index_width, p.width) for p in self.parameters]:
            raise InputError(f"the operands of {shown(name)} do not match its parameters")
        return substitute(terms, [self.body], dict(zip(self.parameters, args, strict=True)))[0]


def symbol(word: str) -> str:
    """The key of a symbol, the same with and without its bars."""
    if word.startswith("|"):
        return mask(word[1:-1], SMTLIB) or "||"
    return word if word.startswith("#") else mask(word, SMTLIB)


class Scope:
    def __init__(self, terms: TermTable) -> None:
        self._terms = terms
        self.constants: dict[str, Term] = {}
        self.definitions: dict[str, object] = {}  # macros, and sorts under their name with a space before it
        self.declared: list[str] = []
        self.booleans: set[str] = set()
        self.assertions: list[Term] = []
        self.odd_names: list[str] = []
        self.used = False  # whether any term has been read, and so may hold a declared array
        self._trail: list[tuple[str, Term | None]] = []

    def bind(self, name: str, term: Term) -> None:
        self._trail.append((name, self.constants.get(name)))
        self.constants[name] = term

    def _claim(self, name: str) -> None:
        if name in self.constants or name in self.definitions:
            raise InputError(f"{shown(name.strip())} is already declared")

    def define(self, name: str, meaning: object, boolean: bool = False) -> None:
        self._claim(name)
        if isinstance(meaning, Term):
            self.bind(name, meaning)
        else:
            self._trail.append((name, None))
            self.definitions[name] = meaning
        if boolean:
            self.booleans.add(name)

    def declare(self, name: str, sort: Sort) -> None:
        index_width, width, boolean = sort
        plain = unmask(name)
        term = (
            self._terms.array(plain, index_width, width)
            if index_width
            else self._terms.variable(plain, width, boolean)
        )
        self.define(name, term, boolean)
        self.declared.append(name)

    def request(self, name: str) -> Request:
        return Request(unmask(name), self.constants[name], None, name in self.booleans)

    def mark(self) -> tuple[int, int, int, int, bool]:
        return len(self._trail), len(self.declared), len(self.assertions), len(self.odd_names), self.used

    def restore(self, mark: tuple[int, int, int, int, bool]) -> None:
        while len(self._trail) > mark[0]:
            name, old = self._trail.pop()
            if old is not None:
                self.constants[name] = old
            elif self.constants.pop(name, None) is None:
                del self.definitions[name]
            if old is None:
                self.booleans.discard(name)
        del self.declared[mark[1] :]
        del self.assertions[mark[2] :]
        del self.odd_names[mark[3] :]
        self.used = mark[4]

    def assume(self, term: Term) -> None:
        if term.width != 1 or term.index_width:
            raise InputError("an assertion must be a Bool")
        self.assertions.append(term)

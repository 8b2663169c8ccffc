"""The reader that follows the grammar. It reads what the fast one declines, and places every error."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

from lark import Token, Tree

from parsers.smtlib.builder import PREDICATES, Builder, sort_name, unknown, unsupported
from parsers.smtlib.scope import Macro, Scope, Sort, symbol
from parsers.text import grammars
from parsers.text.names import shown, unmask
from parsers.text.units import Statement
from rewriter.errors import InputError
from rewriter.terms.query import Request
from rewriter.terms.term import Term

_TREES = grammars.Actions()  # With no rule of its own it builds trees: `let` has to be read top-down.
_Step = Generator[Any, Term, Term]  # yields the trees whose terms it needs


def execute(builder: Builder, scope: Scope, statement: Statement) -> list[Request]:
    """Carry out the commands of `statement`, and return what they ask of a model."""
    with grammars.LOCK:
        commands = grammars.parse("smtlib", _TREES, statement).children
    elaborator = _Elaborator(builder, scope, statement)
    for command in commands:
        elaborator.run(command)
    return elaborator.requests


class _Elaborator(grammars.Actions):
    def __init__(self, builder: Builder, scope: Scope, statement: Statement) -> None:
        self.builder = builder
        self.scope = scope
        self.statement = statement
        self.requests: list[Request] = []
        self.locals: dict[str, list[Term]] = {}
        self.token = Token("", "", 0, 1, 1)  # where an error would be

    def run(self, command: Tree[Token]) -> None:
        try:
            getattr(self, f"_{command.data}")(*command.children)
        except InputError as error:
            raise self.locate(error, self.token) from None
        except RecursionError:
            raise self.error("a sort is nested too deeply", self.token) from None

    def _assertion(self, keyword: Token, *trees: Tree[Token]) -> None:
        for tree in trees:
            term = self._term(tree)
            self.token = keyword
            self.scope.assume(term)

    _check_sat = _assertion

    def _declare_const(self, name: Token, sort: Tree[Token]) -> None:
        resolved = self._sort(sort, {})
        self.token = name
        self.scope.declare(symbol(name), resolved)

    def _declare_fun(self, name: Token, parameters: Tree[Token], sort: Tree[Token]) -> None:
        if parameters.children:
            raise self.locate(unsupported("uninterpreted functions"), name)
        self._declare_const(name, sort)

    def _define_const(self, name: Token, sort: Tree[Token], body: Tree[Token]) -> None:
        self._define_fun(name, Tree("parameters", []), sort, body)

    def _define_fun(self, name: Token, parameters: Any, sort: Tree[Token], body: Tree[Token]) -> None:
        terms = self.builder.terms
        formals: list[Term] = []
        for parameter in parameters.children:
            index_width, width, _ = self._sort(parameter.children[1], {})
            formals.append(terms.fresh("parameter", width))
            formals[-1].index_width = index_width
            self.locals[symbol(parameter.children[0])] = [formals[-1]]
        index_width, width, boolean = self._sort(sort, {})
        term = self._term(body)
        self.locals.clear()
        self.token = name
        if (term.index_width, term.width) != (index_width, width):
            raise InputError(f"the body of {shown(name)} is {sort_name(term)}, not the sort that it states")
        self.scope.define(symbol(name), Macro(formals, term) if formals else term, boolean)

    def _define_sort(self, name: Token, parameters: Any, sort: Tree[Token]) -> None:
        self.token = name
        self.scope.define(" " + symbol(name), ([symbol(word) for word in parameters.children], sort))

    def _other_theory(self, keyword: Token, *_: Any) -> Any:
        raise self.locate(unknown(keyword, "command"), keyword)

    def _get_model(self) -> None:
        self.requests += map(self.scope.request, self.scope.declared)

    def _get_value(self, *trees: Any) -> None:
        for tree in trees:
            term, head = self._term(tree), tree.children[0]
            if tree.data == "application" and head == "select" and tree.children[1].data == "atom":
                name = symbol(tree.children[1].children[0])
                self.requests.append(
                    Request(unmask(name), term.args[0], [term.args[1]], name in self.scope.booleans)
                )
            else:
                name = symbol(head) if isinstance(head, Token) else ""
                boolean = name in self.scope.booleans or head in (*PREDICATES, "true", "false")
                self.requests.append(
                    Request(unmask(name) if tree.data == "atom" else _text(tree), term, None, boolean)
                )

    def _sort(self, tree: Any, bound: dict[str, Sort]) -> Sort:
        self.token = head = tree.children[0]
        name = symbol(head)
        if tree.data == "indexed_sort":
            if name != "BitVec" or len(tree.children) != 2:
                raise unknown(name, "sort")
            return 0, self.builder.width(tree.children[1]), False
        args = [self._sort(child, bound) for child in tree.children[1:]]
        self.token = head
        definition: Any = self.scope.definitions.get(" " + name)
        if name in bound and not args:
            return bound[name]
        if definition is not None and len(definition[0]) == len(args):
            return self._sort(definition[1], dict(zip(definition[0], args, strict=True)))
        if name == "Array" and len(args) == 2:
            if args[0][0] or args[1][0]:
                raise unsupported("nested arrays")
            return args[0][1], args[1][1], args[1][2]
        if name != "Bool" or args:
            raise unknown(name, "sort")
        return 0, 1, True

    def _term(self, root: Tree[Token]) -> Term:
        self.scope.used = True
        steps = [self._step(root)]
        term: Any = None
        while steps:
            try:
                steps.append(self._step(steps[-1].send(term)))
                term = None
            except StopIteration as finished:
                steps.pop()
                term = finished.value
        result: Term = term
        return result

    def _step(self, tree: Any) -> _Step:
        kind, children = tree.data, tree.children
        if kind == "atom":
            return self._atom(children[0])
        if kind == "indexed_constant":
            self.token, *indices = children[0].children
            return self.builder.indexed_constant(str(self.token), [str(index) for index in indices])
        if kind == "let":
            return (yield from self._let(children[:-1], children[-1]))
        if kind == "annotated":
            return self._name((yield children[0]), children[1:])
        if kind == "qualified":
            return self._constant_array(children[0], children[1], (yield children[2]))
        if kind == "other_theory":
            self._other_theory(*children)
        args = []
        for child in children[1:]:
            args.append((yield child))
        self.token, *indices = [children[0]] if isinstance(children[0], Token) else children[0].children
        macro = None if indices else self.scope.definitions.get(symbol(self.token))
        if isinstance(macro, Macro):
            return macro.expand(self.builder.terms, self.token, args)
        return self.builder.apply(str(self.token), [str(index) for index in indices], args)

    def _atom(self, token: Token) -> Term:
        self.token = token
        name = symbol(token)
        shadows = self.locals.get(name)
        term = shadows[-1] if shadows else self.scope.constants.get(name) or self.builder.literal(token)
        if term is None:
            raise unknown(token, "constant")
        return term

    def _let(self, bindings: list[Any], body: Tree[Token]) -> _Step:
        values: dict[str, Term] = {}
        for binding in bindings:
            values[symbol(binding.children[0])] = yield binding.children[1]
        for name, value in values.items():
            self.locals.setdefault(name, []).append(value)
        term = yield body
        for name in values:
            self.locals[name].pop()
        return term

    def _name(self, term: Term, attributes: list[Any]) -> Term:
        for attribute in attributes:
            keyword, value = attribute.children
            if keyword == ":named" and isinstance(value, Token):
                self.token = value
                self.scope.define(symbol(value), term, term.width == 1)
        return term

    def _constant_array(self, name: Token, sort: Tree[Token], value: Term) -> Term:
        index_width, width, _ = self._sort(sort, {})
        self.token = name
        if name != "const" or not index_width or (value.index_width, value.width) != (0, width):
            raise InputError("expected ((as const <array sort>) <value of its elements' sort>)")
        return self.builder.terms.fill(index_width, value)


def _text(root: Tree[Token]) -> str:
    """A term as it was written, but for its spacing."""
    heads = {"indexed": "(_", "let": "(let", "annotated": "(!", "indexed_sort": "(_"}
    words: list[str] = []
    stack: list[Any] = [root]
    while stack:
        item = stack.pop()
        if not isinstance(item, Tree):
            words.append(unmask(item or ""))
        elif item.data in ("atom", "indexed_constant", "attribute"):
            stack += reversed(item.children)
        else:
            stack += [")", *reversed(item.children), heads.get(item.data, "(")]
    return " ".join(words).replace("( ", "(").replace(" )", ")")

"""The reader that follows the grammar. It reads what the fast one declines, and places every error."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from lark import Token, Tree

from parsers.smtlib import lambdas, nested_arrays, sexpressions
from parsers.smtlib.builder import SYNONYMS, Builder, is_predicate, sort_name, unknown, unsupported
from parsers.smtlib.other_theories import introduced_names
from parsers.smtlib.scope import BOOL, Macro, Scope, Sort, SortDefinition, symbol
from parsers.text import grammars
from parsers.text.names import shown, unmask
from parsers.text.units import Statement, text_of
from rewriter.errors import InputError, LimitError, TheoryError
from rewriter.terms.query import Request
from rewriter.terms.term import Term


class Sorted(NamedTuple):
    term: Term
    sort: Sort


_NAMED = re.compile(r":named\s+(\|[^|]*\||[^\s()]+)")
_TREES = grammars.Actions()  # With no rule of its own it builds trees: `let` has to be read top-down.
_Step = Generator[Any, Sorted, Sorted]  # yields the trees whose terms it needs


def execute(builder: Builder, scope: Scope, statement: Statement) -> list[Request]:
    """Carry out the commands of `statement`, and return what they ask of a model."""
    return _elaborate(builder, scope, statement).requests


def asked_terms(builder: Builder, scope: Scope, statement: Statement) -> list[Sorted]:
    """The terms that a `get-value` lists."""
    return _elaborate(builder, scope, statement).asked


def _elaborate(builder: Builder, scope: Scope, statement: Statement) -> _Elaborator:
    with grammars.LOCK:
        commands = grammars.parse("smtlib", _TREES, statement).children
    elaborator = _Elaborator(builder, scope, statement)
    for command in commands:
        elaborator.run(command)
    return elaborator


class _Elaborator(grammars.Actions):
    """Each kind of command in the grammar has the method of its name."""

    def __init__(self, builder: Builder, scope: Scope, statement: Statement) -> None:
        self.builder = builder
        self.scope = scope
        self.statement = statement
        self.requests: list[Request] = []
        self.asked: list[Sorted] = []
        self.spellings: list[str] = []  # of the terms that the statement asks for, once one is needed
        self.locals: dict[str, list[Sorted]] = {}  # for each bound name, its meanings with the innermost last
        self.token = Token("", "", 0, 1, 1)  # where an error would be

    def run(self, command: Tree[Token]) -> None:
        try:
            getattr(self, f"_{command.data}")(*command.children)
        except InputError as error:
            raise self.locate(error, self.token) from None
        except RecursionError:
            raise self.locate(LimitError("a sort is nested too deeply"), self.token) from None

    def _assertion(self, keyword: Token, *trees: Tree[Token]) -> None:
        for tree in trees:
            term = self._term(tree).term
            self.token = keyword
            self.scope.assume(term)

    _check_sat = _assertion

    @contextmanager
    def _introducing(self, name: Token) -> Iterator[None]:
        """A name that needs another theory is refused where it is used, not here."""
        mark = self.scope.mark()
        try:
            yield
        except TheoryError as error:
            self.scope.restore(mark)
            self.locals.clear()
            self.token = name
            for word in {name, *_NAMED.findall(text_of(self.statement))}:
                self.scope.declare_unusable(symbol(word), error.cause)

    def _declare_const(self, name: Token, sort: Tree[Token]) -> None:
        self._declare_fun(name, Tree("sorts", []), sort)

    def _declare_fun(self, name: Token, parameters: Tree[Token], sort: Tree[Token]) -> None:
        with self._introducing(name):
            domain = [self._sort(parameter, {}) for parameter in parameters.children]
            result = self._sort(sort, {})
            self.token = name
            if any(parameter.index is not None for parameter in domain):
                raise unsupported("uninterpreted functions of arrays")
            if domain:
                self.scope.declare_function(symbol(name), domain, result)
            else:
                self.scope.declare(symbol(name), result)

    def _define_const(self, name: Token, sort: Tree[Token], body: Tree[Token]) -> None:
        self._define_fun(name, Tree("parameters", []), sort, body)

    def _define_fun(self, name: Token, parameters: Any, sort: Tree[Token], body: Tree[Token]) -> None:
        with self._introducing(name):
            self._define(name, parameters, sort, body)

    def _define(self, name: Token, parameters: Any, sort: Tree[Token], body: Tree[Token]) -> None:
        formals: list[Term] = []
        for position, parameter in enumerate(parameters.children):
            parameter_sort = self._sort(parameter.children[1], {})
            formals.append(self.scope.parameter(position, parameter_sort))
            self.locals[symbol(parameter.children[0])] = [Sorted(formals[-1], parameter_sort)]
        stated = self._sort(sort, {})
        term = self._term(body).term
        self.locals.clear()
        self.token = name
        if not stated.fits(term):
            raise InputError(f"the body of {shown(name)} is {sort_name(term)}, not the sort that it states")
        if formals:
            self.scope.define_macro(symbol(name), Macro(formals, term, stated))
        else:
            self.scope.define(symbol(name), term, stated)

    def _define_sort(self, name: Token, parameters: Any, sort: Tree[Token]) -> None:
        self.token = name
        definition = SortDefinition([symbol(word) for word in parameters.children], sort)
        self.scope.define_sort(symbol(name), definition)

    def _declare_sort(self, name: Token, arity: Token | None) -> None:
        if arity is not None:
            self.token = arity
            self.builder.numeral(str(arity))
        self.token = name
        self.scope.define_sort(symbol(name), SortDefinition([], None, "uninterpreted sorts"))

    def _other_declaration(self, keyword: Token, *data: Any) -> None:
        """Datatypes and recursive functions. Only their names are kept, to say why a use is refused."""
        self.token = keyword
        sorts, functions = introduced_names(keyword, list(data))
        for name in sorts:
            self.scope.define_sort(symbol(name), SortDefinition([], None, "datatypes"))
        for name in functions:
            self.scope.declare_unusable(symbol(name), unknown(keyword, "command").cause)

    def _other_theory(self, keyword: Token, *_: Any) -> Any:
        raise self.locate(unknown(keyword, "command"), keyword)

    def _get_model(self) -> None:
        self.requests += map(self.scope.request, self.scope.declared)

    def _get_value(self, *trees: Any) -> None:
        for tree in trees:
            term, sort = asked = self._term(tree)
            self.asked.append(asked)
            first = tree.children[0]
            if tree.data == "atom":
                self.requests.append(Request(unmask(symbol(first)), term, None, sort.is_bool))
            elif self._is_cell_of_constant(tree) and not term.index_width:
                array = unmask(symbol(tree.children[1].children[0]))
                self.requests.append(Request(array, term.args[0], [term.args[1]], sort.is_bool))
            else:
                self.requests.append(Request(self._spelling(len(self.asked) - 1), term, None, sort.is_bool))

    def _is_cell_of_constant(self, tree: Any) -> bool:
        selects = tree.data == "application" and tree.children[0] in ("select", "|select|")
        return selects and tree.children[1].data == "atom" and "select" not in self.scope.macros

    def _spelling(self, number: int) -> str:
        """The text of the `get-value` term with that number, respaced."""
        if not self.spellings:
            for command in sexpressions.elements(f"({text_of(self.statement)}\n)") or []:
                words = sexpressions.elements(command) or [""]
                if words[0] == "get-value":
                    self.spellings += sexpressions.elements(words[1]) or []
        return unmask(self.spellings[number])

    def _sort(self, tree: Any, bound: dict[str, Sort]) -> Sort:
        """`bound` gives the parameters of the `define-sort` whose body this is."""
        self.token = head = tree.children[0]
        name = symbol(head)
        if tree.data == "indexed_sort":
            if name not in ("BitVec", "bv") or len(tree.children) != 2:  # Z3 has the second name.
                raise unknown(name, "sort", is_indexed=True)
            return Sort(self.builder.width(tree.children[1]))
        if name in bound and len(tree.children) == 1:
            return bound[name]
        definition = self.scope.sorts.get(name)
        if definition is not None and definition.body is None:
            raise unsupported(definition.theory)
        args = [self._sort(child, bound) for child in tree.children[1:]]
        self.token = head
        if definition is not None and len(definition.parameters) == len(args):
            try:
                return self._sort(definition.body, dict(zip(definition.parameters, args, strict=True)))
            finally:
                self.token = head  # The body's tokens have their places in another statement.
        if name == "Array" and len(args) == 2:
            index, element = args
            if index.index is not None:
                raise unsupported("arrays indexed by arrays")
            self.scope.needs_flattening |= element.index is not None
            return element.array(index)
        if name != "Bool" or args:
            raise unknown(name, "sort")
        return BOOL

    def _term(self, root: Tree[Token]) -> Sorted:
        """Runs a `_step` for each subtree from a stack of its own, so that depth costs no recursion."""
        self.scope.has_read_terms = True
        steps = [self._step(root)]
        result: Any = None
        while steps:
            try:
                steps.append(self._step(steps[-1].send(result)))
                result = None
            except StopIteration as finished:
                steps.pop()
                result = finished.value
        assert isinstance(result, Sorted)
        return result

    def _step(self, tree: Any) -> _Step:
        kind, children = tree.data, tree.children
        if kind in ("atom", "indexed_constant"):
            return self._constant(children[0])
        if kind == "let":
            return (yield from self._let(children[:-1], children[-1]))
        if kind == "binder":
            return (yield from self._binder(children[0], children[1:-1], children[-1]))
        if kind == "annotated":
            return self._name((yield children[0]), children[1:])
        if kind == "other_theory":
            self._other_theory(*children)
        args = []
        for child in children[1:]:
            args.append((yield child))
        if kind == "qualified_term":
            identifier, sort = children[0].children
            return self._qualified(identifier, self._sort(sort, {}), args)
        return self._application(children[0], args)

    def _identify(self, identifier: Token | Tree[Any]) -> tuple[str, list[str]]:
        """Its name and its indices."""
        words: list[Any] = [identifier] if isinstance(identifier, Token) else identifier.children
        self.token, *indices = words
        return symbol(self.token), [str(index) for index in indices]

    def _constant(self, identifier: Token | Tree[Any]) -> Sorted:
        name, indices = self._identify(identifier)
        if indices:
            term = self.builder.indexed_constant(name, indices)
            return Sorted(term, Sort(term.width))
        if self.locals.get(name):
            return self.locals[name][-1]
        if name in self.scope.constants:
            return Sorted(self.scope.constants[name], self.scope.sort_of[name])
        self.scope.require_usable(name)
        if name in self.scope.macros:
            raise InputError(f"the function {shown(name)} has no operands")
        literal = self.builder.literal(name)
        if literal is None:
            raise unknown(self.token, "constant")
        return Sorted(literal, Sort(literal.width, name in ("true", "false")))

    def _application(self, identifier: Token | Tree[Any], args: list[Sorted]) -> Sorted:
        name, indices = self._identify(identifier)
        operands = [arg.term for arg in args]
        macro = None if indices else self.scope.macros.get(name)
        if macro is not None:
            term = macro.expand(self.builder.terms, name, operands)
            self.builder.limits.depth(term.depth)
            return Sorted(term, macro.sort)
        self.scope.require_usable(name)
        term = self.builder.apply(name, indices, operands)
        if name == "select":
            return Sorted(term, args[0].sort.element())
        if name == "store":
            return Sorted(term, args[0].sort)
        if SYNONYMS.get(name, name) == "ite":
            return Sorted(term, args[1].sort)
        return Sorted(term, Sort(term.width, is_predicate(name)))

    def _qualified(self, identifier: Token | Tree[Any], sort: Sort, args: list[Sorted]) -> Sorted:
        """`(as identifier sort)`, applied to `args` if there are any."""
        name, _ = self._identify(identifier)
        if name == "const" and args and name not in self.scope.macros:
            if sort.index is None or len(args) != 1 or not sort.element().fits(args[0].term):
                raise InputError("expected ((as const <array sort>) <value of its elements' sort>)")
            return Sorted(nested_arrays.fill(self.builder.terms, sort.index_width, args[0].term), sort)
        term = (self._application(identifier, args) if args else self._constant(identifier)).term
        if not sort.fits(term):
            raise InputError(f"{shown(name)} gives {sort_name(term)}, not the {sort} that `as` states")
        return Sorted(term, sort)

    def _let(self, bindings: list[Any], body: Tree[Token]) -> _Step:
        values: dict[str, Sorted] = {}
        for binding in bindings:
            values[symbol(binding.children[0])] = yield binding.children[1]
        return (yield from self._bind(values, body))

    def _binder(self, keyword: Token, parameters: list[Any], tree: Tree[Token]) -> _Step:
        """A `lambda` or a `forall` over the indices of one array."""
        terms, (name, sort_tree) = self.builder.terms, parameters[0].children
        index = self._sort(sort_tree, {})
        if len(parameters) > 1 or index.index is not None:
            self._other_theory(keyword)
        variable = terms.fresh(lambdas.BOUND, index.width)
        body = yield from self._bind({symbol(name): Sorted(variable, index)}, tree)
        self.token, self.scope.needs_flattening = keyword, True
        if keyword == "forall":
            if not BOOL.fits(body.term):
                raise InputError("the body of a forall must be a Bool")
            return Sorted(lambdas.make_forall(terms, variable, body.term), BOOL)
        if body.term.index_width:
            raise unsupported("lambdas that give arrays")
        return Sorted(lambdas.make_lambda(terms, variable, body.term), body.sort.array(index))

    def _bind(self, values: dict[str, Sorted], body: Tree[Token]) -> _Step:
        for name, value in values.items():
            self.locals.setdefault(name, []).append(value)
        result = yield body
        for name in values:
            self.locals[name].pop()
        return result

    def _name(self, named: Sorted, attributes: list[Any]) -> Sorted:
        for attribute in attributes:
            keyword, value = attribute.children
            if keyword == ":named" and isinstance(value, Token):
                self.token = value
                self.scope.define(symbol(value), named.term, named.sort)
        return named

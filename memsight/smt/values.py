"""A model's values, as SMT-LIB writes them."""

from __future__ import annotations

import re

from parsers.smtlib.lambdas import LAMBDA
from parsers.smtlib.printer import lambda_text
from parsers.smtlib.scope import Declared, Sort
from parsers.text.names import unmask
from rewriter.terms.evaluate import DEFAULT, Evaluator
from rewriter.terms.query import Request
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder

_SIMPLE_SYMBOL = re.compile(r"[A-Za-z~!@$%^&*_+=<>.?/-][\w~!@$%^&*+=<>.?/-]*", re.ASCII)
_RESERVED = re.compile(
    r"[_!]|as|let|exists|forall|lambda|match|par|BINARY|DECIMAL|HEXADECIMAL|NUMERAL|STRING"
    r"|assert|echo|exit|pop|push|reset|(check|declare|define|get|reset|set)-.*"
)


def symbol_text(key: str) -> str:
    """From the key under which a scope keeps it."""
    name = "" if key == "||" else unmask(key)
    return name if _SIMPLE_SYMBOL.fullmatch(name) and not _RESERVED.fullmatch(name) else f"|{name}|"


def value_text(evaluator: Evaluator, request: Request, sort: Sort) -> str:
    if sort.index is None:
        return _literal(evaluator.value(request.term), sort)
    if request.term.op == LAMBDA:
        return lambda_text(*_with_values(evaluator, *request.term.args), sort.index, sort.element())
    default, others = _elements(evaluator, request, sort)
    stores = [f" {_literal(index, sort.index)} {element})" for index, element in others]
    return f"{'(store ' * len(stores)}((as const {sort}) {default}){''.join(stores)}"


def definition_text(evaluator: Evaluator, request: Request, declared: Declared) -> str:
    """What follows the name in a model's `define-fun`: the parameters, the sort and the body."""
    sort, parameters = declared.sort, declared.parameters
    if not parameters:
        return f"() {sort} {value_text(evaluator, request, sort)}"
    default, others = _elements(evaluator, request, sort)
    cases = [f"(ite {_arguments_are(index, parameters)} {result} " for index, result in others]
    listed = " ".join([f"(x!{position} {parameter})" for position, parameter in enumerate(parameters)])
    return f"({listed}) {sort.element()} {''.join(cases)}{default}{')' * len(cases)}"


def _arguments_are(joined: int, parameters: list[Sort]) -> str:
    tests: list[str] = []
    for position, sort in reversed(list(enumerate(parameters))):
        joined, argument = divmod(joined, 1 << sort.width)
        tests.insert(0, f"(= x!{position} {_literal(argument, sort)})")
    return tests[0] if len(tests) == 1 else f"(and {' '.join(tests)})"


def _elements(evaluator: Evaluator, array: Request, sort: Sort) -> tuple[str, list[tuple[int, str]]]:
    """An array's default element, and the others with their indices in order."""
    if array.rows is None:
        evaluator.value(array.term)
        indices = [DEFAULT, *evaluator.known_indices(array.term)]
        texts = {index: _literal(evaluator.read(array.term, index), sort) for index in indices}
    else:
        texts = {
            DEFAULT if index is None else evaluator.value(index): value_text(evaluator, row, sort.element())
            for index, row in array.rows
        }
    default = texts[DEFAULT]
    return default, [(index, text) for index, text in sorted(texts.items()) if text != default]


def _with_values(evaluator: Evaluator, variable: Term, body: Term) -> tuple[Term, Term]:
    """Copies of a lambda's arguments, in which each term that does not hold the variable is its value."""
    terms = TermTable()
    copies = {variable: terms.fresh(variable.name, variable.width)}

    def copy_of(term: Term) -> Term:
        if term in copies:
            return copies[term]
        value = evaluator.value(term)
        if not term.index_width:
            return terms.const(term.width, value)
        array = terms.fill(term.index_width, terms.const(term.width, evaluator.read(term, DEFAULT)))
        for index in sorted(evaluator.known_indices(term)):
            cell = terms.const(term.width, evaluator.read(term, index))
            array = terms.store(array, terms.const(term.index_width, index), cell)
        return array

    for term in postorder([body]):
        if any(arg in copies for arg in term.args):
            copies[term] = terms.make(term.op, term.width, tuple(map(copy_of, term.args)), term.payload)
    return copies[variable], copy_of(body)


def _literal(value: int, sort: Sort) -> str:
    if sort.is_bool:
        return "true" if value else "false"
    return f"#b{value:0{sort.width}b}" if sort.width % 4 else f"#x{value:0{sort.width // 4}x}"

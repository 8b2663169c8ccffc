"""A model's values, as SMT-LIB writes them."""

from __future__ import annotations

import re

from parsers.smtlib.scope import Declared, Sort
from parsers.text.names import unmask
from rewriter.terms.evaluate import DEFAULT, Evaluator
from rewriter.terms.query import Request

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


def _literal(value: int, sort: Sort) -> str:
    if sort.is_bool:
        return "true" if value else "false"
    return f"#b{value:0{sort.width}b}" if sort.width % 4 else f"#x{value:0{sort.width // 4}x}"

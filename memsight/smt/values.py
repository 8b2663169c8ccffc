"""A model's values, as SMT-LIB writes them."""

from __future__ import annotations

import re

from parsers.smtlib.scope import Sort
from parsers.text.names import unmask
from rewriter.terms.evaluate import DEFAULT, Evaluator
from rewriter.terms.term import Term

_SIMPLE_SYMBOL = re.compile(r"[A-Za-z~!@$%^&*_+=<>.?/-][\w~!@$%^&*+=<>.?/-]*", re.ASCII)
_RESERVED = re.compile(
    r"[_!]|as|let|exists|forall|lambda|match|par|BINARY|DECIMAL|HEXADECIMAL|NUMERAL|STRING"
    r"|assert|echo|exit|pop|push|reset|(check|declare|define|get|reset|set)-.*"
)


def symbol_text(key: str) -> str:
    """From the key under which a scope keeps it."""
    name = "" if key == "||" else unmask(key)
    return name if _SIMPLE_SYMBOL.fullmatch(name) and not _RESERVED.fullmatch(name) else f"|{name}|"


def value_text(evaluator: Evaluator, term: Term, sort: Sort) -> str:
    value = evaluator.value(term)
    if sort.index is None:
        return _literal(value, sort)
    default = evaluator.read(term, DEFAULT)
    stores = [
        f" {_literal(index, sort.index)} {_literal(cell, sort)})"
        for index in sorted(evaluator.known_indices(term))
        if (cell := evaluator.read(term, index)) != default
    ]
    return f"{'(store ' * len(stores)}((as const {sort}) {_literal(default, sort)}){''.join(stores)}"


def _literal(value: int, sort: Sort) -> str:
    if sort.is_bool:
        return "true" if value else "false"
    return f"#b{value:0{sort.width}b}" if sort.width % 4 else f"#x{value:0{sort.width // 4}x}"

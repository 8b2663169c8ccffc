"""What a query asks for, which decides how kleaver words its answer."""

from __future__ import annotations

import re
from typing import NamedTuple

from kleaver_compat.source import InputFile
from memsight.answer import Answer
from parsers.text.units import Unit

_ARRAYS_ONLY = re.compile(r"\[\]\s*\[([\w.\s-]+)\]\)\Z")
_CONSTANT_END = re.compile(r"\(\s*w[0-9]+[^()]*\)\)\Z")
_TAIL = 400  # characters


class Form(NamedTuple):
    widths: list[int]  # of the value list's entries
    arrays: list[str]
    literal: bool  # KLEE neither counts nor logs a query about a constant.


def form_of(source: InputFile, unit: Unit, answer: Answer) -> Form:
    """Of a query that a worker has read.

    Most ask for arrays alone, or for nothing. The end of the text shows that, which saves parsing it again.
    """
    text = unit.statements[0][0]
    if "#" not in text:
        listed = _ARRAYS_ONLY.search(text, max(0, len(text) - _TAIL))
        names = listed[1].split() if listed else []
        if names and (answer.model is None or set(names) == set(answer.model)):  # A name may hold a space.
            return Form([], names, False)
        if text.endswith("))") and not _CONSTANT_END.match(text, text.rfind("(")):
            return Form([], [], False)
    return _parsed_form(source, unit)


def _parsed_form(source: InputFile, unit: Unit) -> Form:
    from memsight.explain.survey import is_literal

    query = source.read(unit)[1]
    arrays = [request.name for request in query.requests]
    return Form([value.width for value in query.values], arrays, is_literal(query))

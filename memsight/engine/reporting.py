"""From a checked model to what a query asked to be told of it."""

from __future__ import annotations

from typing import Any

from rewriter.terms import ops
from rewriter.terms.evaluate import DEFAULT, Evaluator
from rewriter.terms.query import Request
from rewriter.terms.term import Term


def report(requests: list[Request], evaluator: Evaluator) -> dict[str, Any]:
    """By name: a number or Boolean, a list of cells from 0 upward, or other cells by their index."""
    shown: dict[str, Any] = {}
    arrays: dict[str, dict[Any, Any]] = {}
    for request in requests:
        if request.rows is not None:
            shown[request.name] = {
                "default" if index is None else evaluator.value(index): report([row], evaluator)[row.name]
                for index, row in request.rows
            }
            continue
        term = request.term
        base = term.args[0] if term.op == ops.TABLE else term
        if base.op == ops.ARRAY and base.size >= 0 and request.indices is None:
            shown[request.name] = list(term.cells) if term is not base else _whole(base, evaluator)
            continue
        value = evaluator.value(term)
        if not term.index_width:
            shown[request.name] = _typed(value, request)
            continue
        cells = shown[request.name] = arrays.setdefault(request.name, {})
        if request.indices is None:
            indices = sorted(evaluator.known_indices(term))
            if default := evaluator.read(term, DEFAULT):
                cells["default"] = _typed(default, request)
        else:
            indices = [evaluator.value(index) for index in request.indices]
        for index in indices:
            cells[index] = _typed(evaluator.read(term, index), request)
    for name, cells in arrays.items():
        if all(index in cells for index in range(len(cells))):
            shown[name] = [cells[index] for index in range(len(cells))]
    return shown


def _typed(value: int, request: Request) -> object:
    # Not a conditional expression: its type would be int, and mypyc would turn True into 1.
    if request.boolean:
        return value != 0
    return value


def _whole(array: Term, evaluator: Evaluator) -> list[int]:
    cells = [0] * array.size
    for (term, index), value in evaluator.model.items():
        if term is array and 0 <= index < array.size:
            cells[index] = value
    return cells

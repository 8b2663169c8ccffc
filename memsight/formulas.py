"""The API for pySMT formulas."""

from __future__ import annotations

from typing import Any

from memsight.answer import Answer
from memsight.api import solve_text
from memsight.engine.printing import encode
from memsight.engine.workspace import Workspace
from memsight.options import Options
from parsers.smtlib.pysmt_formulas import FormulaBuilder, script_of
from parsers.splitting import split_text
from parsers.text.units import Unit


def solve_formula(formula: Any, **options: Any) -> Answer:
    """Whether a pySMT formula is satisfiable. The model has each of its symbols, by name."""
    script, symbols = script_of(formula)
    (answer,) = solve_text(script, **options)
    if answer.model is not None:
        answer.model = {symbols[name].symbol_name(): value for name, value in answer.model.items()}
    return answer


def rewrite_formula(formula: Any, **options: Any) -> Any:
    """A pySMT formula that is satisfiable if and only if `formula` is, with its array reads rewritten."""
    settings = Options(**options)
    script, symbols = script_of(formula)
    workspace = Workspace(settings.encoding, settings.limits())
    (unit,) = [
        event for event in split_text(script, "<formula>", settings.limits()) if isinstance(event, Unit)
    ]
    return FormulaBuilder(symbols).conjunction(encode(workspace, workspace.read(unit)))

"""One query as a file of its own. Its text is copied, not printed anew, so even a bad one is kept."""

from __future__ import annotations

import re

from parsers.kquery.builder import WITHDRAWN
from parsers.smtlib.stack import follow
from parsers.text import names
from parsers.text.units import Statement, Unit


def excerpt(unit: Unit) -> str:
    return _of_smtlib(unit) if unit.language == "smtlib" else _of_kquery(unit)


def _of_smtlib(unit: Unit) -> str:
    in_scope: list[Statement] = []
    follow(in_scope, unit.context[: unit.count])
    return "".join(text.rstrip("\n") + "\n" for text, *_ in in_scope + unit.statements)


def _of_kquery(unit: Unit) -> str:
    """With the newest declaration of each array that it names."""
    query, *_ = unit.statements[0]
    newest = {names.unmask(name): rest for name, *rest in unit.context[: unit.count]}
    words = set(re.findall(r"[^\s()\[\]:,=@#]+", query))
    lines = []
    for name, (size, cells, error) in newest.items():
        is_odd = names.mask(name, names.KQUERY) != name  # It may hold a space or a bracket, so it is no word.
        is_used = name in words or (is_odd and name in query)
        if is_used and error is None and size != WITHDRAWN:
            contents = f"[{' '.join(map(str, cells))}]" if cells else "symbolic"
            lines.append(f"array {name}[{size}] : w32 -> w8 = {contents}\n")
    return "".join(lines) + query.rstrip("\n") + "\n"

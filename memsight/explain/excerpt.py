"""One query as a file of its own. Its text is copied, not printed anew, so even a bad one is kept."""

from __future__ import annotations

import re

from parsers.kquery.builder import WITHDRAWN
from parsers.smtlib.stack import follow
from parsers.text import names
from parsers.text.units import Statement, Unit


def excerpt(unit: Unit) -> str:
    own = [statement[0] for statement in unit.statements]
    context = unit.context[: unit.count]
    if unit.language == "smtlib":
        in_scope: list[Statement] = []
        follow(in_scope, context)
        return "".join(statement[0].rstrip("\n") + "\n" for statement in in_scope + unit.statements)
    newest = {names.unmask(name): (size, cells, error) for name, size, cells, error in context}
    words = set(re.findall(r"[^\s()\[\]:,=@#]+", own[0]))
    lines = []
    for name, (size, cells, error) in newest.items():
        is_used = name in words or (names.mask(name, names.KQUERY) != name and name in own[0])
        if is_used and error is None and size != WITHDRAWN:
            contents = f"[{' '.join(map(str, cells))}]" if cells else "symbolic"
            lines.append(f"array {name}[{size}] : w32 -> w8 = {contents}\n")
    return "".join(lines) + own[0].rstrip("\n") + "\n"

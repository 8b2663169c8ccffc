"""Small changes to Python or C source, each of which swaps one operator, word or number."""

import re
from typing import NamedTuple

PAIRS = [
    ("<", "<="), (">", ">="), ("==", "!="), ("+", "-"), ("&", "|"), ("<<", ">>"), ("and", "or"), ("&&", "||"),
    ("0", "1"), ("True", "False"), ("true", "false"), ("min", "max"), ("least", "greatest"), ("low", "high"),
    ("lowest", "highest"), ("signed_lowest", "signed_highest"), ("zeros", "ones"),
]  # fmt: skip
SWAPS = dict(PAIRS) | {second: first for first, second in PAIRS} | {"not": "", "!": "", "~": "", "^": "|"}
SKIPPED = r'""".*?"""|"[^"\n]*"|/\*.*?\*/|#[^\n]*'
TOKEN = re.compile(rf"(?P<skipped>{SKIPPED})|\w+|->|\+\+|--|&&|\|\||[<>]{{1,2}}=?|[-+&|^=!]=?|~", re.DOTALL)
# Lines on which a swap would only rename or retype something.
DECLARATION = re.compile(r"\s*(def |class |from |import |static [^=]*$|enum )|.*: [^=]*\| None")


class Mutant(NamedTuple):
    line: int
    before: str
    after: str
    source: str


def mutants(source):
    lines = source.splitlines()
    for token in TOKEN.finditer(source):
        if token["skipped"] or token[0] not in SWAPS:
            continue
        line = source.count("\n", 0, token.start())
        is_assigned = (
            re.match(r"( =|,[\w, ]* =) ", source[token.end() :]) and source[token.start() - 1] != "."
        )
        if not is_assigned and not DECLARATION.match(lines[line]):
            changed = source[: token.start()] + SWAPS[token[0]] + source[token.end() :]
            yield Mutant(line + 1, lines[line].strip(), changed.splitlines()[line].strip(), changed)

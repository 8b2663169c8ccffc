"""Array declarations: reading them, and which are in scope."""

from __future__ import annotations

import re
from typing import Final

from parsers.kquery.builder import WITHDRAWN, Declaration
from parsers.text import names
from parsers.text.runs import Run
from parsers.text.units import Statement

# Each entry of a log declares what it uses, so a log's older declarations are forgotten past this size.
SCOPE_BUDGET: Final = 2 << 20

NAME: Final = re.compile(r"array[ \t]+(.*?)[ \t]*\[\w*\][ \t]*:[ \t]*w")
_PLAIN: Final = re.compile(r"array (.*?)\[([0-9]{1,9})\] : w32 -> w8 = (?:symbolic|\[([0-9 \t\n]*)\])")
_CELLS_WITH_WIDTHS: Final = Run(r"\(w8 [0-9]+\)(?: (?=\()|\]\Z)")
_KEY_LENGTH: Final = 64
_BYTES: Final = {str(value): value for value in range(256)}


def read_plain_declaration(text: str) -> Declaration | None:
    """One declaration as KLEE prints it, or None."""
    if text.endswith(")]"):
        head = text.partition("(")[0]
        if head.endswith("= [") and ")" not in head and _CELLS_WITH_WIDTHS.end(text, len(head)) == len(text):
            text = text.replace("(w8 ", "").replace(")", "")
    match, named = _PLAIN.fullmatch(text), NAME.match(text)
    if match is None or named is None or not named.group(1) or named.group(1) != match.group(1):
        return None
    try:
        cells = bytes(map(_BYTES.__getitem__, (match.group(3) or "").split()))
    except KeyError:
        return None
    size = int(match.group(2))
    return (names.mask(match.group(1), names.KQUERY), size, cells, None) if len(cells) in (0, size) else None


def read_declaration(statement: Statement) -> Declaration:
    text, line, column = statement
    plain = read_plain_declaration(text)
    if plain is not None:
        return plain
    from parsers.kquery import reference

    named = NAME.match(text)
    if named is not None:
        text = text[: named.start(1)] + names.mask(named.group(1), names.KQUERY) + text[named.end(1) :]
    return reference.read_declaration((text, line, column))


class Declarations:
    """Those that are in scope, as a splitter meets them."""

    def __init__(self) -> None:
        self.context: list[Declaration] = []  # A later one hides an earlier one of its name.
        self.odd_names: list[str] = []  # those that would upset a count of parentheses
        self._live: dict[str, Declaration] = {}  # The one that was stated last comes last.
        self._ambiguous: list[str] = []  # names that can pass for a label or for syntax
        self._by_text: dict[str, Declaration] = {}
        self._lines: dict[str, tuple[str, Declaration]] = {}  # the newest by its start, to save hashing
        self._size = 0
        self._budget = SCOPE_BUDGET

    def declare_line(self, line: str) -> bool:
        """False if it is anything but one plain declaration. A log restates these for every query."""
        key = line[:_KEY_LENGTH]
        known = self._lines.get(key)
        if known is None or known[0] != line:
            declaration = self._by_text.get(line) or read_plain_declaration(line)
            if declaration is None:
                return False
            self._by_text[line] = declaration
            known = self._lines[key] = (line, declaration)
        self.declare(known[1])
        return True

    def declare(self, declaration: Declaration) -> None:
        name, _, _, _ = declaration
        old = self._live.pop(name, None)
        self._live[name] = declaration
        if old != declaration:
            self.context.append(declaration)
            self._size += _cost(declaration)
        if old is None and (names.unmask(name) != name or re.fullmatch(r"[NU][0-9]+", name)):
            self._ambiguous.append(name)
            if re.search(r"[()#]", names.unmask(name)):
                self.odd_names.append(names.unmask(name))

    def begin_entry(self) -> None:
        """A name that can pass for a label or for syntax must not outlive the entry that declared it."""
        for name in self._ambiguous:
            del self._live[name]
            self.context.append((name, WITHDRAWN, b"", None))
            self._size += _cost(self.context[-1])
        self._ambiguous, self.odd_names = [], []

    def compacted(self, forget: bool) -> list[Declaration]:
        """The context. Past the budget it starts anew with the live ones, or with `forget` the newest."""
        if self._size > self._budget:
            kept: list[Declaration] = []
            size = 0
            for declaration in reversed(list(self._live.values())):
                if forget and size > SCOPE_BUDGET // 4:
                    break
                kept.append(declaration)
                size += _cost(declaration)
            self.context, self._live, self._by_text, self._size = [], {}, {}, 0
            self._lines, self._ambiguous, self.odd_names = {}, [], []
            for declaration in reversed(kept):
                self.declare(declaration)
            self._budget = SCOPE_BUDGET + 2 * size
        return self.context


def _cost(declaration: Declaration) -> int:
    """About the bytes that it takes."""
    _, _, cells, _ = declaration
    return 256 + len(cells)

"""Finds where an SMT-LIB command ends, quickly for the lines that KLEE prints."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from parsers.smtlib import tables
from parsers.text import names
from parsers.text.limits import Limits
from parsers.text.runs import Run
from parsers.text.scanner import HEADER, Scanner

KLEE_LOGIC: Final = "(set-logic QF_AUFBV )"
KLEE_DECLARATION: Final = re.compile(r"\(declare-fun (.+) \(\) \(Array \(_ BitVec 32\) \(_ BitVec 8\) \) \)")
BLOCK_BUDGET: Final = 8 << 20  # characters of remembered blocks

# Where the next command surely starts, even if the one before it was never closed.
_START: Final = (
    rf"(;{HEADER}"
    r"|\(\s*(?:check-sat|check-sat-assuming|declare-fun|declare-const|define-fun|set-logic)(?![^\s()])"
    r"|^\((?:assert|push|pop|reset|exit|get-value|get-model|set-option|set-info)(?![^\s()]))"
)
_HEADER: Final = re.compile(f";{HEADER}")
_REQUESTS: Final = Run(r'\(get-value \( \(select [^\s()|";]+ \(_ bv[0-9]+ 32\) \) \) \)\n')
_PARENTHESIS_OR_QUOTED: Final = r'|[()]|\|[^|]*\|?|"[^"]*"?'
_LEAP: Final = 1024  # characters
# A line with none of these holds nothing but assertions: every other command has a hyphen or is named here.
_NOT_IN_TERMS: Final = ("-", "|", '"', ";", "push", "pop", "reset", "exit", "echo")


def is_odd(name: str) -> bool:
    """Whether it is a name that KLEE should have quoted."""
    return re.fullmatch(r'\s*(?:\|[^|]*\||[^\s()|";:#][^\s()|";]*)\s*', name) is None


class CommandScanner(Scanner):
    def __init__(self, limits: Limits, recorded: bool) -> None:
        super().__init__("smtlib", limits, recorded)
        self.odd_names: list[str] = []
        self.one_at_a_time = False  # Otherwise, the assertions on one line may be taken as one statement.
        self._blocks: dict[str, str] = {}  # by their first line
        self._block_size = 0

    def command_end(self, name: str | None) -> int:
        """The end of the command, or with no name the rubbish, that starts here; -1 to wait for more."""
        if name is None:
            end = self.next_statement(self.position + 1)
        else:
            end = self._line_end(name) or self._closing()
        return len(self.buffer) if end < 0 and self.final else end

    def _line_end(self, name: str) -> int:
        """The end of what KLEE prints on lines of its own; 0 for anything else; -1 to wait for more."""
        buffer, start = self.buffer, self.position
        end = buffer.find("\n", start)
        if end < 0:
            return -1 if name == "assert" and self._depth(buffer[start:]) > 0 else 0
        if buffer[end - 1] != ")":
            return 0
        line = buffer[start:end]
        if line in ("(check-sat)", "(exit)", KLEE_LOGIC, "(set-option :produce-models true)"):
            return end
        if name == "declare-fun":
            declaration = KLEE_DECLARATION.fullmatch(line)
            if declaration is None or line.count("(declare-") > 1:
                return 0
            if is_odd(declaration.group(1)):
                self.odd_names.append(declaration.group(1))
            return end
        if name == "get-value":
            end = _REQUESTS.end(buffer, start)
            return end if end > start else 0
        if name != "assert" or self.one_at_a_time:
            return 0
        if line.startswith(tables.FIRST_CELL) and (block_end := self._block_end(line)):
            return block_end
        return end if self._depth(line) == 0 else 0

    def _depth(self, assertions: str) -> int:
        """The parentheses left open; negative if there may be anything here but assertions."""
        for word in _NOT_IN_TERMS:
            if word in assertions:
                return -1
        return -1 if self.odd_names else assertions.count("(") - assertions.count(")")

    def _block_end(self, line: str) -> int:
        """As `_line_end`, for the assertions of one table's cells. A log restates them for every query."""
        buffer, start = self.buffer, self.position
        before_index, index_start, _ = line.partition(" (_ bv")
        opening = before_index + index_start  # Each line of the block starts so.
        name = before_index[len(tables.FIRST_CELL) :]
        if not line.startswith("0 32)", len(opening)):
            return 0
        block = self._blocks.get(line, "")
        is_longer = buffer.startswith(opening, start + len(block))
        if not block or not buffer.startswith(block, start) or is_longer:
            if not self.final and block.startswith(buffer[start:]):
                return -1
            block = "" if is_odd(name) else buffer[start : tables.block_end(name, buffer, start)]
            if not block:
                return 0
            self._block_size += len(block)
            if self._block_size > BLOCK_BUDGET:
                self._blocks, self._block_size = {}, len(block)
            self._blocks[line] = block
        end = start + len(block)
        following = buffer[end : end + 256]
        may_go_on = "\n" not in following and opening.startswith(following[: len(opening)])
        return -1 if may_go_on and not self.final else end

    def _scan(self, start: int, more: str = "") -> Iterator[re.Match[str]]:
        odd = f"|{names.alternatives(self.odd_names)}" if self.odd_names else ""
        return re.compile(rf"{_START}{odd}|;[^\n]*{more}", re.MULTILINE).finditer(self.buffer, start)

    def next_statement(self, start: int) -> int:
        for token in self._scan(start):
            if token.group(1):
                return token.start()
        return -1

    def _closing(self) -> int:
        """The end of the list that opens here, or the start of a command that cuts it short, or -1."""
        depth = 1
        tokens = self._scan(self.position + 1, _PARENTHESIS_OR_QUOTED)
        while token := next(tokens, None):
            text = token.group()
            if token.group(1):
                return token.start()
            if text in ("(", ")"):
                depth += 1 if text == "(" else -1
                if not depth:
                    return token.end()
                if depth % (2 * _LEAP) == 0:
                    position, depth = self._leap(token.end(), depth)
                    tokens = self._scan(position, _PARENTHESIS_OR_QUOTED)
            elif self.is_log and text[0] in '|"' and (header := _HEADER.search(text)):
                return token.start() + header.start()  # A stray quote ends with its entry.
        return -1

    def _leap(self, position: int, depth: int) -> tuple[int, int]:
        """Skips text by counting its parentheses, as long as the list is too deep to end within it."""
        while depth > _LEAP and position < len(self.buffer) and not self.odd_names:
            stretch = self.buffer[position : position + _LEAP]
            if "|" in stretch or '"' in stretch or ";" in stretch or "-" in stretch:
                break  # Parentheses may be quoted here, or the next command may start.
            depth += stretch.count("(") - stretch.count(")")
            position += len(stretch)
        return position, depth

"""Cuts SMT-LIB into queries: each `check-sat`, the commands in scope, and the requests that follow it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from parsers import names
from parsers.limits import Limits
from parsers.scanner import HEADER, Scanner
from parsers.smtlib import tables
from parsers.units import Statement
from rewriter.errors import InputError

KLEE_LOGIC: Final = "(set-logic QF_AUFBV )"
KLEE_DECLARATION: Final = re.compile(r"\(declare-fun (.+) \(\) \(Array \(_ BitVec 32\) \(_ BitVec 8\) \) \)")
BLOCK_BUDGET: Final = 8 << 20  # characters of remembered blocks

_GAP: Final = re.compile(r"(?:\s++|;[^\n]*+\n)*+")
_COMMAND: Final = re.compile(r"\((?:\s|;[^\n]*\n)*+([a-z-]*)")
_START: Final = (
    rf"(;{HEADER}"
    r"|\(\s*(?:check-sat|check-sat-assuming|declare-fun|declare-const|define-fun|set-logic)(?![^\s()])"
    r"|^\((?:assert|push|pop|reset|exit|get-value|get-model|set-option|set-info)(?![^\s()]))"
)
_HEADER: Final = re.compile(f";{HEADER}")
_REQUESTS: Final = re.compile(r'(?:\(get-value \( \(select [^\s()|";]+ \(_ bv[0-9]+ 32\) \) \) \)\n)++')
_STATUS: Final = re.compile(  # the standard's attribute, or the comment of S2E's logs
    r":status\s+(sat|unsat)\b|; Query type: (?!Value).*\n; Recorded validity: (?:(Valid)|Invalid)"
)
_LEVELS: Final = re.compile(r"\(\s*\w+\s*([0-9]{0,18})\s*\)")
_SILENT: Final = (
    "set-logic", "set-option", "set-info", "echo", "get-info", "get-option", "get-assertions",
    "get-assignment", "get-proof", "get-unsat-core", "get-unsat-assumptions",
)  # fmt: skip
_NOT_IN_TERMS: Final = ("-", "|", '"', ";", "push", "pop", "reset", "exit", "echo")


def is_odd(name: str) -> bool:
    """Whether it is a name that KLEE should have quoted."""
    return re.fullmatch(r'\s*(?:\|[^|]*\||[^\s()|";:#][^\s()|";]*)\s*', name) is None


class SmtlibSplitter(Scanner):
    def __init__(self, limits: Limits, recorded: bool) -> None:
        super().__init__("smtlib", limits, recorded)
        self._levels: list[tuple[int, int, InputError | None]] = []  # context length, how many, damage
        self._damage: InputError | None = None  # It spoils every query while it is in scope.
        self._odd_names: list[str] = []
        self._status: str | None = None
        self._in_entry = False  # between a log's header and its check-sat
        self._unasked: Statement | None = None  # the last command, until a check-sat takes it in
        self._asked = False
        self._may_request = False
        self._global = False
        self._blocks: dict[str, str] = {}  # by their first line
        self._block_size = 0

    def step(self) -> bool:
        buffer = self.buffer
        comments = self.take_gap(_GAP)
        if ";" in comments:
            if self.note_comments(comments):
                self._reset()
                self._in_entry = True
            self._note_status(comments)
            return True
        if self.position == len(buffer) or buffer[self.position] == ";":
            return False
        command = _COMMAND.match(buffer, self.position)
        name = command.group(1) if command else ""
        end = self._line_end(name) or self._command_end(command is not None)
        if end < 0:
            return False
        if end - self.position > self.limits.max_size:
            self.lose(self.too_large(end - self.position))
            self.take(end)
        else:
            self._command(name, self.take(end))
        return True

    def _line_end(self, name: str) -> int:
        """The end of what KLEE prints on lines of its own; 0 for anything else; -1 to wait for more."""
        buffer, start = self.buffer, self.position
        end = buffer.find("\n", start)
        if end < 0 or buffer[end - 1] != ")" or end - start > 1 << 26:
            return 0
        line = buffer[start:end]
        if line in ("(check-sat)", "(exit)", KLEE_LOGIC, "(set-option :produce-models true)"):
            return end
        if name == "declare-fun":
            declaration = KLEE_DECLARATION.fullmatch(line)
            if declaration is None or line.count("(declare-") > 1:
                return 0
            if is_odd(declaration.group(1)):
                self._odd_names.append(declaration.group(1))
            return end
        if name == "get-value":
            requests = _REQUESTS.match(buffer, start)
            return requests.end() if requests else 0
        if name != "assert":
            return 0
        if line.startswith(tables.FIRST_CELL) and (block_end := self._block_end(line)):
            return block_end
        for word in _NOT_IN_TERMS:
            if word in line:
                return 0
        return end if line.count("(") == line.count(")") and not self._odd_names else 0

    def _block_end(self, line: str) -> int:
        """Where the assertions of one table's cells end. A log restates them for every query."""
        buffer, start = self.buffer, self.position
        opening = line[: line.find(" (_ bv") + 6]
        name = opening[len(tables.FIRST_CELL) : -6]
        if not line.startswith("0 32)", len(opening)):
            return 0
        block = self._blocks.get(line, "")
        if not block or not buffer.startswith(block, start) or buffer.startswith(opening, start + len(block)):
            if not self.final and block.startswith(buffer[start:]):
                return -1
            cells = None if is_odd(name) else tables.block_pattern(name).match(buffer, start)
            if cells is None:
                return 0
            block = cells.group()
            self._block_size += len(block)
            if self._block_size > BLOCK_BUDGET:
                self._blocks, self._block_size = {}, len(block)
            self._blocks[line] = block
        end = start + len(block)
        following = buffer[end : end + 256]
        may_go_on = "\n" not in following and opening.startswith(following[: len(opening)])
        return -1 if may_go_on and not self.final else end

    def _scan(self, start: int, more: str = "") -> Iterator[re.Match[str]]:
        odd = f"|{names.alternatives(self._odd_names)}" if self._odd_names else ""
        return re.compile(rf"{_START}{odd}|;[^\n]*{more}", re.MULTILINE).finditer(self.buffer, start)

    def next_statement(self, start: int) -> int:
        for token in self._scan(start):
            if token.group(1):
                return token.start()
        return -1

    def _command_end(self, is_command: bool) -> int:
        end = self._closing() if is_command else self.next_statement(self.position + 1)
        return len(self.buffer) if end < 0 and self.final else end

    def _closing(self) -> int:
        depth = 1
        for token in self._scan(self.position + 1, r'|[()]|\|[^|]*\|?|"[^"]*"?'):
            text = token.group()
            if token.group(1):
                return token.start()
            if text == "(":
                depth += 1
            elif text == ")":
                depth -= 1
                if not depth:
                    return token.end()
            elif self.is_log and text[0] in '|"' and (header := _HEADER.search(text)):
                return token.start() + header.start()  # A stray quote ends with its entry.
        return -1

    def _command(self, name: str, statement: Statement) -> None:
        text, line, column = statement
        if name in ("get-value", "get-model"):
            if self.held is not None and self._may_request:
                self.held.statements.append(statement)
            elif not self._in_entry:
                self.events.append(InputError(f"{name} does not directly follow a check-sat", line, column))
            return
        if name in _SILENT and _is_closed(text):
            if text == KLEE_LOGIC and not self.context:
                self.context.append(statement)
            self._global = self._global or re.search(r":global-decl\w+\s+true", text) is not None
            self._note_status(text)
            return
        self._may_request = False
        if name not in ("exit", "reset") or not self.recorded:  # A log's answer comes after its exit.
            self.release()
        if name in ("check-sat", "check-sat-assuming"):
            self.hold(statement, self._damage).recorded = self._status
            self._status, self._unasked = None, None
            self._in_entry, self._asked, self._may_request = False, True, True
        elif name in ("exit", "reset", "reset-assertions") and text.endswith(")"):
            self._reset(keep_declarations=self._global and name == "reset-assertions")
        elif name in ("push", "pop") and (levels := _LEVELS.fullmatch(text)):
            count = int(levels.group(1) or "1")
            if name == "pop":
                self._pop(count, statement)
            elif count:
                self._levels.append((len(self.context), count, self._damage))
        else:
            self.context.append(statement)
            self._unasked = statement

    def _note_status(self, text: str) -> None:
        status = _STATUS.search(text) if self.recorded else None
        if status is not None:
            self._status = status.group(1) or ("unsat" if status.group(2) else "sat")

    def _pop(self, count: int, statement: Statement) -> None:
        while count:
            if not self._levels:
                self._damage = InputError("pop has no push to match it", statement[1], statement[2])
                self.events.append(self._damage)
                return
            length, levels, self._damage = self._levels.pop()
            kept = self._declarations(length) if self._global else []
            self.context = self.context[:length] + kept
            if levels > count:
                self._levels.append((len(self.context), levels - count, self._damage))
            count -= min(count, levels)

    def _declarations(self, start: int) -> list[Statement]:
        return [statement for statement in self.context[start:] if re.match(r"\(\s*de", statement[0])]

    def _reset(self, keep_declarations: bool = False) -> None:
        last = self._unasked
        if self._in_entry:
            error = self._damage or self.here("the entry that ends here has no check-sat")
            self.hold(("", error.line, error.column), error)
            self.release()
        elif last is not None and ((self.final and not self._asked) or not _is_closed(last[0])):
            self.release()
            cause = (
                "no check-sat follows this command" if _is_closed(last[0]) else "this is not a whole command"
            )
            self.events.append(InputError(cause, last[1], last[2]))
        self.context = self._declarations(0) if keep_declarations else []
        self._levels, self._odd_names = [], []
        self._damage = self._unasked = None
        self._in_entry = self._may_request = False
        self._global = keep_declarations

    def lose(self, error: InputError) -> None:
        self.release()
        self._damage = self._damage or error
        self.events.append(error)

    def finish(self) -> None:
        self._reset()
        self.release()


def _is_closed(text: str) -> bool:
    bare = (
        re.sub(r'\|[^|]*\||"[^"]*"|;[^\n]*', "", text) if '"' in text or "|" in text or ";" in text else text
    )
    return bare.startswith("(") and bare.count("(") == bare.count(")")

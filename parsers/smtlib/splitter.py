"""Cuts SMT-LIB into queries: each `check-sat`, the commands in scope, and the requests that follow it."""

from __future__ import annotations

import re
from typing import Final

from parsers.smtlib.scanner import KLEE_LOGIC, CommandScanner
from parsers.text.limits import Limits
from parsers.text.runs import Run
from parsers.text.units import Statement
from rewriter.errors import InputError

_GAP: Final = Run(r"\s+|;[^\n]*\n")
_COMMAND_NAME: Final = re.compile(r"[a-z-]*")
_STATUS: Final = re.compile(  # the standard's attribute, or the comment of S2E's logs
    r":status\s+(sat|unsat)\b|; Query type: (?!Value).*\n; Recorded validity: (?:(Valid)|Invalid)"
)
_LEVELS: Final = re.compile(r"\(\s*\w+\s*([0-9]{0,18})\s*\)")
_SILENT: Final = (
    "set-logic", "set-option", "set-info", "echo", "get-info", "get-option", "get-assertions",
    "get-assignment", "get-proof", "get-unsat-core", "get-unsat-assumptions",
)  # fmt: skip


class SmtlibSplitter(CommandScanner):
    def __init__(self, limits: Limits, recorded: bool) -> None:
        super().__init__(limits, recorded)
        self._levels: list[tuple[int, int, InputError | None]] = []  # context length, how many, damage
        self._damage: InputError | None = None  # It spoils every query while it is in scope.
        self._status: str | None = None
        self._in_entry = False  # between a log's header and its check-sat
        self._unasked: Statement | None = None  # the last command, until a check-sat takes it in
        self._asked = False
        self._may_request = False
        self._global = False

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
        opens = buffer[self.position] == "("
        command = _COMMAND_NAME.match(buffer, _GAP.end(buffer, self.position + 1)) if opens else None
        name = command.group() if command else ""
        end = self.command_end(name if command else None)
        if end < 0:
            return False
        if end - self.position > self.limits.max_size:
            self.lose(self.too_large(end - self.position))
            self.take(end)
        else:
            self._command(name, self.take(end))
        return True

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
        self._levels, self.odd_names = [], []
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

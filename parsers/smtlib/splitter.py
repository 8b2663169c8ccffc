"""Cuts SMT-LIB into queries: each `check-sat`, the commands in scope, and the requests that follow it."""

from __future__ import annotations

import re
from typing import Final

from parsers.smtlib import sexpressions
from parsers.smtlib.scanner import KLEE_LOGIC, CommandScanner
from parsers.smtlib.stack import AssertionStack
from parsers.text.limits import Limits
from parsers.text.runs import Run
from parsers.text.units import Statement, error_at, text_of
from rewriter.errors import InputError

_GAP: Final = Run(r"\s+|;[^\n]*\n")
_COMMAND_NAME: Final = re.compile(r"[a-z-]*")
_S2E_VALIDITY: Final = re.compile(r"; Query type: (?!Value).*\n; Recorded validity: (Valid|Invalid)")
_LEVELS: Final = re.compile(r"[0-9]{1,18}")
_SILENT: Final = (
    "set-logic", "set-option", "set-info", "echo", "get-info", "get-option", "get-assertions",
    "get-assignment", "get-proof", "get-unsat-core", "get-unsat-assumptions",
)  # fmt: skip
GLOBAL_OPTIONS: Final = (":global-declarations", ":global-decls")  # The second is Z3's name.


def level_count(text: str) -> int | None:
    """Of a `push` or `pop`, or None if it is malformed. Solvers take a missing numeral as 1."""
    words = sexpressions.elements(text) or []
    if len(words) == 2 and _LEVELS.fullmatch(words[1]):
        return int(words[1])
    return 1 if len(words) == 1 else None


class SmtlibSplitter(CommandScanner):
    def __init__(self, limits: Limits, recorded: bool) -> None:
        super().__init__(limits, recorded)
        self._stack = AssertionStack()
        self._damage: InputError | None = None  # It spoils every query until its level is popped.
        self._damage_depth = 0
        self._status: str | None = None  # what the file says of the next query
        self._in_entry = False  # between a log's header and its check-sat
        self._unasked: Statement | None = None  # the last command, until a check-sat takes it in
        self._asked = False
        self._may_request = False

    def step(self) -> bool:
        buffer = self.buffer
        comments = self.take_gap(_GAP)
        if ";" in comments:
            if self.note_comments(comments):
                self._reset()
                self._in_entry = True
            if self.recorded and (validity := _S2E_VALIDITY.search(comments)):
                self._status = "unsat" if validity.group(1) == "Valid" else "sat"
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
        text = text_of(statement)
        if name in ("get-value", "get-model"):
            if self.held is not None and self._may_request:
                self.held.statements.append(statement)
            elif not self._in_entry:
                self.events.append(error_at(statement, f"{name} does not directly follow a check-sat"))
            return
        if name in _SILENT and _is_closed(text):
            self._note_setting(name, statement)
            return
        self._may_request = False
        if name not in ("exit", "reset") or not self.recorded:  # A log's answer comes after its exit.
            self.release()
        if name in ("check-sat", "check-sat-assuming"):
            self.context = self._stack.context
            self.hold(statement, self._damage).recorded = self._status
            self._status, self._unasked = None, None
            self._in_entry, self._asked, self._may_request = False, True, True
        elif name in ("exit", "reset", "reset-assertions") and text.endswith(")"):
            self._reset(assertions_only=name == "reset-assertions")
        elif name in ("push", "pop") and (count := level_count(text)) is not None:
            if name == "push":
                self._stack.push(count)
            else:
                self._pop(count, statement)
        else:
            self._stack.add(statement)
            self._unasked = statement

    def _note_setting(self, name: str, statement: Statement) -> None:
        text = text_of(statement)
        if text == KLEE_LOGIC and not self._stack.context:
            self._stack.add(statement)  # The reader makes up for KLEE's faults only in KLEE's scripts.
        if ":global-" not in text and ":status" not in text:
            return
        words = sexpressions.elements(text) or []
        if len(words) != 3:
            return
        keyword, value = words[1], words[2].strip("|")
        if name == "set-option" and keyword in GLOBAL_OPTIONS:
            self._stack.global_declarations = self.one_at_a_time = value == "true"
        elif name == "set-info" and keyword == ":status" and self.recorded:
            self._status = value if value in ("sat", "unsat") else None

    def _pop(self, count: int, statement: Statement) -> None:
        stack = self._stack
        unmatched = count > stack.depth
        stack.pop(min(count, stack.depth))
        if stack.depth < self._damage_depth:
            self._damage = None
        if unmatched:
            self._spoil(error_at(statement, "pop has no push to match it"))

    def _reset(self, assertions_only: bool = False) -> None:
        self._report_unfinished()
        if assertions_only:
            self._stack.reset_assertions()
        else:
            self._stack, self.one_at_a_time = AssertionStack(), False
        self.odd_names = []
        self._damage = self._unasked = None
        self._in_entry = self._may_request = False

    def _report_unfinished(self) -> None:
        """At the end of a script: an entry of a log that has no query, or commands that no query took in."""
        last = self._unasked
        if self._in_entry:
            error = self._damage or self.here("the entry that ends here has no check-sat")
            self.hold(("", error.line, error.column), error)
            self.release()
        elif last is not None and not _is_closed(text_of(last)):
            self.release()
            self.events.append(error_at(last, "this is not a whole command"))
        elif last is not None and self.final and not self._asked:
            self.release()
            self.events.append(error_at(last, "no check-sat follows this command"))

    def _spoil(self, error: InputError) -> None:
        if self._damage is None:
            self._damage, self._damage_depth = error, self._stack.depth
        self.events.append(error)

    def lose(self, error: InputError) -> None:
        self.release()
        self._spoil(error)

    def finish(self) -> None:
        self._reset()
        self.release()


def _is_closed(text: str) -> bool:
    if '"' in text or "|" in text or ";" in text:
        text = re.sub(r'\|[^|]*\||"[^"]*"|;[^\n]*', "", text)
    return text.startswith("(") and text.count("(") == text.count(")")

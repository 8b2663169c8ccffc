"""What the two splitters share: a buffer that knows its place in the file, and the recorded answers."""

from __future__ import annotations

import re
from typing import Any, Final

from parsers.text.limits import Limits
from parsers.text.runs import Run
from parsers.text.units import Event, Statement, Unit
from rewriter.errors import InputError, past_limit

HEADER: Final = r" Query \d+ -- Type"  # after the comment sign, at the start of each entry of a log
RESULT: Final = (  # Group 1 is there for unsat.
    r"(?:(Is Valid: true|Validity: 1|Solvable: false)"
    r"|Is Valid: false|Validity: (?:0|-1)|Solvable: true|Result: \w+)"
)
_RECORDED: Final = re.compile(rf"[#;] +{RESULT}[ \t]*\n")
_LONGEST_START: Final = 4096  # So much is kept while skipping: the next statement may begin in it.
_HEADER: Final = re.compile(HEADER)


class Scanner:
    def __init__(self, language: str, limits: Limits, recorded: bool) -> None:
        self.language = language
        self.limits = limits
        self.recorded = recorded
        self.buffer = ""
        self.position = 0
        self.final = False  # whether the buffer ends where the input does
        self.events: list[Event] = []
        self.context: list[Any] = []
        self.held: Unit | None = None  # It waits for what follows it: requests, or its recorded answer.
        self.is_log = False  # whether its entries have headers
        self._line = 1
        self._column = 1
        self._skipping = False  # through the rest of a statement that was too large

    def feed(self, text: str, final: bool = False) -> list[Event]:
        self.buffer = self.buffer[self.position :] + text + ("\n" if final else "")
        self.position = 0
        self.final = final
        while (not self._skipping or self._skip()) and self.step():
            pass
        if final:
            self.finish()
        elif self.unread() > self.limits.max_size and not self._skipping:
            self.lose(self.too_large(self.unread()))
            self.take(self.position + 1)
            self._skipping = True
        events, self.events = self.events, []
        return events

    def unread(self) -> int:
        return len(self.buffer) - self.position

    def lines_read(self) -> int:
        return self._line

    def _skip(self) -> bool:
        end = self.next_statement(self.position)
        self._skipping = end < 0
        if self._skipping:
            end = max(self.position, len(self.buffer) - _LONGEST_START)
        self.take(end)
        return not self._skipping

    def peek(self, end: int) -> Statement:
        return self.buffer[self.position : end], self._line, self._column

    def take(self, end: int) -> Statement:
        statement = self.peek(end)
        text, _, _ = statement
        last = text.rfind("\n")
        if last < 0:
            self._column += len(text)
        else:
            self._line += text.count("\n")
            self._column = len(text) - last
        self.position = end
        return statement

    def skip_line(self, line_end: int) -> None:
        """`take`, for the rest of one line, whose text is not needed."""
        self.position, self._line, self._column = line_end + 1, self._line + 1, 1

    def here(self, cause: str) -> InputError:
        return InputError(cause, self._line, self._column)

    def too_large(self, size: int) -> InputError:
        error = past_limit("the size of this statement", size, self.limits.max_size, "max-size")
        error.line, error.column = self._line, self._column
        return error

    def take_gap(self, gap: Run) -> str:
        """Spaces and whole comments, with at most one header among them."""
        if self.buffer.startswith(("(", "array"), self.position):  # There is no gap, as is usual.
            return ""
        end = gap.end(self.buffer, self.position)
        if end == self.position:
            return ""
        first = _HEADER.search(self.buffer, self.position, end)
        if first and self.buffer.find(" Query ", first.end(), end) >= 0:
            end = self.buffer.find("\n", first.end()) + 1
        return self.take(end)[0]

    def note_comments(self, comments: str) -> bool:
        """Take the held query's answer from them. True if they begin a new entry of a log."""
        header = _HEADER.search(comments)
        if answer := _RECORDED.search(comments, 0, header.start() if header else len(comments)):
            self.record(answer)
        if header is not None:
            self.is_log = True
            self.release()
        return header is not None

    def record(self, result: re.Match[str]) -> None:
        if self.recorded and self.held is not None:
            self.held.recorded = "unsat" if result[1] else "sat"
            self.release()

    def hold(self, statement: Statement, error: InputError | None = None) -> Unit:
        """Makes it a query, which becomes an event when it is released."""
        self.release()
        unit = self.held = Unit(self.language, [statement], self.context, len(self.context))
        unit.error = error
        return unit

    def release(self) -> None:
        if self.held is not None:
            self.events.append(self.held)
            self.held = None

    def idle(self) -> list[Event]:
        """The writer has gone quiet. An entry of a log is known to go on, so it stays held."""
        if not self.is_log and not self.buffer[self.position :].strip():
            self.release()
        events, self.events = self.events, []
        return events

    def step(self) -> bool:
        """Consume a statement. False if more text is needed first."""
        raise NotImplementedError

    def next_statement(self, start: int) -> int:
        """Where reading can go on after damage, or -1."""
        raise NotImplementedError

    def lose(self, error: InputError) -> None:
        """The statement that starts here cannot be kept."""
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError

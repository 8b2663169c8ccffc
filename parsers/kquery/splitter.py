"""Cuts KQuery into queries and declarations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from parsers.kquery.declarations import NAME, Declarations, read_declaration
from parsers.text import names
from parsers.text.limits import Limits
from parsers.text.runs import Run
from parsers.text.scanner import HEADER, RESULT, Scanner
from rewriter.errors import InputError

_GAP: Final = Run(r"\s+|#[^\n]*\n")
_MARGIN: Final = re.compile(r"\n[^ ]")
_RECORDED_STATUS: Final = "\n#   OK -- "  # In a log, it follows a query's last line.
# All that stands between two whole entries, as a log has it nearly always.
_USUAL_GAP: Final = re.compile(
    rf"{_RECORDED_STATUS}Elapsed: [-+.e0-9]+s\n#   {RESULT}\n(?:#     [-\w]+ = \[[0-9,]*\]\n){{0,99}}"
    rf"\n#{HEADER}: \w+(?:, Instructions: [0-9]+)?\n"
)
_ARRAY: Final = re.compile(r"array[\s#]")
_QUERY: Final = re.compile(r"query\b")
# Where the next statement surely starts, even if the one before it was never closed.
_START: Final = rf"(#{HEADER}|\(\s*query\b|^[ \t]*array[ \t][^\n]*?\]\s*:)"
_OPEN_TABLE: Final = re.compile(r"array \w+\[[0-9]+\] : w32 -> w8 = \[[0-9 ]*")
_EQUALS_OR_COMMENT: Final = re.compile(r"=|#[^\n]*")
_SYMBOLIC: Final = re.compile(r"symbolic\b")
_CELLS: Final = Run(r"[^\]#=]+|#[^\n]*\n")


def _opens_query(text: str, start: int) -> bool:
    if text[start : start + len("(query ")] == "(query ":
        return True
    return text.startswith("(", start) and _QUERY.match(text, _GAP.end(text, start + 1)) is not None


def _contents_end(text: str, start: int, stop: int) -> int:
    """The end of the first `= symbolic` or `= [cells]` before `stop`, or -1."""
    for token in _EQUALS_OR_COMMENT.finditer(text, start, stop):
        if token.group() == "=":
            first = _GAP.end(text, token.end())
            if symbolic := _SYMBOLIC.match(text, first, stop):
                return symbolic.end()
            if text.startswith("[", first):
                last = _CELLS.end(text, first)
                if last < stop and text[last] == "]":
                    return last + 1
    return -1


class KQuerySplitter(Scanner):
    def __init__(self, limits: Limits, recorded: bool) -> None:
        super().__init__("kquery", limits, recorded)
        self._declarations = Declarations()
        self.context = self._declarations.context
        self._in_entry = False  # between a log's header and its query
        self._damage: InputError | None = None  # met since that header

    def step(self) -> bool:
        buffer, start = self.buffer, self.position
        if start == len(buffer):
            return False
        first = buffer[start]
        if first == "a" and self._plain_declaration():
            return True
        if first != "(" and self._begins_entry():
            self._close_entry()
            self._declarations.begin_entry()
            self._in_entry = True
        if self.position > start or first == "#":
            return self.position > start
        if first == "a" and _ARRAY.match(buffer, start):
            return self._declaration()
        if _opens_query(buffer, start):
            end = self._query_end()
            if end >= 0:
                self._query(end)
        else:
            end = self._damage_end(start + 1)
            if end >= 0:
                self._rubbish(end)
        return end >= 0

    def _begins_entry(self) -> bool:
        """Skips spaces and comments. True if they hold the header of a log's entry."""
        usual = _USUAL_GAP.match(self.buffer, self.position) if self.is_log else None
        if usual is not None:
            self.take(usual.end())
            self.record(usual)
            return True
        comments = self.take_gap(_GAP)
        return "#" in comments and self.note_comments(comments)

    def _query_end(self) -> int:
        """The end of the query that starts here, or -1 to wait for more text."""
        buffer, start = self.buffer, self.position
        end = self._likely_end()
        if end > start and not self._declarations.odd_names:
            # A search for the word's rare last letter is many times faster than one for the word.
            word = start + len("(query")
            alone = buffer.find("y", word, end) < 0 or buffer.find("query", word, end) < 0
            is_whole = buffer[end : end + len(_RECORDED_STATUS)] == _RECORDED_STATUS
            is_whole = is_whole or buffer.count("(", start, end) == buffer.count(")", start, end)
            if alone and is_whole and buffer[end - 1] == ")" and buffer.find("#", start, end) < 0:
                return end
        if end < 0 and not self.final and self._surely_goes_on():
            return -1
        depth = 1
        for token in self._scan(start + 1, "|[()]"):
            if token.group(1):
                return token.start()
            depth += 1 if token.group() == "(" else -1 if token.group() == ")" else 0
            if not depth:
                return self._with_overhang(token.end())
        return len(buffer) if self.final else -1

    def _surely_goes_on(self) -> bool:
        """Whether the query is still open at the end of the buffer, told without a look at each token."""
        text = self.buffer[self.position + len("(query") :]
        if self._declarations.odd_names or "#" in text or "query" in text or "array" in text:
            return False
        return text.count("(") >= text.count(")")

    def _likely_end(self) -> int:
        """In a log, comments follow a query. Elsewhere, KLEE indents all but its first line."""
        if self.is_log and (comment := self.buffer.find("#", self.position)) > 0:
            return comment - 1
        margin = _MARGIN.search(self.buffer, self.position)
        return margin.start() if margin else -1

    def _with_overhang(self, end: int) -> int:
        """A query that a stray parenthesis closed early goes on to the next statement."""
        following = _GAP.end(self.buffer, end)
        if _opens_query(self.buffer, following) or _ARRAY.match(self.buffer, following):
            return end
        stop = self.next_statement(end)
        stop = len(self.buffer) if stop < 0 else stop
        rest = re.sub(r"#[^\n]*", "", self.buffer[end:stop])
        return stop if rest.count(")") > rest.count("(") else end

    def _scan(self, start: int, more: str = "") -> Iterator[re.Match[str]]:
        odd = f"|{names.alternatives(self._declarations.odd_names)}" if self._declarations.odd_names else ""
        return re.compile(rf"{_START}{odd}|#[^\n]*{more}", re.MULTILINE).finditer(self.buffer, start)

    def next_statement(self, start: int) -> int:
        for token in self._scan(start):
            if token.group(1):
                return token.start()
        return -1

    def _damage_end(self, start: int) -> int:
        end = self.next_statement(start)
        return len(self.buffer) if end < 0 and self.final else end

    def _query(self, end: int) -> None:
        size = end - self.position
        error = self.too_large(size) if size > self.limits.max_size else self._damage
        self.hold(self.take(end), error)
        self._in_entry, self._damage = False, None
        if not self.recorded:
            self.release()
        self.context = self._declarations.compacted(forget=self.is_log)

    def _rubbish(self, end: int) -> None:
        text = self.buffer[self.position : end]
        if text.startswith("("):
            self._query(end)  # A damaged one: the reader says what is wrong, and it keeps its number.
        else:
            self.lose(self.here(f"unexpected {names.shown(text.split()[0])}; expected 'array' or '(query'"))
            self.take(end)

    def lose(self, error: InputError) -> None:
        self.release()
        if _opens_query(self.buffer, self.position):
            self.hold(("", error.line, error.column), error)
            self._in_entry, self._damage = False, None
            return
        named = NAME.match(self.buffer, self.position, self.position + 4096)
        if named is not None:
            self._spoil(named.group(1), error)
        elif self._in_entry:  # It may have been a declaration, and an older one would pass for it.
            self._damage = self._damage or error
        else:
            self.events.append(error)

    def _spoil(self, name: str, error: InputError) -> None:
        self.events.append(error)
        damage = (error.cause, error.line, error.column)
        self._declarations.declare((names.mask(name, names.KQUERY), 0, b"", damage))

    def _plain_declaration(self) -> bool:
        buffer, start = self.buffer, self.position
        end = buffer.find("\n", start)
        if 0 <= end <= start + self.limits.max_size and self._declarations.declare_line(buffer[start:end]):
            self.release()
            self.skip_line(end)
            return True
        return False

    def _declaration(self) -> bool:
        self.release()
        buffer, start = self.buffer, self.position
        if not self.final and _OPEN_TABLE.fullmatch(buffer, start):
            return False
        named = NAME.match(buffer, start)
        after = named.end() if named else start + 1
        stop = self._damage_end(after)
        end = _contents_end(buffer, after, len(buffer) if stop < 0 else stop)
        if end < 0:
            end = stop
        if end < 0 or (end == len(buffer) and not self.final):
            return False
        try:
            if end - start > self.limits.max_size:
                raise self.too_large(end - start)
            self._declarations.declare(read_declaration(self.peek(end)))
        except InputError as error:
            self.lose(error)
        self.take(end)
        return True

    def _close_entry(self) -> None:
        if self._in_entry:
            error = self._damage or self.here("the entry that ends here has no query")
            self.hold(("", error.line, error.column), error)
        self._in_entry, self._damage = False, None
        self.release()

    def finish(self) -> None:
        self._close_entry()

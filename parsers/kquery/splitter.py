"""Cuts KQuery into queries, and reads the declarations between them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from parsers import names
from parsers.kquery.builder import Declaration
from parsers.limits import Limits
from parsers.scanner import HEADER, Scanner
from parsers.units import Statement
from rewriter.errors import InputError

# Each entry of a log declares what it uses, so a log's older declarations are forgotten past this size.
SCOPE_BUDGET: Final = 2 << 20

_GAP: Final = re.compile(r"(?:\s++|#[^\n]*+\n)*+")
_MARGIN: Final = re.compile(r"\n[^ ]")
_ARRAY: Final = re.compile(r"array[\s#]")
_QUERY: Final = re.compile(r"\((?:\s|#[^\n]*\n)*query\b")
_START: Final = rf"(#{HEADER}|\(\s*query\b|^[ \t]*array[ \t][^\n]*?\]\s*:)"
_PLAIN: Final = re.compile(r"array (.*?)\[([0-9]{1,9})\] : w32 -> w8 = (?:symbolic|\[([0-9 \t\n]*)\])")
_ODD_NAME: Final = re.compile(r"array[ \t]+(.*?)[ \t]*\[\w*\][ \t]*:[ \t]*w")
_CONTENTS: Final = re.compile(r"#[^\n]*|(=(?:\s|#[^\n]*\n)*+(?:symbolic\b|\[(?:[^\]#]++|#[^\n]*\n)*+\]))")


class KQuerySplitter(Scanner):
    def __init__(self, limits: Limits, recorded: bool) -> None:
        super().__init__("kquery", limits, recorded)
        self._live: dict[str, Declaration] = {}  # The one that was stated last comes last.
        self._by_text: dict[str, Declaration] = {}
        self._size = 0
        self._budget = SCOPE_BUDGET
        self._odd_names: list[str] = []
        self._in_entry = False  # between a log's header and its query
        self._damage: InputError | None = None  # in that stretch

    def step(self) -> bool:
        buffer = self.buffer
        comments = self.take_gap(_GAP)
        if "#" in comments and self.note_comments(comments):
            self._close_entry()
            self._in_entry = True
            return True
        start = self.position
        if start == len(buffer) or buffer[start] == "#":
            return False
        if _ARRAY.match(buffer, start):
            return self._declaration()
        if _QUERY.match(buffer, start):
            end = self._query_end()
            if end >= 0:
                self._query(end)
        else:
            end = self._damage_end(start + 1)
            if end >= 0:
                self._rubbish(end)
        return end >= 0

    def _query_end(self) -> int:
        buffer, start = self.buffer, self.position
        margin = _MARGIN.search(buffer, start)
        if margin is not None and not self._odd_names:  # KLEE indents all but the first line of a query.
            text = buffer[start : margin.start()]
            whole = text.endswith(")") and text.count("(") == text.count(")")
            if whole and "#" not in text and text.count("query") == 1:
                return margin.start()
        depth = 1
        for token in self._scan(start + 1, "|[()]"):
            if token.group(1):
                return token.start()
            depth += 1 if token.group() == "(" else -1 if token.group() == ")" else 0
            if not depth:
                return self._with_overhang(token.end())
        return len(buffer) if self.final else -1

    def _with_overhang(self, end: int) -> int:
        """A query that a stray parenthesis closed early goes on to the next statement."""
        gap = _GAP.match(self.buffer, end)
        if gap is None or _QUERY.match(self.buffer, gap.end()) or _ARRAY.match(self.buffer, gap.end()):
            return end
        stop = self.next_statement(end)
        stop = len(self.buffer) if stop < 0 else stop
        rest = re.sub(r"#[^\n]*", "", self.buffer[end:stop])
        return stop if rest.count(")") > rest.count("(") else end

    def _scan(self, start: int, more: str = "") -> Iterator[re.Match[str]]:
        odd = f"|{names.alternatives(self._odd_names)}" if self._odd_names else ""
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
        if self._size > self._budget:
            self._compact()

    def _rubbish(self, end: int) -> None:
        text = self.buffer[self.position : end]
        if text.startswith("("):
            self._query(end)  # A damaged one: the reader says what is wrong, and it keeps its number.
        else:
            self.lose(self.here(f"unexpected {names.shown(text.split()[0])}; expected 'array' or '(query'"))
            self.take(end)

    def lose(self, error: InputError) -> None:
        self.release()
        if _QUERY.match(self.buffer, self.position):
            self.hold(("", error.line, error.column), error)
            self._in_entry, self._damage = False, None
            return
        named = _ODD_NAME.match(self.buffer, self.position, self.position + 4096)
        if named is not None:
            self._spoil(named.group(1), error)
        elif self._in_entry:  # It may have been a declaration, and an older one would pass for it.
            self._damage = self._damage or error
        else:
            self.events.append(error)

    def _spoil(self, name: str, error: InputError) -> None:
        self.events.append(error)
        self._declare((names.mask(name, names.KQUERY), 0, b"", (error.cause, error.line, error.column)))

    def _declaration(self) -> bool:
        self.release()
        buffer, start = self.buffer, self.position
        end = buffer.find("\n", start)
        line = buffer[start:end] if 0 <= end <= start + self.limits.max_size else ""
        declaration = self._by_text.get(line) or read_plain_declaration(line)
        if declaration is not None:
            self._by_text[line] = declaration
            self._declare(declaration)
            self.take(end)
            return True
        named = _ODD_NAME.match(buffer, start)
        after = named.end() if named else start + 1
        stop = self._damage_end(after)
        end = stop
        for token in _CONTENTS.finditer(buffer, after, len(buffer) if stop < 0 else stop):
            if token.group(1):
                end = token.end()
                break
        if end < 0 or (end == len(buffer) and not self.final):
            return False
        try:
            if end - start > self.limits.max_size:
                raise self.too_large(end - start)
            self._declare(self._read_declaration(self.peek(end), named))
        except InputError as error:
            self.lose(error)
        self.take(end)
        return True

    def _read_declaration(self, statement: Statement, named: re.Match[str] | None) -> Declaration:
        text, line, column = statement
        plain = read_plain_declaration(text)  # Its cells may have been wrapped.
        if plain is not None:
            return plain
        from parsers.kquery.reference import read_declaration

        if named is not None:
            low, high = named.start(1) - named.start(), named.end(1) - named.start()
            text = text[:low] + names.mask(text[low:high], names.KQUERY) + text[high:]
        return read_declaration((text, line, column))

    def _declare(self, declaration: Declaration) -> None:
        name = declaration[0]
        old = self._live.pop(name, None)
        self._live[name] = declaration
        if old != declaration:
            self.context.append(declaration)
            self._size += _cost(declaration)
        if old is None and _hides_syntax(name):
            self._odd_names.append(names.unmask(name))

    def _compact(self) -> None:
        kept: list[Declaration] = []
        self._size = 0
        for declaration in reversed(list(self._live.values())):
            if self.is_log and self._size > SCOPE_BUDGET // 4:
                break
            kept.append(declaration)
            self._size += _cost(declaration)
        kept.reverse()
        self.context = kept
        self._live = {declaration[0]: declaration for declaration in kept}
        self._odd_names = [names.unmask(name) for name in self._live if _hides_syntax(name)]
        self._by_text = {}
        self._budget = SCOPE_BUDGET + 2 * self._size

    def _close_entry(self) -> None:
        if self._in_entry:
            error = self._damage or self.here("the entry that ends here has no query")
            self.hold(("", error.line, error.column), error)
        self._in_entry, self._damage = False, None
        self.release()

    def finish(self) -> None:
        self._close_entry()


def read_plain_declaration(line: str) -> Declaration | None:
    """A declaration exactly as KLEE prints it, or None."""
    match = _PLAIN.fullmatch(line.replace("(w8 ", "").replace(")", "") if _has_widths(line) else line)
    if match is None or not match.group(1) or match.group(1) != match.group(1).strip():
        return None
    try:
        cells = bytes(map(int, (match.group(3) or "").split()))
    except ValueError:
        return None
    size = int(match.group(2))
    return (names.mask(match.group(1), names.KQUERY), size, cells, None) if len(cells) in (0, size) else None


def _has_widths(line: str) -> bool:
    return (
        line.endswith(")]")
        and re.fullmatch(r"[^()]*= \[(?:\(w8 [0-9]+\) )*+\(w8 [0-9]+\)\]", line) is not None
    )


def _hides_syntax(masked: str) -> bool:
    return re.search(r"[()#]", names.unmask(masked)) is not None


def _cost(declaration: Declaration) -> int:
    return 256 + len(declaration[2])

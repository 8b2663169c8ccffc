"""A fast reader for queries as KLEE prints them. It declines anything unusual, and every error.

A log repeats itself, so there are three memos: of the constraints that a query shares with the last one,
of each constraint or goal by its text and what its names mean, and of each form by its operands.
"""

from __future__ import annotations

import re
from typing import Final

from parsers.kquery import tokens
from parsers.kquery.builder import ARITHMETIC, COMPARISONS, Builder, Operand
from parsers.kquery.tokens import DeclinedError, Lexer, Token
from parsers.text.limits import LONG_STATEMENT, make_room, raise_if_too_costly_to_place, words_of
from rewriter.errors import InputError
from rewriter.terms.query import Query
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS

_LIST_START: Final = "(query ["
_NESTED: Final = 10  # A line goes on with the constraint above it if it is indented so far.
_MOST_PIECES: Final = 1 << 15  # in the memo
_WIDTH: Final = re.compile(r"w[0-9]+")
_CONSTANT: Final = r"\(w[0-9]+ [0-9]+\)"
_BINARY: Final = rf"(?:{'|'.join([*ARITHMETIC, *COMPARISONS])}) (?:w[0-9]+ )?"
_ONE_UNKNOWN: Final = rf"Not |[ZS]Ext w[0-9]+ |Extract w[0-9]+ [0-9]+ |{_BINARY}{_CONSTANT} "
_OUTER: Final = re.compile(rf"\((?:(?P<is_alone>{_ONE_UNKNOWN})|{_BINARY})(?=[(N])")
_LAST_CONSTANT: Final = re.compile(rf" {_CONSTANT}\)$")
_VALUE: Final = "#"  # Stands for a value that has been read. With the comments gone, no text has this word.


class _List:
    def __init__(self, items: list[object], label: Token | None) -> None:
        self.items = items
        self.label = label


class _Reading:
    """The result of reading a piece, which holds while the names that it uses have these `meanings`."""

    def __init__(self, items: list[object], meanings: tuple[Term | None, ...], labels: list[Token]) -> None:
        self.items = items
        self.meanings = meanings
        self.labelled = tuple([label.labelled for label in labels])


class _Piece:
    """A stretch of a query's text."""

    def __init__(self, uses: list[Token], defines: list[Token]) -> None:
        self.uses = uses  # arrays, and labels from outside it
        self.defines = defines
        self.readings: dict[tuple[Term | None, ...], _Reading] = {}
        self.last: _Reading | None = None


class _Form:
    """A parenthesis or bracket that is still open."""

    def __init__(self, kind: int, label: Token | None, items: list[object], outer: _Form | None) -> None:
        self.kind = kind
        self.label = label
        self.items = items
        self.outer = outer


def _operand(item: object) -> Operand:
    if isinstance(item, (Term, str)):
        return item
    raise DeclinedError


def _operands(item: object) -> list[Operand]:
    if not isinstance(item, _List) or item.label is not None:
        raise DeclinedError
    return [_operand(entry) for entry in item.items]


def _value_in(text: str) -> tuple[int, int]:
    """The start and end of an expression, less its outer casts and operations with constants."""
    start, end = 0, len(text)
    while (head := _OUTER.match(text, start)) and text[end - 1] == ")":
        if head.group("is_alone"):
            start, end = head.end(), end - 1
        elif tail := _LAST_CONSTANT.search(text, max(head.end(), end - 40), end):
            start, end = head.end(), tail.start()
        else:
            break
    return start, end


class FastReader:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._lexer = Lexer(builder)
        self._forms: dict[tuple[object, ...], Term] = {}
        self._pieces: dict[str, _Piece] = {}
        self._labels: list[Token] = []  # in the order of their definitions
        # The last query's constraints, and each of its pieces with the constraints and labels before it.
        self._constraints: list[Term] = []
        self._texts: list[str] = []
        self._constraint_counts: list[int] = []
        self._label_counts: list[int] = []
        self._used: dict[Token, None] = {}  # the names in the piece that is being read

    def note_declaration(self, name: str, is_declared: bool) -> None:
        """The name now means something else."""
        word = self._lexer.word(name)
        word.is_declared, word.array = is_declared, None
        self._keep_pieces(0)

    def read(self, text: str) -> Query | None:
        if "#" in text:
            text = re.sub(r"#[^\n]*", "", text).rstrip()
        if not text.startswith(("(query ", "(query\n", "(query\t", "(query[")) or not text.endswith(")"):
            return None
        if len(text) > max(LONG_STATEMENT, self._builder.limits.max_depth):
            self._refuse_if_too_deep(text)
        by_layout = text.startswith(_LIST_START) and not text.startswith("(query []")
        return (self._try(text, True) if by_layout else None) or self._try(text, False)

    def _refuse_if_too_deep(self, text: str) -> None:
        limits = self._builder.limits
        limits.nesting(text)
        if text.count("=") > limits.max_depth:
            for writes in re.finditer(r"\[[^\[\]]*", text):
                limits.depth(text.count("=", *writes.span()))

    def _try(self, text: str, by_layout: bool) -> Query | None:
        try:
            if by_layout:
                goal = self._read_constraints(text)
                requests = text.find(" []", goal)  # Many goals share them. With -1 the piece is empty.
                parts = self._goal(text[goal:requests]) + self._piece(text[requests:-1])
                return self._query(self._constraints.copy(), parts)
            self._keep_pieces(0)
            self._begin_piece()
            parts = self._piece(text[len("(query") : -1])
            if not parts:
                raise DeclinedError
            return self._query([self._constraint(item) for item in _operands(parts[0])], parts[1:])
        except (DeclinedError, InputError) as error:
            self._keep_pieces(0)
            raise_if_too_costly_to_place(error, text)
            return None

    def _read_constraints(self, text: str) -> int:
        """Returns where their list ends. If the layout misleads, a piece is unbalanced."""
        start = end = len(_LIST_START)
        count, is_last = 0, False
        while not is_last:
            end = text.find("\n", end + 1)
            if end < 0:
                raise DeclinedError
            is_last = ord(text[end - 1]) == ord("]")
            if is_last or end + _NESTED >= len(text) or ord(text[end + _NESTED]) != ord(" "):
                piece = text[start : end - 1 if is_last else end]
                if count == len(self._texts) or piece != self._texts[count]:
                    self._keep_pieces(count)
                    self._begin_piece()
                    for item in self._piece(piece):
                        self._constraints.append(self._constraint(item))
                    self._texts[count] = piece
                start, count = end, count + 1
        self._keep_pieces(count)
        self._begin_piece()
        return end

    def _goal(self, text: str) -> list[object]:
        """KLEE asks about one large value in several ways, so that value is a piece by itself."""
        text = text.strip()
        start, end = _value_in(text) if len(text) >= THRESHOLDS.long_goal else (0, 0)
        if not start:
            return self._piece(text)
        inner = self._piece(text[start:end])
        if len(inner) != 1 or not isinstance(inner[0], Term):
            raise DeclinedError
        self._lexer.word(_VALUE).labelled = inner[0]
        return self._items(f"{text[:start]}{_VALUE}{text[end:]}")

    def _constraint(self, item: object) -> Term:
        return self._builder.typed(_operand(item), 1, "a constraint")

    def _begin_piece(self) -> None:
        self._texts.append("#")  # No piece has this text, so an unfinished one never matches.
        self._constraint_counts.append(len(self._constraints))
        self._label_counts.append(len(self._labels))

    def _keep_pieces(self, count: int) -> None:
        """Goes back to where the last query was after that many pieces."""
        if count < len(self._texts):
            kept = self._label_counts[count]
            for at in range(kept, len(self._labels)):
                self._labels[at].labelled = None
            del self._labels[kept:], self._constraints[self._constraint_counts[count] :]
            del self._texts[count:], self._constraint_counts[count:], self._label_counts[count:]

    def _piece(self, text: str) -> list[object]:
        piece = self._pieces.get(text)
        reading = None if piece is None else self._recall(piece)
        if piece is not None and reading is not None:
            for label, term in zip(piece.defines, reading.labelled):  # noqa: B905 - `strict` is not compiled
                self._define(label, term)
            return reading.items
        before, self._used = len(self._labels), {}
        items = self._items(text)
        defines = self._labels[before:]
        for label in defines:
            self._used.pop(label, None)
        uses = list(self._used)
        if piece is None or piece.uses != uses:
            make_room(self._pieces, _MOST_PIECES)
            piece = self._pieces[text] = _Piece(uses, defines)
            self._builder.terms.charge(512 + len(text) + 8 * (len(uses) + len(defines)))
        meanings = tuple([self._meaning(name) for name in uses])
        piece.last = piece.readings[meanings] = _Reading(items, meanings, defines)
        self._builder.terms.charge(256 + 32 * len(items) + 8 * (len(uses) + len(defines)))
        return items

    def _recall(self, piece: _Piece) -> _Reading | None:
        last = piece.last
        if last is not None:
            for name, meaning in zip(piece.uses, last.meanings):  # noqa: B905
                if self._meaning(name) is not meaning:
                    break
            else:
                return last
        piece.last = piece.readings.get(tuple([self._meaning(name) for name in piece.uses]))
        return piece.last

    def _meaning(self, name: Token) -> Term | None:
        if not name.is_declared:
            return name.labelled
        if name.array is None:
            name.array = self._builder.array(name.text)
        return name.array

    def _items(self, text: str) -> list[object]:
        lexer = self._lexer
        whole = form = _Form(tokens.OPEN_LIST, None, [], None)
        label: Token | None = None  # It waits for its form.
        for segment in words_of(text, tokens.segments):
            lexed: list[Token] | None = lexer.known.get(segment)
            for token in lexer.lex(segment) if lexed is None else lexed:
                kind = token.kind
                if kind == tokens.CONSTANT:
                    assert token.constant is not None
                    self._add(form, label, token.constant)
                    label = None
                elif tokens.OPEN <= kind <= tokens.OPEN_LIST:
                    form = _Form(kind, label, [] if kind == tokens.OPEN_LIST else [token.text], form)
                    label = None
                elif label is not None:
                    raise DeclinedError
                elif kind == tokens.LABEL:
                    label = token.name
                elif kind == tokens.WORD:
                    if token.labelled is None:
                        form.items.append(token.text)
                    else:
                        form.items.append(token.labelled)
                        self._used[token] = None
                else:
                    form = self._close(form, kind)
        if label is not None or form is not whole:
            raise DeclinedError
        return whole.items

    def _close(self, form: _Form, closer: int) -> _Form:
        """Returns the form around it, to which it has been added."""
        outer = form.outer
        if outer is None or (closer == tokens.CLOSE_LIST) != (form.kind == tokens.OPEN_LIST):
            raise DeclinedError
        if closer == tokens.CLOSE_LIST:
            outer.items.append(_List(form.items, form.label))
            return outer
        if form.kind == tokens.OPEN_READ:
            self._resolve_version(form.items)
        key = tuple(form.items)
        term = self._forms.get(key)
        if term is None:
            make_room(self._forms)
            term = self._forms[key] = self._build(form.items)
        self._add(outer, form.label, term)
        return outer

    def _add(self, form: _Form, label: Token | None, term: Term) -> None:
        if label is not None:
            self._define(label, term)
        form.items.append(term)

    def _define(self, label: Token, term: Term | None) -> None:
        # Arrays and both kinds of label are not told apart, which is right as long as no name is used twice.
        if label.labelled is not None or label.is_declared:
            raise DeclinedError
        label.labelled = term
        self._labels.append(label)

    def _resolve_version(self, items: list[object]) -> None:
        """Turn the tail `[writes] @ … @ base` of a read into one array term."""
        if len(items) < 2:
            raise DeclinedError
        version = items.pop()
        if isinstance(version, str):
            name = self._lexer.word(version)
            version, self._used[name] = self._meaning(name), None
        if not isinstance(version, Term) or not version.index_width:
            raise DeclinedError
        while len(items) > 2 and isinstance(items[-1], str) and items[-1] == "@":
            items.pop()
            writes = items.pop()
            if not isinstance(writes, _List):
                raise DeclinedError
            version = self._update(version, writes.items)
            if writes.label is not None:
                self._define(writes.label, version)
        items.append(version)

    def _update(self, base: Term, items: list[object]) -> Term:
        """`items` go: index, "=", value, ",", index, and so on."""
        key = (base, *items)
        version = self._forms.get(key)
        if version is None:
            count = (len(items) + 1) // 4
            if len(items) % 4 != 3 or items[1::4] != ["="] * count or items[3::4] != [","] * (count - 1):
                raise DeclinedError
            writes = [(_operand(items[at]), _operand(items[at + 2])) for at in range(0, len(items), 4)]
            version = self._forms[key] = self._builder.update(base, writes)
        return version

    def _build(self, items: list[object]) -> Term:
        operator, _, width = str(items[0]).partition(" ")
        operands = [_operand(item) for item in items[1:]]
        if not _WIDTH.fullmatch(operator):
            return self._builder.apply(operator, width, operands)
        number = operands[0] if len(operands) == 1 and not width else None  # such as `(w8 -1)`
        if not isinstance(number, str):
            raise DeclinedError
        return self._builder.constant(operator, number)

    def _query(self, constraints: list[Term], parts: list[object]) -> Query:
        """`parts` are the goal and then, if they are there, the lists of values and of arrays."""
        if not 1 <= len(parts) <= 3:
            raise DeclinedError
        values = _operands(parts[1]) if len(parts) > 1 else []
        names = _operands(parts[2]) if len(parts) > 2 else []
        arrays = [self._builder.request(name) for name in names if isinstance(name, str)]
        if len(arrays) < len(names):
            raise DeclinedError
        query = self._builder.query([], _operand(parts[0]), values, arrays)
        query.constraints = constraints
        return query

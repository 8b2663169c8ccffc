"""Interned terms: within one table, equal terms are one object."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import Final

from rewriter import ops
from rewriter.errors import past_limit
from rewriter.ranges import Range

Cells = bytes | tuple[int, ...]

_UNKNOWN: Final = Range(0, 0, 0, 0)


class Term:
    """A bit-vector of `width` bits or, if `domain` is not 0, an array of them with indices that wide."""

    __slots__ = (
        "args", "cells", "depth", "domain", "id", "leaf", "name", "op", "range", "simple", "support",
        "value", "wide", "width",
    )  # fmt: skip

    def __init__(self, number: int, op: int, width: int, args: tuple[Term, ...], value: int) -> None:
        self.id = number
        self.op = op
        self.width = width
        self.args = args
        self.value = value
        self.name = ""
        self.cells: Cells = b""
        self.domain = 0
        self.depth = 0
        # The simplifier fills in the rest. All but `simple` hold only on terms that it returned.
        self.simple: Term | None = None
        self.range = _UNKNOWN
        self.support = 0  # One bit per input that it reads; inputs may share a bit.
        self.leaf: Term | None = None  # The one input byte that it is a function of, if there is one.
        self.wide = False  # Whether it holds a read that bounds on the index could make cheaper.

    def __repr__(self) -> str:
        label = self.name or self.value
        return f"<{ops.NAMES[self.op]}#{self.id} w{self.width} {label} {[arg.id for arg in self.args]}>"


class Maker:
    """What terms are built through: the table itself, or the simplifier above it."""

    def make(self, op: int, width: int, args: tuple[Term, ...], value: int = 0) -> Term:
        raise NotImplementedError

    def const(self, width: int, value: int) -> Term:
        return self.make(ops.CONST, width, (), value & (1 << width) - 1)

    def invert(self, a: Term) -> Term:
        return self.make(ops.NOT, a.width, (a,))

    def binary(self, op: int, a: Term, b: Term) -> Term:
        width = 1 if op >= ops.EQ else a.width + b.width if op == ops.CONCAT else a.width
        return self.make(op, width, (a, b))

    def extract(self, a: Term, width: int, offset: int = 0) -> Term:
        return a if width == a.width else self.make(ops.EXTRACT, width, (a,), offset)

    def resize(self, a: Term, width: int, extension: int = ops.ZEXT) -> Term:
        return self.make(extension, width, (a,)) if width > a.width else self.extract(a, width)

    def ite(self, condition: Term, then: Term, otherwise: Term) -> Term:
        return self.make(ops.ITE, then.width, (condition, then, otherwise))

    def implies(self, premise: Term, conclusion: Term) -> Term:
        return self.binary(ops.OR, self.invert(premise), conclusion)

    def select(self, array: Term, index: Term) -> Term:
        return self.make(ops.SELECT, array.width, (array, index))

    def store(self, array: Term, index: Term, value: Term) -> Term:
        return self.make(ops.STORE, array.width, (array, index, value))

    def cell(self, array: Term, index: int) -> Term:
        return self.select(array, self.const(array.domain, index))


class Terms(Maker):
    """The table. It builds exactly what it is asked for, so a parsed query stays as it was written."""

    def __init__(self) -> None:
        self._terms: dict[tuple[int, int, int, tuple[Term, ...]], Term] = {}
        self._named: dict[tuple[int, str, int, int, int], Term] = {}
        self._numbers: dict[Cells, int] = {}
        self._tables: list[Cells] = []
        self._floor = 0
        self._ceiling = 1 << 60
        self.count = 0
        self.cell_count = 0
        self.compares_arrays = False

    def allow(self, more: int) -> None:
        """Refuse to grow by over `more` terms from here."""
        self._floor = self.count
        self._ceiling = self.count + more

    def make(self, op: int, width: int, args: tuple[Term, ...], value: int = 0) -> Term:
        key = (op, width, value, args)
        term = self._terms.get(key)
        if term is None:
            term = self._terms[key] = self._new(op, width, args, value)
        return term

    def _new(self, op: int, width: int, args: tuple[Term, ...], value: int) -> Term:
        if self.count >= self._ceiling:
            limit = self._ceiling - self._floor
            raise past_limit("the number of expanded terms", limit + 1, limit, "max-terms")
        self.count += 1
        term = Term(self.count, op, width, args, value)
        for arg in args:
            if arg.depth >= term.depth:
                term.depth = arg.depth + 1
        if op in (ops.LOOKUP, ops.TABLE):
            term.cells = self._tables[value]
        if op in (ops.STORE, ops.TABLE):
            term.domain = args[0].domain
        elif op == ops.ITE:
            term.domain = args[1].domain
        elif op == ops.FILL:
            term.domain = value
        elif op == ops.EQ and args[0].domain:
            self.compares_arrays = True
        return term

    def _input(self, op: int, name: str, width: int, domain: int, value: int) -> Term:
        key = (op, name, width, domain, value)
        term = self._named.get(key)
        if term is None:
            term = self._named[key] = self._new(op, width, (), value)
            term.name, term.domain = name, domain
        return term

    def variable(self, name: str, width: int, boolean: bool = False) -> Term:
        return self._input(ops.VAR, name, width, 0, int(boolean))

    def fresh(self, name: str, width: int) -> Term:
        """A variable unlike every other, whatever its name."""
        term = self._new(ops.VAR, width, (), 0)
        term.name = name
        return term

    def array(self, name: str, domain: int = 32, width: int = 8, size: int = -1) -> Term:
        return self._input(ops.ARRAY, name, width, domain, size)

    def fill(self, domain: int, value: Term) -> Term:
        return self.make(ops.FILL, value.width, (value,), domain)

    def number(self, cells: Cells) -> int:
        """The `value` of a LOOKUP or TABLE with these cells."""
        number = self._numbers.get(cells)
        if number is None:
            number = self._numbers[cells] = len(self._tables)
            self._tables.append(cells)
            self.cell_count += len(cells)
        return number

    def table(self, base: Term, cells: Cells) -> Term:
        return self.make(ops.TABLE, base.width, (base,), self.number(cells)) if cells else base


def is_cell(term: Term) -> bool:
    """A base array's cell at a constant index, which is an input as a variable is."""
    return term.op == ops.SELECT and term.args[0].op == ops.ARRAY and term.args[1].op == ops.CONST


def pack(width: int, values: Iterable[int]) -> Cells:
    return bytes(values) if width <= 8 else tuple(values)


def postorder(roots: Iterable[Term], done: Container[Term] = ()) -> list[Term]:
    """The terms under `roots` that are not `done`, once each, arguments first. Depth costs no recursion."""
    order: list[Term] = []
    opened: dict[Term, bool] = {}
    stack = list(roots)
    stack.reverse()
    while stack:
        term = stack[-1]
        state = opened.get(term)
        if state is None and term not in done:
            opened[term] = True
            for arg in term.args:
                if arg not in opened:
                    stack.append(arg)
            continue
        stack.pop()
        if state:
            opened[term] = False
            order.append(term)
    return order


def substitute(maker: Maker, roots: list[Term], replacements: dict[Term, Term]) -> list[Term]:
    """`roots` with each key of `replacements` replaced by its value, all at once."""
    memo = dict(replacements)
    for term in postorder(roots, memo):
        args = tuple([memo[arg] for arg in term.args])
        memo[term] = term if args == term.args else maker.make(term.op, term.width, args, term.value)
    return [memo[root] for root in roots]


def split_conjunction(maker: Maker, roots: list[Term]) -> list[Term]:
    """The top-level conjuncts of `roots`, in order and once each."""
    found: list[Term] = []
    seen: set[Term] = set()
    stack = roots[::-1]
    while stack:
        term = stack.pop()
        if term in seen:
            continue
        seen.add(term)
        if term.op == ops.AND:
            stack.append(term.args[1])
            stack.append(term.args[0])
        elif term.op == ops.NOT and term.args[0].op == ops.OR:
            stack.append(maker.invert(term.args[0].args[1]))
            stack.append(maker.invert(term.args[0].args[0]))
        elif term.op != ops.CONST or not term.value:
            found.append(term)
    return found

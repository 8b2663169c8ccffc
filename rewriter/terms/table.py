"""Interned terms: within one table, equal terms are one object."""

from __future__ import annotations

from rewriter.errors import past_limit
from rewriter.terms import ops
from rewriter.terms.term import Cells, Term


class Maker:
    """Builds terms. `TermTable` builds them as asked, and `Simplifier` simplifies each."""

    def make(self, op: int, width: int, args: tuple[Term, ...], payload: int = 0) -> Term:
        raise NotImplementedError

    def const(self, width: int, value: int) -> Term:
        return self.make(ops.CONST, width, (), value & ((1 << width) - 1))

    def invert(self, a: Term) -> Term:
        return self.make(ops.NOT, a.width, (a,))

    def binary(self, op: int, a: Term, b: Term) -> Term:
        return self.make(op, ops.result_width(op, a.width, b.width), (a, b))

    def extract(self, a: Term, width: int, offset: int = 0) -> Term:
        return a if width == a.width else self.make(ops.EXTRACT, width, (a,), offset)

    def resize(self, a: Term, width: int, extension: int = ops.ZEXT) -> Term:
        return self.make(extension, width, (a,)) if width > a.width else self.extract(a, width)

    def ite(self, condition: Term, then: Term, otherwise: Term) -> Term:
        return self.make(ops.ITE, then.width, (condition, then, otherwise))

    def implies(self, premise: Term, conclusion: Term) -> Term:
        return self.binary(ops.OR, self.invert(premise), conclusion)

    def divided_by_zero(self, op: int, a: Term) -> Term:
        """What SMT-LIB makes of `a` op 0, where op is a division or a remainder."""
        if op in (ops.UREM, ops.SREM):
            return a
        ones = self.const(a.width, -1)
        if op == ops.UDIV:
            return ones
        return self.ite(self.binary(ops.SLT, a, self.const(a.width, 0)), self.const(a.width, 1), ones)

    def select(self, array: Term, index: Term) -> Term:
        return self.make(ops.SELECT, array.width, (array, index))

    def store(self, array: Term, index: Term, value: Term) -> Term:
        return self.make(ops.STORE, array.width, (array, index, value))

    def cell(self, array: Term, index: int) -> Term:
        return self.select(array, self.const(array.index_width, index))


class TermTable(Maker):
    """Builds exactly the terms that it is asked for, so a parsed query stays as it was written."""

    def __init__(self) -> None:
        # A term is filed under its own arguments or value, since a key of its own would cost 80 bytes.
        self._applications: dict[tuple[int, int, int], dict[tuple[Term, ...], Term]] = {}  # see `make`
        self._constants: dict[int, dict[int, Term]] = {}  # by width, then by value
        self._inputs: dict[tuple[object, ...], Term] = {}  # by the key that `_input` builds
        self._numbers: dict[Cells, int] = {}
        self._tables: list[Cells] = []
        self._allowance = self._ceiling = 1 << 60  # the argument of `allow`, and the count at its end
        self.count = 0
        self.cell_count = 0  # the cells of all tables, plus the bytes that were passed to `charge`
        self.compares_arrays = False

    def allow(self, more: int) -> None:
        """From now on, making over `more` new terms raises LimitError."""
        self._allowance, self._ceiling = more, self.count + more

    def charge(self, size: int) -> None:
        """Counts `size` bytes towards the session's memory budget, for a cache that lives as long as this."""
        self.cell_count += size

    def release(self) -> None:
        """Ends the table's use. Terms refer to themselves, and Python's collector is slow to free such."""
        for alike in self._applications.values():
            for term in alike.values():
                term.args, term.simple, term.leaf = (), None, None
        self._applications.clear()

    def make(self, op: int, width: int, args: tuple[Term, ...], payload: int = 0) -> Term:
        if op == ops.CONST:
            return self._constant(width, payload)
        alike = self._applications.get((op, width, payload))
        if alike is None:
            alike = self._applications[op, width, payload] = {}
        term = alike.get(args)
        if term is None:
            term = alike[args] = self._new(op, width, args, payload)
        return term

    def _constant(self, width: int, value: int) -> Term:
        alike = self._constants.get(width)
        if alike is None:
            alike = self._constants[width] = {}
        term = alike.get(value)
        if term is None:
            term = alike[value] = self._new(ops.CONST, width, (), value)
        return term

    def _new(self, op: int, width: int, args: tuple[Term, ...], payload: int) -> Term:
        if self.count >= self._ceiling:
            limit = self._allowance
            raise past_limit("the number of expanded terms", limit + 1, limit, "max-terms")
        self.count += 1
        term = Term(self.count, op, width, args, payload)
        for arg in args:
            if arg.depth >= term.depth:
                term.depth = arg.depth + 1
        if op == ops.LOOKUP or ops.is_tabular(op):
            term.cells = self._tables[payload]
        if op == ops.STORE or ops.is_tabular(op):
            term.index_width = args[0].index_width
        elif op == ops.ITE:
            term.index_width = args[1].index_width
        elif op == ops.FILL:
            term.index_width = payload
        elif op == ops.EQ and args[0].index_width:
            self.compares_arrays = True
        return term

    def _input(self, op: int, name: str, width: int, index_width: int, payload: int) -> Term:
        key = (op, name, width, index_width, payload)
        term = self._inputs.get(key)
        if term is None:
            term = self._inputs[key] = self._new(op, width, (), payload)
            term.name, term.index_width = name, index_width
        return term

    def variable(self, name: str, width: int, boolean: bool = False) -> Term:
        return self._input(ops.VAR, name, width, 0, int(boolean))

    def fresh(self, name: str, width: int) -> Term:
        """A variable unlike every other, whatever its name."""
        term = self._new(ops.VAR, width, (), 0)
        term.name = name
        return term

    def array(self, name: str, index_width: int = 32, width: int = 8, size: int = -1) -> Term:
        return self._input(ops.ARRAY, name, width, index_width, size)

    def fill(self, index_width: int, value: Term) -> Term:
        return self.make(ops.FILL, value.width, (value,), index_width)

    def number(self, cells: Cells) -> int:
        """The `table_number` of a term with these cells."""
        number = self._numbers.get(cells)
        if number is None:
            number = self._numbers[cells] = len(self._tables)
            self._tables.append(cells)
            self.cell_count += len(cells)
        return number

    def overlay(self, base: Term, cells: Cells) -> Term:
        return self.make(ops.OVERLAY, base.width, (base,), self.number(cells))

    def table(self, base: Term, cells: Cells) -> Term:
        return self.make(ops.TABLE, base.width, (base,), self.number(cells)) if cells else base

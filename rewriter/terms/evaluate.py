"""The value of a term under a model. Every model is checked by this module, so it uses no rewriting."""

from __future__ import annotations

from typing import Final

from rewriter.terms import ops
from rewriter.terms.term import ConstantStores, Term

# Keyed by (ARRAY, index) or (VAR, 0). The key (ARRAY, DEFAULT) gives every cell that has no entry.
# Any other input is 0.
Model = dict[tuple[Term, int], int]
DEFAULT: Final = -1


def input_key(term: Term) -> tuple[Term, int]:
    """Where a model keeps a variable, or a base array's cell at a constant index."""
    return (term.args[0], term.args[1].value) if term.args else (term, 0)


def signed(value: int, width: int) -> int:
    return value - ((value >> (width - 1)) << width)


def unary(term: Term, a: int) -> int:
    op = term.op
    if op == ops.ZEXT:
        return a
    if op == ops.LOOKUP:
        return term.cells[a] if a < len(term.cells) else 0
    mask = (1 << term.width) - 1
    if op == ops.EXTRACT:
        return (a >> term.offset) & mask
    return a ^ mask if op == ops.NOT else signed(a, term.args[0].width) & mask


def binary(op: int, width: int, a: int, b: int) -> int:
    """`a` op `b`, where `b` has `width` bits."""
    if ops.is_comparison(op):
        if op in (ops.SLT, ops.SLE):
            a, b = signed(a, width), signed(b, width)
        holds = a == b if op == ops.EQ else a < b if op in (ops.ULT, ops.SLT) else a <= b
        return 1 if holds else 0
    if op == ops.CONCAT:
        return (a << width) | b
    if ops.is_bitwise(op):
        return a & b if op == ops.AND else a | b if op == ops.OR else a ^ b
    mask = (1 << width) - 1
    if ops.is_modular(op):
        return (a + b if op == ops.ADD else a - b if op == ops.SUB else a * b) & mask
    if ops.is_shift(op):
        b = min(b, width)
        return (a << b if op == ops.SHL else a >> b if op == ops.LSHR else signed(a, width) >> b) & mask
    return _divide(op, width, a, b) & mask


def _divide(op: int, width: int, a: int, b: int) -> int:
    if op in (ops.SDIV, ops.SREM):
        a, b = signed(a, width), signed(b, width)
    if op in (ops.UDIV, ops.SDIV):
        quotient = abs(a) // abs(b) if b else -1
        return quotient if (a < 0) == (b < 0) else -quotient
    remainder = abs(a) % abs(b) if b else abs(a)
    return -remainder if a < 0 else remainder


def ternary(op: int, a: int, b: int, c: int) -> int:
    if op == ops.WINDOW:
        return a if b <= a <= c else b
    return b if a else c


def _stores_constant(array: Term) -> bool:
    return array.op == ops.STORE and array.args[1].op == ops.CONST and array.args[2].op == ops.CONST


def operands(term: Term) -> tuple[Term, ...]:
    """The terms that must be evaluated before `term`.

    KLEE writes whole objects as chains of constant stores. Such a chain is collected into a dictionary once,
    and evaluation then skips to the array below it.
    """
    if term.constants is None and _stores_constant(term) and _stores_constant(term.args[0]):
        cells: dict[int, int] = {}
        array = term
        while _stores_constant(array) and array.constants is None:
            cells.setdefault(array.args[1].value, array.args[2].value)
            array = array.args[0]
        term.constants = ConstantStores(cells, array)
    return term.args if term.constants is None else (term.constants.below,)


class Evaluator:
    """Caches each term's value. An input that is a key of `definitions` has the value of its definition."""

    def __init__(self, model: Model, definitions: dict[Term, Term] | None = None) -> None:
        self.model = model
        self.definitions: dict[Term, Term] = {} if definitions is None else definitions
        self._values: dict[Term, int] = {}

    def input(self, term: Term, index: int) -> int:
        """The value of a variable or a base array's cell. A missing one is added, to be reported."""
        value = self.model.get((term, index))
        if value is None:
            value = self.model[term, index] = self.model.get((term, DEFAULT), 0)
        return value

    def satisfies(self, conjuncts: list[Term]) -> bool:
        for conjunct in conjuncts:  # noqa: SIM110 - a generator costs more than most conjuncts
            if not self.value(conjunct):
                return False
        return True

    def value(self, root: Term) -> int:
        """The value of a bit-vector. For an array it returns 0, and prepares for `read` to give its cells."""
        values = self._values
        stack = [root]
        while stack:
            term = stack[-1]
            ready = True
            args = operands(term) if term.index_width else term.args
            if not args and term in self.definitions:
                args = (self.definitions[term],)
            for arg in args:
                if arg not in values:
                    if arg.op == ops.CONST:
                        values[arg] = arg.value
                    else:
                        stack.append(arg)
                        ready = False
            if ready:
                stack.pop()
                if term not in values:
                    values[term] = self._apply(term)
        return values[root]

    def _apply(self, term: Term) -> int:
        values, op, args = self._values, term.op, term.args
        if term.index_width:
            return 0
        if op == ops.SELECT:
            return self.read(args[0], values[args[1]])
        if len(args) == 2:
            if args[0].index_width:
                return 1 if self._same_array(args[0], args[1]) else 0
            return binary(op, args[1].width, values[args[0]], values[args[1]])
        if len(args) == 1:
            return unary(term, values[args[0]])
        if args:
            return ternary(op, values[args[0]], values[args[1]], values[args[2]])
        if op == ops.CONST:
            return term.value
        return values[self.definitions[term]] if term in self.definitions else self.input(term, 0)

    def read(self, array: Term, index: int) -> int:
        """A cell of an array. `value` must have been called on the array first."""
        values = self._values
        while array.op != ops.ARRAY or array in self.definitions:
            args = array.args
            if array.constants is not None:
                if index in array.constants.cells:
                    return array.constants.cells[index]
            elif array.op == ops.STORE:
                if values[args[1]] == index:
                    return values[args[2]]
            elif array.op == ops.FILL:
                return values[args[0]]
            elif 0 <= index < len(array.cells):
                return array.cells[index]
            array = self._beneath(array)
        return self.input(array, index)

    def _beneath(self, array: Term) -> Term:
        if array.op == ops.ITE:
            return array.args[1 if self._values[array.args[0]] else 2]
        if array.op == ops.ARRAY:
            return self.definitions[array]
        return array.args[0] if array.constants is None else array.constants.below

    def known_indices(self, array: Term) -> set[int]:
        """The indices outside which an evaluated array holds its default."""
        found: set[int] = set()
        while not self._is_bottom(array):
            array = self._peel(array, found)
        found.update([index for term, index in self.model if term is array and index != DEFAULT])
        return found

    def _is_definition(self, left: Term, right: Term) -> bool:
        return self.definitions.get(left) is right or self.definitions.get(right) is left

    def _is_bottom(self, array: Term) -> bool:
        return array.op == ops.FILL or (array.op == ops.ARRAY and array not in self.definitions)

    def _peel(self, array: Term, written: set[int]) -> Term:
        """Returns the next older version of `array`, and adds to `written` where the two may differ."""
        if array.constants is not None:
            written.update(array.constants.cells)
        elif array.op == ops.STORE:
            written.add(self._values[array.args[1]])
        written.update(range(len(array.cells)))
        return self._beneath(array)

    def _written_since_fork(self, left: Term, right: Term) -> set[int] | None:
        """The indices at which two versions of one array may differ; None if they share no version.

        Both chains are followed in turns, so the walk ends soon after they meet.
        """
        written: set[int] = set()
        seen: set[Term] = set()
        versions = [left, right]
        for array in versions:  # The loop appends to this list.
            if array in seen:
                return written
            seen.add(array)
            if not self._is_bottom(array):
                versions.append(self._peel(array, written))
        return None

    def _same_array(self, left: Term, right: Term) -> bool:
        if self._is_definition(left, right):
            return True
        indices = self._written_since_fork(left, right)
        if indices is None:
            indices = self.known_indices(left) | self.known_indices(right)
            if len(indices) < (1 << left.index_width):
                indices.add(DEFAULT)
        return all(self.read(left, index) == self.read(right, index) for index in indices)

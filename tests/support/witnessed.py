"""Random conjuncts built around one known model, the witness. Whatever calls them `unsat` is wrong.

They hold tightly: a bound sits at the witness's value or next to it, so a fact that is off by one shows.
"""

import random

from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable
from rewriter.terms.term import pack

WIDTHS = [1, 2, 3, 4, 5, 8, 8, 8, 9, 16, 31, 32, 32, 63, 64, 64]
SAME_WIDTH = [op for op in ops.OPERATORS if ops.is_bitwise(op) or ops.is_arithmetic(op)]
COMPARISONS = [op for op in ops.OPERATORS if ops.is_comparison(op)]


class Witnessed:
    def __init__(self, seed, reads=False):
        """With `reads`, half of its terms are reads of arrays."""
        rng = self.rng = random.Random(seed)
        self.terms = TermTable()
        self.model = {}
        self.value = Evaluator(self.model).value
        self._widths = rng.sample(WIDTHS, 2)
        self._operators = rng.sample(SAME_WIDTH, rng.randint(1, 4))
        self._base = self.terms.array("a", rng.choice([3, 8, 32]), 8)
        self._arrays = [self._base, self._table()]
        self.inputs = [self._input(number) for number in range(rng.randint(1, 4))]
        self.pool = list(self.inputs)
        for _ in range(rng.choice([1, 2, 3, 5, 8, 14])):
            self.pool.append(self._read() if reads and rng.random() < 0.5 else self._term())

    def conjuncts(self):
        rng = self.rng
        found = [self.truth(self._recent()) for _ in range(rng.randint(1, 6))]
        for term in self.pool:
            if rng.random() < (0.7 if term in self.inputs else 0.15):
                found += self._window(term)
        rng.shuffle(found)
        return found

    def neighbour(self):
        """Another assignment, which differs from the witness in an input or two."""
        model = dict(self.model)
        for key in self.rng.choices(list(model), k=2):
            width = key[0].width
            step = self.rng.choice([-2, -1, 1, 2])
            model[key] = self.rng.choice([(model[key] + step) % (1 << width), self._number(width)])
        return model

    def truth(self, term):
        """A condition on `term` that the witness meets."""
        rng, terms, width = self.rng, self.terms, term.width
        if rng.random() < 0.3:
            term = terms.binary(rng.choice([ops.ADD, ops.ADD, ops.AND]), self._const(width), term)
        near = terms.const(width, self.value(term) + rng.choice([-2, -1, 0, 0, 0, 1, 2]))
        operands = [term, rng.choice([near, near, near, self._const(width), self._operand(width)])]
        rng.shuffle(operands)
        return self._as_witnessed(terms.binary(rng.choice([ops.EQ, *COMPARISONS]), *operands))

    def _as_witnessed(self, condition):
        return condition if self.value(condition) else self.terms.invert(condition)

    def _window(self, term):
        """Keeps `term` near its value."""
        rng, terms, width = self.rng, self.terms, term.width
        below, above = (rng.choice([0, 0, 1, 2, 5, 20, 300]) for _ in range(2))
        low, high = (terms.const(width, self.value(term) + offset) for offset in (-below, above))
        if rng.random() < 0.3:
            distance = terms.binary(ops.SUB, term, low)
            return [self._as_witnessed(terms.binary(ops.ULE, distance, terms.const(width, below + above)))]
        order = rng.choice([ops.ULE, ops.SLE])
        return [self._as_witnessed(terms.binary(order, *pair)) for pair in ((low, term), (term, high))]

    def _number(self, width):
        rng = self.rng
        edge = rng.choice([0, 0, 1 << (width - 1), 1 << rng.randrange(width), rng.getrandbits(width)])
        return (edge + rng.choice([-3, -2, -1, 0, 0, 1, 2, 3, 7, 10])) % (1 << width)

    def _const(self, width):
        return self.terms.const(width, self._number(width))

    def _cells(self, width):
        values = [self._number(width) for _ in range(self.rng.choice([2, 3, 40]))]
        return pack(width, self.rng.choices(values, k=self.rng.choice([1, 4, 7, 8, 40, 256])))

    def _table(self):
        beyond = self.terms.array("t", self._base.index_width, 8)
        return self.terms.table(beyond, self._cells(8)[: 1 << beyond.index_width])

    def _input(self, number):
        if self.rng.random() < 0.4:
            self.model[self._base, number] = self._number(8)
            return self.terms.cell(self._base, number)
        variable = self.terms.variable(f"v{number}", self.rng.choice(self._widths))
        self.model[variable, 0] = self._number(variable.width)
        return variable

    def _recent(self):
        return self.rng.choice(self.pool[-self.rng.choice([1, 2, 4, 20]) :])

    def _operand(self, width):
        if self.rng.random() < 0.25:
            return self._const(width)
        return self.terms.resize(self._recent(), width, self.rng.choice([ops.ZEXT, ops.SEXT]))

    def _term(self):
        rng, terms, first = self.rng, self.terms, self._recent()
        width, kind = first.width, rng.random()
        if kind < 0.45:
            width = rng.choice([width, *self._widths])
            return terms.binary(rng.choice(self._operators), self._operand(width), self._operand(width))
        if kind < 0.53:
            kept = rng.randint(1, width)
            return terms.extract(first, kept, rng.randint(0, width - kept))
        if kind < 0.6:
            return terms.binary(ops.CONCAT, first, self._operand(rng.choice([1, 2, 8])))
        if kind < 0.63:
            return terms.invert(first)
        if kind < 0.68:
            return self.truth(first)
        if kind < 0.76:
            condition = terms.binary(rng.choice(COMPARISONS), first, self._operand(width))
            return terms.ite(condition, self._operand(width), self._operand(width))
        if kind < 0.84:
            width = rng.choice(self._widths)
            return terms.make(ops.LOOKUP, width, (first,), terms.number(self._cells(width)))
        return self._read()

    def _index(self):
        index = self._operand(self._base.index_width)
        small = self.terms.const(index.width, self.rng.choice([1, 3, 6, 7, 63, 255]))
        return self.terms.binary(ops.AND, small, index) if self.rng.random() < 0.6 else index

    def _read(self):
        array = self.rng.choice(self._arrays)
        for _ in range(self.rng.choice([0, 0, 1, 2, 4])):
            concrete = self.terms.const(array.index_width, self.rng.randrange(5))
            array = self.terms.store(array, self.rng.choice([self._index(), concrete]), self._operand(8))
        self._arrays.append(array)
        index = self._index()
        self.pool.append(index)  # So that conjuncts bound it.
        for base in (self._base, self._arrays[1].args[0]):
            self.model.setdefault((base, self.value(index)), self._number(8))
        return self.terms.select(array, index)

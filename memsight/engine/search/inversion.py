"""Pushes a wanted value down a circuit, to the inputs that might give it.

These are guesses: what comes of a move is evaluated, so a poor inverse costs only time.
"""

from __future__ import annotations

from random import Random
from typing import Final

from memsight.engine.search.circuit import Node, input_of, source
from rewriter.terms import ops
from rewriter.terms.evaluate import Model, signed

LONGEST_MOVE: Final = 200  # nodes
CELLS_TRIED: Final = 1024


class Inverter:
    def __init__(self) -> None:
        self._random = Random(1)  # Seeded, so that the same command gives the same models.
        self._goals: list[tuple[Node, int]] = []

    def move(self, broken: list[Node]) -> Model:
        """New values for a few inputs, meant to make one of these conjuncts true."""
        changes: Model = {}
        self._goals = [(broken[self._below(len(broken))], 1)]
        for _ in range(LONGEST_MOVE):
            if not self._goals:
                break
            node, wanted = self._goals.pop()
            key = input_of(node)
            if node.table:
                self._want(node.args[0], self._best_byte(node.args[0], node.table, wanted))
            elif key is not None and not (node.args and self._moves_index(node)):
                changes[key] = self._best_byte(node, [], wanted) if node.allowed else wanted
            elif len(node.args) == 1:
                self._unary(node, wanted)
            elif node.op == ops.SELECT:
                self._read(node, wanted)
            elif node.op == ops.ITE:
                self._choice(node, wanted)
            elif node.op == ops.WINDOW:
                self._want(node.args[0], wanted)
            elif node.op == ops.EQ:
                self._equality(node, wanted)
            elif ops.is_ordering(node.op):
                self._order(node, wanted)
            else:
                self._arithmetic(node, wanted)
        return changes

    def _below(self, count: int) -> int:
        return self._random.getrandbits(count.bit_length() + 8) % count

    def _near(self, most: int) -> int:
        """From 0 to `most`, with each order of magnitude as likely as the next."""
        return self._below((most >> self._below(most.bit_length() + 1)) + 1)

    def _want(self, node: Node, value: int) -> None:
        value = _fit(node, value)
        if value != node.value:
            self._goals.append((node, value))

    def _shake(self, node: Node) -> None:
        """Any other value."""
        facts = node.term.range
        step = 1 + self._near(facts.high - facts.low)
        self._want(node, facts.low + (node.value - facts.low + step) % (facts.high - facts.low + 1))

    def _moves_index(self, read: Node) -> bool:
        return read.args[1].op != ops.CONST and not self._below(4)

    def _best_byte(self, byte: Node, table: list[int], wanted: int) -> int:
        """Of its other allowed values, the one that comes closest to `wanted` through the table, if any."""
        allowed = byte.allowed
        count = len(allowed)
        start = self._below(count)
        best, least = byte.value, -1
        for offset in range(count):
            value = allowed[(start + offset) % count]
            miss = abs((table[value] if table else value) - wanted)
            if value != byte.value and (least < 0 or miss < least):
                best, least = value, miss
                if not miss:
                    break
        return best

    def _unary(self, node: Node, wanted: int) -> None:
        arg, term = node.args[0], node.term
        if node.op == ops.LOOKUP:
            self._find_cell(node, arg, wanted)
        elif node.op == ops.EXTRACT:
            self._want(arg, arg.value ^ ((node.value ^ wanted) << term.offset))
        else:
            self._want(arg, ~wanted if node.op == ops.NOT else wanted)

    def _find_cell(self, table: Node, index: Node, wanted: int) -> None:
        cells, facts = table.term.cells, index.term.range
        count = min(facts.high + 1, len(cells)) - facts.low
        start = self._below(max(count, 1))
        best, least = index.value, -1
        for offset in range(min(count, CELLS_TRIED)):
            place = facts.low + (start + offset) % count
            miss = abs(cells[place] - wanted)
            if (least < 0 or miss < least) and place != index.value and facts.holds(place):
                best, least = place, miss
                if not miss:
                    break
        self._want(index, best)

    def _read(self, node: Node, wanted: int) -> None:
        holder, index = source(node), node.args[1]
        if holder.op == ops.TABLE and index.op != ops.CONST:
            self._find_cell(holder, index, wanted)
        elif holder.op == ops.STORE and _can_be(holder.args[2], wanted) and self._below(4):
            self._want(holder.args[2], wanted)
        elif holder.op == ops.STORE and (index.op == ops.CONST or self._below(2)):
            self._shake(holder.args[1])
        else:
            self._shake(index)

    def _choice(self, node: Node, wanted: int) -> None:
        test = node.args[0]
        taken, other = node.args[2 - test.value], node.args[1 + test.value]
        stays = _can_be(taken, wanted) and other.value != wanted
        if stays and (not _can_be(other, wanted) or self._below(2)):
            self._want(taken, wanted)
        else:
            self._want(test, 1 - test.value)
            self._want(other, wanted)

    def _first(self, node: Node) -> bool:
        """Whether the first operand is the one to change."""
        a, b = node.args
        return b.op == ops.CONST or (a.op != ops.CONST and not self._below(2))

    def _equality(self, node: Node, wanted: int) -> None:
        a, b = node.args
        if not self._first(node):
            a, b = b, a
        if not wanted:
            self._shake(a)
        else:
            value = _fit(a, b.value)
            self._want(a, value)
            self._want(b, value)

    def _order(self, node: Node, wanted: int) -> None:
        a, b = node.args
        gap = 1 if (node.op in (ops.ULT, ops.SLT)) == bool(wanted) else 0
        rises = self._first(node) != bool(wanted)
        small, large = (a, b) if wanted else (b, a)
        moved, fixed = (large, small) if rises else (small, large)
        width = a.term.width
        low, high, limit = moved.term.range.low, moved.term.range.high, fixed.value
        if ops.is_signed(node.op):
            limit = signed(limit, width)
            if high >> (width - 1):
                low, high = -1 << (width - 1), (1 << (width - 1)) - 1
        room = high - limit - gap if rises else limit - gap - low
        if room >= 0:
            distance = gap + self._near(room)
            self._want(moved, limit + distance if rises else limit - distance)
        else:
            self._shake(fixed)

    def _arithmetic(self, node: Node, wanted: int) -> None:
        op, width = node.op, node.term.width
        a, b = node.args
        if op == ops.CONCAT:
            self._want(a, wanted >> b.term.width)
            self._want(b, wanted & ((1 << b.term.width) - 1))
        elif op in (ops.AND, ops.OR):
            self._bitwise(node, wanted)
        elif op in (ops.XOR, ops.ADD, ops.SUB):
            self._sum(node, wanted)
        elif op == ops.MUL:
            self._product(node, wanted)
        elif not self._first(node) or not b.value:
            self._shake(b)
        elif ops.is_shift(op):
            shift, flips = min(b.value, width), node.value ^ wanted
            self._want(a, a.value ^ (flips >> shift if op == ops.SHL else flips << shift))
        elif op in (ops.UREM, ops.SREM):
            self._want(a, a.value + wanted - node.value)
        else:
            self._want(a, wanted * b.value + self._below(b.value))

    def _bitwise(self, node: Node, wanted: int) -> None:
        """AND needs its ones of both operands and each zero of either; OR is the same with bits inverted."""
        a, b = node.args if self._first(node) else node.args[::-1]
        flip = 0 if node.op == ops.AND else -1
        ones = wanted ^ flip
        stuck = a.term.range.zeros if flip else a.term.range.ones
        second = ((b.value ^ flip) | ones) & (ones | ~stuck)
        self._want(a, (((a.value ^ flip) | ones) & (ones | ~second)) ^ flip)
        self._want(b, second ^ flip)

    def _sum(self, node: Node, wanted: int) -> None:
        """One operand does what it can, and the other the rest."""
        a, b = node.args
        if node.op == ops.XOR:
            x = _fit(a, wanted ^ b.value) if self._first(node) else wanted ^ _fit(b, wanted ^ a.value)
            y = wanted ^ x
        else:
            sign = 1 if node.op == ops.ADD else -1
            y = b.value if self._first(node) else _fit(b, sign * (wanted - a.value))
            x = _fit(a, wanted - sign * y)
            y = sign * (wanted - x)
        self._want(a, x)
        self._want(b, y)

    def _product(self, node: Node, wanted: int) -> None:
        a, b = node.args if self._first(node) else node.args[::-1]
        factor, modulus = b.value, 1 << node.term.width
        if not factor:
            self._shake(b)
            return
        power = factor & -factor
        exact = wanted // power * pow(factor // power, -1, modulus) % (modulus // power)
        self._want(a, exact if wanted % factor and _can_be(a, exact) and self._below(2) else wanted // factor)


def _can_be(node: Node, value: int) -> bool:
    return node.term.range.holds(value)


def _fit(node: Node, value: int) -> int:
    """A value near `value` that the node's range allows, more or less."""
    facts, mask = node.term.range, (1 << node.term.width) - 1
    value &= mask
    if not facts.low <= value <= facts.high:
        value = facts.low if ((facts.low - value) & mask) < ((value - facts.high) & mask) else facts.high
    return (value & ~facts.zeros) | facts.ones

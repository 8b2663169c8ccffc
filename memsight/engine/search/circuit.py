"""Conjuncts under one assignment, which is changed a little at a time."""

from __future__ import annotations

from typing import Final

from rewriter.analysis.byte_functions import ByteFunctions
from rewriter.terms import evaluate, ops
from rewriter.terms.evaluate import Model, input_key
from rewriter.terms.term import Term, is_cell

MOST_NODES: Final = 3000
WIDEST: Final = 256  # bits


class Node:
    """A term and its value. A function of one byte is a single node, with a `table` over that byte."""

    __slots__ = ("allowed", "args", "before", "changed", "key", "op", "seen", "table", "term", "value")

    def __init__(self, term: Term) -> None:
        self.term = term
        self.op = term.op
        self.args: list[Node] = []
        self.table: list[int] = []
        self.key: tuple[Term, int] | None = None  # of an input
        self.allowed: list[int] = []  # the values that the query leaves to an input byte
        self.value = term.value if term.op == ops.CONST else 0
        self.changed = 0  # the clock when its value last changed
        self.before = 0  # its value until then
        self.seen = 0  # the clock when `_sort` last met it


class Circuit:
    def __init__(self, functions: ByteFunctions) -> None:
        self._functions = functions
        self._clock = 0
        self._order: list[Node] = []
        self._nodes: dict[Term, Node] = {}
        self._roots: list[Node] = []
        self._inputs: list[Node] = []
        self._assignment: Model = {}
        self._replaced: Model = {}  # by the last change

    def size(self) -> int:
        return len(self._nodes)

    def load(self, conjuncts: list[Term], start: Model) -> bool:
        """Takes `start` over. False if the conjuncts are too large, leave a byte no value, or hold a kind
        of term that KLEE does not make."""
        self._roots = [self._node(conjunct) for conjunct in conjuncts]
        if not self._sort():
            return False
        domains = self._functions.domains(conjuncts)
        if 0 in domains.values():
            return False
        for node in self._inputs:
            if node.term.leaf is not None and node.key is not None:
                node.allowed = self._functions.members(node.term, domains.get(node.term, -1))
                if start.get(node.key, 0) not in node.allowed:
                    start[node.key] = node.allowed[0]
        self._assignment = start
        self._update(everything=True)
        return True

    def broken(self) -> list[Node]:
        return [root for root in self._roots if not root.value]

    def change(self, inputs: Model) -> None:
        self._replaced = {key: self._input(key) for key in inputs}
        self._assignment.update(inputs)
        self._update(everything=False)

    def undo(self) -> None:
        """Takes back the last change."""
        self._assignment.update(self._replaced)
        for node in self._inputs + self._order:
            if node.changed == self._clock:
                node.value = node.before

    def _sort(self) -> bool:
        """Lists the nodes under the roots, arguments first."""
        self._order, self._inputs = [], []
        self._clock += 2
        opened, closed = self._clock - 1, self._clock
        stack = self._roots.copy()
        count = 0
        while stack:
            node = stack[-1]
            if node.seen < opened:
                node.seen = opened
                count += 1
                if count > MOST_NODES or _is_unusual(node.term):
                    return False
                if not node.args and node.key is None:
                    self._connect(node)
                for arg in node.args:
                    if arg.seen < opened and arg.op != ops.CONST:
                        stack.append(arg)
                continue
            stack.pop()
            if node.seen == opened and not node.term.index_width:
                (self._order if node.args else self._inputs).append(node)
            node.seen = closed
        return True

    def _node(self, term: Term) -> Node:
        node = self._nodes.get(term)
        if node is None:
            node = self._nodes[term] = Node(term)
        return node

    def _connect(self, node: Node) -> None:
        term = node.term
        if is_cell(term) or term.op == ops.VAR:
            node.key = input_key(term)
        elif term.leaf is not None:
            node.args, node.table = [self._node(term.leaf)], self._functions.values(term)
        else:
            node.args = [self._node(arg) for arg in term.args]

    def _update(self, everything: bool) -> None:
        self._clock = now = self._clock + 1
        for node in self._inputs:
            _set(node, self._input(node.key), now)
        for node in self._order:
            stale = everything or node.op == ops.SELECT
            for arg in node.args:
                if arg.changed == now:
                    stale = True
            if stale:
                _set(node, self._evaluate(node), now)

    def _input(self, key: tuple[Term, int] | None) -> int:
        assert key is not None
        return self._assignment.get(key, 0)

    def _evaluate(self, node: Node) -> int:
        args = node.args
        first = args[0].value
        if node.table:
            return node.table[first]
        if len(args) == 1:
            return evaluate.unary(node.term, first)
        if len(args) == 3:
            return evaluate.ternary(node.op, first, args[1].value, args[2].value)
        if node.op != ops.SELECT:
            return evaluate.binary(node.op, args[1].term.width, first, args[1].value)
        index = args[1].value
        holder = source(node)
        if holder.op == ops.ARRAY:
            return self._input((holder.term, index))
        return holder.args[2].value if holder.op == ops.STORE else holder.term.cells[index]

    def model(self) -> Model:
        """Only what the conjuncts read: the rest of the assignment may belong to another part of a query."""
        model: Model = {}
        for node in self._inputs + self._order:
            key = input_of(node)
            if key is not None:
                model[key] = node.value
        return model


def input_of(node: Node) -> tuple[Term, int] | None:
    """The input that a node is or, of a read, that it sees now."""
    if node.op == ops.SELECT and node.args and (holder := source(node)).op == ops.ARRAY:
        return holder.term, node.args[1].value
    return node.key


def source(read: Node) -> Node:
    """The store, table or base array that gives a read its value now."""
    array, index = read.args[0], read.args[1].value
    while array.op != ops.ARRAY:
        if array.args[1].value == index if array.op == ops.STORE else index < len(array.term.cells):
            break
        array = array.args[0]
    return array


def _is_unusual(term: Term) -> bool:
    return term.width > WIDEST or (term.index_width > 0 and term.op in (ops.FILL, ops.ITE))


def _set(node: Node, value: int, now: int) -> None:
    if value != node.value:
        node.before, node.value, node.changed = node.value, value, now

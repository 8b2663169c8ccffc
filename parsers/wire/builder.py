"""What the shim's nodes mean."""

from __future__ import annotations

from typing import Any, Final

from parsers.text.limits import Limits
from parsers.wire.lifting import lift
from rewriter.errors import InputError
from rewriter.terms import ops
from rewriter.terms.query import Query, Request
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term

# By their number on the wire, which never changes.
OPERATORS: Final = (
    ops.CONST, ops.ARRAY, ops.NOT, ops.EXTRACT, ops.SEXT, ops.AND, ops.OR, ops.XOR, ops.ADD, ops.SUB, ops.MUL,
    ops.UDIV, ops.UREM, ops.SDIV, ops.SREM, ops.CONCAT, ops.EQ, ops.ULT, ops.ULE, ops.SLT, ops.SLE, ops.ITE,
    ops.SELECT, ops.STORE, ops.ZEXT, ops.SHL, ops.LSHR, ops.ASHR,
)  # fmt: skip
_BY_CODE: Final = [(op, ops.OPERATORS[op].arity) for op in OPERATORS]


class Builder:
    """Builds only what a query reaches, so a new session does not pay for the whole list of nodes.

    Each symbolic array of the query is requested under the number of its node.
    """

    def __init__(self, terms: TermTable, limits: Limits, nodes: list[Any], verbatim: bool = False) -> None:
        self._verbatim = verbatim
        self._terms = terms
        self._limits = limits
        self.nodes = nodes
        self._built: list[Term | None] = []  # by the nodes' numbers
        self._reads: list[int] = []  # for each built node, one bit per request that it reaches
        self._requests: list[Request] = []
        self._names: set[str] = set()

    def query(self, roots: tuple[int, ...]) -> Query:
        formulas: list[Term] = []
        reads = 0
        for _ in range(len(self._built), len(self.nodes)):
            self._built.append(None)
            self._reads.append(0)
        for root in roots:
            formula = self._build(root)
            if formula.width != 1:
                raise InputError(f"node {root} is a root, but no formula")
            formulas.append(formula)
            reads |= self._reads[root]
        requests: list[Request] = []
        while reads:
            requests.append(self._requests[(reads & -reads).bit_length() - 1])
            reads &= reads - 1
        return Query(formulas[:-1], formulas[-1], None, requests)

    def _build(self, root: int) -> Term:
        if root >= len(self.nodes):
            raise InputError(f"node {root} was never sent")
        stack = [root]
        while (term := self._built[root]) is None:
            number = stack[-1]
            missing = self._try_to_build(number)
            if missing == number:
                stack.pop()
            else:
                stack.append(missing)
        return term

    def _try_to_build(self, number: int) -> int:
        """Returns the number of an operand that must be built first or, once the node is built, its own."""
        node: tuple[Any, ...] = self.nodes[number]
        head: int = node[0]
        code = head & 0xFF
        if code >= len(_BY_CODE):
            raise InputError(f"node {number} has the unknown operator {code}")
        op, arity = _BY_CODE[code]
        args: list[Term] = []
        reads = 0
        for place in range(arity, 0, -1):
            operand: int = node[place]
            if operand >= number:
                raise InputError(f"node {number} refers to a node that does not come before it")
            arg = self._built[operand]
            if arg is None:
                return operand
            args.append(arg)
            reads |= self._reads[operand]
        args.reverse()
        self._reads[number] = reads
        self._built[number] = self._term(number, op, self._limits.width(head >> 8), node, tuple(args))
        return number

    def _term(self, number: int, op: int, width: int, node: tuple[Any, ...], args: tuple[Term, ...]) -> Term:
        offset: int = node[2] if op == ops.EXTRACT else 0
        if not width or not _well_typed(op, width, args, offset):
            raise InputError(f"node {number} ({ops.OPERATORS[op].name}) has the wrong width or operands")
        if op == ops.CONST:
            low: int = node[1]
            high: int = node[2]
            return self._terms.const(width, (high << 32) | low)
        if op == ops.ARRAY:
            return self._array(number, node[1], node[2])
        if self._verbatim:
            term = self._terms.make(op, width, args, offset)
        else:
            term = lift(self._terms, op, width, args, offset)
        self._limits.depth(term.depth)
        return term

    def _array(self, number: int, name: str, cells: bytes) -> Term:
        while name in self._names:  # Two nodes are two arrays, whatever they are called.
            name += f".{number}"
        self._names.add(name)
        array = self._terms.array(name)
        if not cells:
            self._reads[number] = 1 << len(self._requests)
            self._requests.append(Request(str(number), array))
        return self._terms.table(array, cells)


def _well_typed(op: int, width: int, args: tuple[Term, ...], offset: int) -> bool:
    if not args:
        return op == ops.CONST or width == 8
    for at, arg in enumerate(args):
        if bool(arg.index_width) != (not at and op in (ops.SELECT, ops.STORE)):
            return False
    first, last = args[0].width, args[-1].width
    if op in (ops.SELECT, ops.STORE):
        return width == 8 and args[1].width == 32 and (op == ops.SELECT or last == 8)
    if op == ops.ITE:
        return first == 1 and width == args[1].width == last
    if op == ops.EXTRACT:
        return offset + width <= first
    if op in (ops.ZEXT, ops.SEXT):
        return width > first
    return (op == ops.CONCAT or first == last) and width == ops.result_width(op, first, last)

"""Z3 as the judge of what any term means, for the checking mode. It shares no code with the back ends."""

from __future__ import annotations

import operator
from typing import Any

import z3

from rewriter.terms import ops
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder

BUDGET = 3_000_000  # in Z3's own units, which are the same on every machine
_BINARY = {
    ops.AND: operator.and_, ops.OR: operator.or_, ops.XOR: operator.xor, ops.ADD: operator.add,
    ops.SUB: operator.sub, ops.MUL: operator.mul, ops.UDIV: z3.UDiv, ops.UREM: z3.URem,
    ops.SDIV: operator.truediv, ops.SREM: z3.SRem, ops.SHL: operator.lshift, ops.LSHR: z3.LShR,
    ops.ASHR: operator.rshift, ops.CONCAT: z3.Concat, ops.SELECT: z3.Select,
}  # fmt: skip
_COMPARISONS = {
    ops.EQ: operator.eq, ops.ULT: z3.ULT, ops.ULE: z3.ULE, ops.SLT: operator.lt, ops.SLE: operator.le,
}  # fmt: skip


class Oracle:
    """Its verdicts are "sat", "unsat" or, past its budget, "unknown"."""

    def __init__(self) -> None:
        self._meanings: dict[Term, Any] = {}
        self._model: Any = None  # of the last verdict that was "sat"

    def meaning(self, root: Term) -> Any:
        meanings = self._meanings
        for term in postorder([root], meanings):
            meanings[term] = _apply(term, *[meanings[arg] for arg in term.args])
        return meanings[root]

    def verdict(self, *formulas: Any, budget: int = BUDGET) -> str:
        solver = z3.Solver()
        solver.set("rlimit", budget)
        solver.add(*formulas)
        result = solver.check()
        if result == z3.sat:
            self._model = solver.model()
        return str(result)

    def decide(self, conjuncts: list[Term]) -> str:
        return self.verdict(self._all_of(conjuncts))

    def differ(self, first: list[Term], second: list[Term]) -> str:
        return "unsat" if first == second else self.verdict(self._all_of(first) != self._all_of(second))

    def extend_model(self, conjuncts: list[Term]) -> str:
        """Decides them with the inputs of the last model held at their values."""
        return self.verdict(self._model.eval(self._all_of(conjuncts)))

    def value(self, term: Term) -> int:
        return int(self._model.eval(self.meaning(term), model_completion=True).as_long())

    def cell(self, array: Term, index: int) -> int:
        return int(self._model.eval(self.meaning(array)[index], model_completion=True).as_long())

    def _all_of(self, conjuncts: list[Term]) -> Any:
        return z3.And([self.meaning(conjunct) == 1 for conjunct in conjuncts])


def bit(condition: Any) -> Any:
    return z3.If(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def _apply(term: Term, *args: Any) -> Any:
    op, width = term.op, term.width
    if op in _BINARY:
        return _BINARY[op](*args)
    if op in _COMPARISONS:
        return bit(_COMPARISONS[op](*args))
    if ops.is_tabular(op):
        array = args[0]
        for index, value in enumerate(term.cells):
            array = z3.Store(array, index, value)
        return array
    if op == ops.LOOKUP:
        cell = z3.BitVecVal(0, width)
        for index, value in enumerate(term.cells[: 1 << args[0].size()]):
            cell = z3.If(args[0] == index, z3.BitVecVal(value, width), cell)
        return cell
    others: dict[int, Any] = {
        ops.CONST: lambda: z3.BitVecVal(term.value, width),
        ops.VAR: lambda: z3.BitVec(f"v{term.id}", width),
        ops.ARRAY: lambda: z3.Array(f"a{term.id}", z3.BitVecSort(term.index_width), z3.BitVecSort(width)),
        ops.NOT: lambda a: ~a,
        ops.EXTRACT: lambda a: z3.Extract(term.offset + width - 1, term.offset, a),
        ops.ZEXT: lambda a: z3.ZeroExt(width - a.size(), a),
        ops.SEXT: lambda a: z3.SignExt(width - a.size(), a),
        ops.ITE: lambda p, a, b: z3.If(p == 1, a, b),
        ops.WINDOW: lambda a, low, high: z3.If(z3.And(z3.ULE(low, a), z3.ULE(a, high)), a, low),
        ops.FILL: lambda a: z3.K(z3.BitVecSort(term.index_width), a),
        ops.STORE: z3.Store,
    }
    return others[op](*args)

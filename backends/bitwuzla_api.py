"""Bitwuzla, through its Python module."""

from __future__ import annotations

from typing import Any

import bitwuzla
from bitwuzla import Kind

from backends.base import Backend
from rewriter import ops
from rewriter.errors import UndecidedError
from rewriter.terms import Term

_LOGIC = {
    ops.NOT: Kind.NOT, ops.AND: Kind.AND, ops.OR: Kind.OR, ops.XOR: Kind.XOR, ops.EQ: Kind.EQUAL,
    ops.ITE: Kind.ITE,
}  # fmt: skip
_OPERATORS = {
    ops.NOT: Kind.BV_NOT, ops.AND: Kind.BV_AND, ops.OR: Kind.BV_OR, ops.XOR: Kind.BV_XOR,
    ops.ADD: Kind.BV_ADD,
    ops.SUB: Kind.BV_SUB, ops.MUL: Kind.BV_MUL, ops.UDIV: Kind.BV_UDIV, ops.UREM: Kind.BV_UREM,
    ops.SDIV: Kind.BV_SDIV, ops.SREM: Kind.BV_SREM, ops.SHL: Kind.BV_SHL, ops.LSHR: Kind.BV_SHR,
    ops.ASHR: Kind.BV_ASHR, ops.CONCAT: Kind.BV_CONCAT, ops.EQ: Kind.EQUAL, ops.ULT: Kind.BV_ULT,
    ops.ULE: Kind.BV_ULE, ops.SLT: Kind.BV_SLT, ops.SLE: Kind.BV_SLE, ops.ITE: Kind.ITE,
    ops.SELECT: Kind.ARRAY_SELECT, ops.STORE: Kind.ARRAY_STORE, ops.ZEXT: Kind.BV_ZERO_EXTEND,
    ops.SEXT: Kind.BV_SIGN_EXTEND,
}  # fmt: skip


class Bitwuzla(Backend):
    def __init__(self) -> None:
        super().__init__()
        self._manager = bitwuzla.TermManager()
        self._options = bitwuzla.Options()
        self._options.set(bitwuzla.Option.PRODUCE_MODELS, True)
        # Abstracting wide products costs many rounds on the overflow checks that KLEE's queries are full of.
        self._options.set(bitwuzla.Option.ABSTRACTION, False)
        self._solver: Any = None

    def constant(self, width: int, value: int) -> Any:
        return self._manager.mk_bv_value(self._manager.mk_bv_sort(width), f"{value:b}", 2)

    def truth(self, value: bool) -> Any:
        return self._manager.mk_true() if value else self._manager.mk_false()

    def declare(self, term: Term) -> Any:
        sort = self._manager.mk_bv_sort(term.width)
        if term.domain:
            sort = self._manager.mk_array_sort(self._manager.mk_bv_sort(term.domain), sort)
        return self._manager.mk_const(sort)

    def logic(self, op: int, args: list[Any]) -> Any:
        return self._manager.mk_term(_LOGIC[op], args)

    def operate(self, op: int, width: int, inner: int, offset: int, args: list[Any]) -> Any:
        if op == ops.EXTRACT:
            return self._manager.mk_term(Kind.BV_EXTRACT, args, [offset + width - 1, offset])
        return self._manager.mk_term(
            _OPERATORS[op], args, [width - inner] if op in (ops.ZEXT, ops.SEXT) else []
        )

    def check(self, conjuncts: list[Term], has_arrays: bool) -> bool:
        self._solver = bitwuzla.Bitwuzla(self._manager, self._options)
        for conjunct in conjuncts:
            self._solver.assert_formula(self.translator.formula(conjunct))
        result = self._solver.check_sat()
        if result == bitwuzla.Result.UNKNOWN:
            raise UndecidedError("Bitwuzla gave up")
        return bool(result == bitwuzla.Result.SAT)

    def read(self, term: Term) -> int:
        return int(self._solver.get_value(self.translator.vector(term)).value(2), 2)

    def version(self) -> str:
        return str(bitwuzla.version())

    def close(self) -> None:
        self._solver = None
        self.translator.done.clear()

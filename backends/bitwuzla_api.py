"""Bitwuzla, through its Python module."""

from __future__ import annotations

import re
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from backends.base import FAST_EXTRA, Backend
from rewriter.errors import SolverMissingError, UndecidedError
from rewriter.terms import ops
from rewriter.terms.term import Term

_FIRST_SOUND = [0, 10]  # 0.9 finds satisfiable sums of shifts unsatisfiable, and no check of ours sees that.
_LOGIC = {ops.NOT: "NOT", ops.AND: "AND", ops.OR: "OR", ops.XOR: "XOR", ops.EQ: "EQUAL", ops.ITE: "ITE"}
_OPERATORS = {op: f"BV_{name.removeprefix('bv').upper()}" for name, op in ops.SMTLIB.items()} | {
    ops.NOT: "BV_NOT", ops.LSHR: "BV_SHR", ops.CONCAT: "BV_CONCAT", ops.EQ: "EQUAL", ops.ITE: "ITE",
    ops.SELECT: "ARRAY_SELECT", ops.STORE: "ARRAY_STORE", ops.ZEXT: "BV_ZERO_EXTEND",
    ops.SEXT: "BV_SIGN_EXTEND", ops.EXTRACT: "BV_EXTRACT",
}  # fmt: skip


class Bitwuzla(Backend):
    how_to_get = FAST_EXTRA
    whole_arrays = True

    @staticmethod
    def locate(solver: str) -> str | None:
        spec = find_spec("bitwuzla")
        return spec.origin if spec else None

    def __init__(self, location: str) -> None:
        super().__init__(location)
        self._api = import_module("bitwuzla")
        if [int(part) for part in re.findall(r"\d+", self.version())] < _FIRST_SOUND:
            raise SolverMissingError(
                f"Bitwuzla {self.version()} is not used, since versions before 0.10 answer unsat wrongly; "
                "run: pip install --upgrade bitwuzla"
            )
        self._logic = {op: self._api.Kind[name] for op, name in _LOGIC.items()}
        self._operators = {op: self._api.Kind[name] for op, name in _OPERATORS.items()}
        self._manager = self._api.TermManager()
        self._options = self._api.Options()
        self._options.set(self._api.Option.PRODUCE_MODELS, True)
        # Abstracting wide products costs many rounds on the overflow checks that KLEE's queries are full of.
        self._options.set(self._api.Option.ABSTRACTION, False)
        self._solver: Any = None

    def constant(self, width: int, value: int) -> Any:
        return self._manager.mk_bv_value(self._manager.mk_bv_sort(width), f"{value:b}", 2)

    def truth(self, value: bool) -> Any:
        return self._manager.mk_true() if value else self._manager.mk_false()

    def declare(self, term: Term) -> Any:
        sort = self._manager.mk_bv_sort(term.width)
        if term.index_width:
            sort = self._manager.mk_array_sort(self._manager.mk_bv_sort(term.index_width), sort)
        return self._manager.mk_const(sort)

    def logic(self, op: int, args: list[Any]) -> Any:
        return self._manager.mk_term(self._logic[op], args)

    def operate(self, op: int, width: int, inner: int, offset: int, args: list[Any]) -> Any:
        if op == ops.FILL:
            sort = self._manager.mk_array_sort(*map(self._manager.mk_bv_sort, (offset, width)))
            return self._manager.mk_const_array(sort, args[0])
        if op == ops.EXTRACT:
            return self._manager.mk_term(self._operators[op], args, [offset + width - 1, offset])
        indices = [width - inner] if op in (ops.ZEXT, ops.SEXT) else []
        return self._manager.mk_term(self._operators[op], args, indices)

    def check(self, conjuncts: list[Term], has_arrays: bool) -> bool:
        self._solver = self._api.Bitwuzla(self._manager, self._options)
        for conjunct in conjuncts:
            self._solver.assert_formula(self.translator.formula(conjunct))
        result = self._solver.check_sat()
        if result == self._api.Result.UNKNOWN:
            raise UndecidedError("Bitwuzla gave up")
        return bool(result == self._api.Result.SAT)

    def read(self, term: Term) -> int:
        return int(self._solver.get_value(self.translator.vector(term)).value(2), 2)

    def version(self) -> str:
        return str(self._api.version())

"""The term protocol for Z3. It calls Z3's C API, since the operators of `z3` cost several times as much."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, TypeAlias

import z3

Term: TypeAlias = Any  # A `z3.BitVecRef` or `z3.BoolRef`; `z3` has no type annotations.

QUESTION_MILLISECONDS: Final = 2000

_VECTOR_MAKERS: Final = {
    "ite": z3.Z3_mk_ite, "bvadd": z3.Z3_mk_bvadd, "bvsub": z3.Z3_mk_bvsub, "concat": z3.Z3_mk_concat,
}  # fmt: skip
_CONDITION_MAKERS: Final = {
    "not": z3.Z3_mk_not, "=": z3.Z3_mk_eq, "bvult": z3.Z3_mk_bvult, "bvule": z3.Z3_mk_bvule,
}  # fmt: skip
_WRAPPERS: Final = {z3.Z3_BV_SORT: z3.BitVecRef, z3.Z3_BOOL_SORT: z3.BoolRef}
_OPERATORS: Final = {
    z3.Z3_OP_ITE: "ite", z3.Z3_OP_NOT: "not", z3.Z3_OP_AND: "and", z3.Z3_OP_OR: "or", z3.Z3_OP_EQ: "=",
    z3.Z3_OP_DISTINCT: "distinct", z3.Z3_OP_ULT: "bvult", z3.Z3_OP_ULEQ: "bvule", z3.Z3_OP_UGT: "bvugt",
    z3.Z3_OP_UGEQ: "bvuge", z3.Z3_OP_SLT: "bvslt", z3.Z3_OP_SLEQ: "bvsle", z3.Z3_OP_SGT: "bvsgt",
    z3.Z3_OP_SGEQ: "bvsge", z3.Z3_OP_BADD: "bvadd", z3.Z3_OP_BSUB: "bvsub", z3.Z3_OP_BMUL: "bvmul",
    z3.Z3_OP_BNEG: "bvneg", z3.Z3_OP_BNOT: "bvnot", z3.Z3_OP_BAND: "bvand", z3.Z3_OP_BOR: "bvor",
    z3.Z3_OP_BXOR: "bvxor", z3.Z3_OP_BUDIV: "bvudiv", z3.Z3_OP_BUREM: "bvurem", z3.Z3_OP_BSDIV: "bvsdiv",
    z3.Z3_OP_BSREM: "bvsrem", z3.Z3_OP_BSHL: "bvshl", z3.Z3_OP_BLSHR: "bvlshr", z3.Z3_OP_BASHR: "bvashr",
    z3.Z3_OP_CONCAT: "concat", z3.Z3_OP_EXTRACT: "extract", z3.Z3_OP_ZERO_EXT: "zero_extend",
    z3.Z3_OP_SIGN_EXT: "sign_extend",
}  # fmt: skip


class Z3Terms:
    """Terms of Z3's main context."""

    def __init__(self) -> None:
        self._context = z3.main_ctx()
        self._bytes: dict[int, Term] = {}
        self._solver: Any = None
        self._asserted: list[Term] = []  # One scope each, so that the next path keeps the shared ones.

    def width(self, term: Term) -> int:
        if not isinstance(term, z3.BitVecRef | z3.BoolRef):
            raise TypeError(f"expected a Z3 bit-vector or Boolean, not {type(term).__name__}")
        if term.ctx is not self._context:
            raise TypeError("the term belongs to another Z3 context than the main one")
        if isinstance(term, z3.BoolRef):
            return 0
        context = self._context.ref()
        return int(z3.Z3_get_bv_sort_size(context, z3.Z3_get_sort(context, term.ast)))

    def identity(self, term: Term) -> int:
        return int(z3.Z3_get_ast_id(self._context.ref(), term.ast))

    def constant(self, value: int, width: int) -> Term:
        if width == 8:
            if value not in self._bytes:
                self._bytes[value] = z3.BitVecVal(value, 8)
            return self._bytes[value]
        if width <= 8192:
            return z3.BitVecVal(value, width)
        # Z3 takes numbers as decimal text, and Python refuses to print very long ones.
        half = width // 2
        high, low = self.constant(value >> half, width - half), self.constant(value % (1 << half), half)
        return self.apply("concat", high, low)

    def fresh(self, width: int) -> Term:
        return z3.FreshConst(z3.BitVecSort(width), "uninitialized")

    def extract(self, term: Term, low: int, width: int) -> Term:
        return z3.BitVecRef(
            z3.Z3_mk_extract(self._context.ref(), low + width - 1, low, term.ast), self._context
        )

    def apply(self, operator: str, *operands: Term) -> Term:
        context, asts = self._context, [operand.ast for operand in operands]
        if operator in _VECTOR_MAKERS:
            return z3.BitVecRef(_VECTOR_MAKERS[operator](context.ref(), *asts), context)
        if operator in _CONDITION_MAKERS:
            return z3.BoolRef(_CONDITION_MAKERS[operator](context.ref(), *asts), context)
        make = {"and": z3.Z3_mk_and, "or": z3.Z3_mk_or}[operator]
        return z3.BoolRef(make(context.ref(), len(asts), (z3.Ast * len(asts))(*asts)), context)

    def parts(self, term: Term) -> tuple[str, int, Sequence[Term]]:
        context = self._context.ref()
        if not z3.Z3_is_app(context, term.ast):
            return "", 0, ()  # A quantifier.
        declaration = z3.Z3_get_app_decl(context, term.ast)
        kind = z3.Z3_get_decl_kind(context, declaration)
        if kind == z3.Z3_OP_BNUM:
            return "constant", int(z3.Z3_get_numeral_binary_string(context, term.ast), 2), ()
        if kind not in _OPERATORS:
            return "", 0, ()
        operands = []
        for place in range(z3.Z3_get_app_num_args(context, term.ast)):
            operand = z3.Z3_get_app_arg(context, term.ast, place)
            wrapper = _WRAPPERS.get(z3.Z3_get_sort_kind(context, z3.Z3_get_sort(context, operand)))
            if wrapper is None:
                return "", 0, ()  # An equality in some other theory.
            operands.append(wrapper(operand, self._context))
        low = z3.Z3_get_decl_int_parameter(context, declaration, 1) if kind == z3.Z3_OP_EXTRACT else 0
        return _OPERATORS[kind], low, operands

    def witness(self, term: Term, constraints: Sequence[Term], condition: Term) -> int | None:
        solver = self._solver_with([*constraints, condition])
        result = solver.check()
        if result == z3.unsat:
            return None
        value = solver.model().eval(term, model_completion=True) if result == z3.sat else None
        if not isinstance(value, z3.BitVecNumRef):
            raise TimeoutError(f"Z3 gave up: {solver.reason_unknown()}")
        return int(value.as_long())

    def _solver_with(self, constraints: list[Term]) -> Any:
        if self._solver is None:
            self._solver = z3.SimpleSolver()
            # Z3 would take Ctrl-C for itself, and that would pass for a timeout.
            self._solver.set(timeout=QUESTION_MILLISECONDS, ctrl_c=False)
        kept = 0
        while kept < min(len(constraints), len(self._asserted)) and constraints[kept] is self._asserted[kept]:
            kept += 1
        self._solver.pop(len(self._asserted) - kept)
        del self._asserted[kept:]
        for constraint in constraints[kept:]:
            self._solver.push()
            self._asserted.append(constraint)
            self._solver.add(constraint)
        return self._solver

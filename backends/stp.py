"""STP, through `libstp`: there is no Python package for it."""

from __future__ import annotations

import os
from typing import Any

from backends import search_path
from backends.base import Backend
from backends.native import Library, signature_of
from backends.stp_location import find_libstp
from rewriter.errors import UndecidedError
from rewriter.terms import ops
from rewriter.terms.term import Term

_LOGIC = {ops.NOT: "not", ops.AND: "and", ops.OR: "or", ops.XOR: "xor", ops.EQ: "iff", ops.ITE: "ite"}
_PLAIN = {
    ops.NOT: "bvNot", ops.AND: "bvAnd", ops.OR: "bvOr", ops.XOR: "bvXor", ops.CONCAT: "bvConcat",
    ops.EQ: "eq", ops.ULT: "bvLt", ops.ULE: "bvLe", ops.SLT: "sbvLt", ops.SLE: "sbvLe", ops.ITE: "ite",
    ops.SELECT: "read", ops.STORE: "write",
}  # fmt: skip
_WITH_WIDTH = {
    ops.ADD: "bvPlus", ops.SUB: "bvMinus", ops.MUL: "bvMult", ops.UDIV: "bvDiv", ops.UREM: "bvMod",
    ops.SDIV: "sbvDiv", ops.SREM: "sbvRem", ops.SHL: "bvLeftShiftExpr", ops.LSHR: "bvRightShiftExpr",
    ops.ASHR: "bvSignedRightShiftExpr",
}  # fmt: skip
_INVALID, _VALID = 0, 1


class Stp(Backend):
    """STP has global state: a process may have one of these open at a time."""

    likes_as_read = True
    how_to_get = (
        "build it as https://github.com/stp/stp describes, then put `stp` or `klee` on the PATH "
        "or set MEMSIGHT_LIBSTP to libstp.so"
    )
    tables_as_stores = True

    @staticmethod
    def locate(solver: str) -> str | None:
        given = os.environ.get("MEMSIGHT_LIBSTP")
        return search_path.existing(given) if given else find_libstp()

    def __init__(self, location: str) -> None:
        super().__init__(location)
        self._library = Library(location)
        self._checker = self._library.function("vc_createValidityChecker", "p")()
        bind = self._bind
        self._logic = {op: bind(f"{name}Expr", signature_of(op)) for op, name in _LOGIC.items()}
        self._plain = {op: bind(f"{name}Expr", signature_of(op)) for op, name in _PLAIN.items()}
        self._with_width = {op: bind(f"{name}Expr", "pipp") for op, name in _WITH_WIDTH.items()}
        self._small_constant = bind("bvConstExprFromLL", "piq")
        self._extract = bind("bvExtract", "ppii")
        self._sign_extend = bind("bvSignExtend", "ppi")
        self._vector_type = bind("bvType", "pi")
        self._variable = bind("varExpr", "psp")
        self._assert = bind("assertFormula", "-p")
        self._query = bind("query", "ip")
        self._push, self._pop = bind("push", "-"), bind("pop", "-")
        self._counterexample = bind("getCounterExample", "pp")
        self._small_value = self._library.function("getBVUnsignedLongLong", "qp")
        self._delete = self._library.function("vc_DeleteExpr", "-p")
        bind("setInterfaceFlags", "-ii")(0, 0)  # EXPRDELETE off: handles last until the process ends.
        self._values: dict[Any, int] = {}  # of the handles that are constants
        self._false = self.truth(False)
        self._push()

    def _bind(self, name: str, signature: str) -> Any:
        return self._library.method(self._checker, f"vc_{name}", signature)

    def constant(self, width: int, value: int) -> Any:
        if width <= 64:
            handle = self._small_constant(width, value)
            self._values[handle] = value
            return handle
        return self._bind("bvConstExprFromStr", "ps")(f"{value:0{width}b}".encode())

    def truth(self, value: bool) -> Any:
        return self._bind("trueExpr" if value else "falseExpr", "p")()

    def declare(self, term: Term) -> Any:
        sort = self._vector_type(term.width)
        if term.index_width:
            index_sort = self._vector_type(term.index_width)
            sort = self._bind("arrayType", "ppp")(index_sort, sort)
        return self._variable(b"v%d" % term.id, sort)

    def logic(self, op: int, args: list[Any]) -> Any:
        return self._logic[op](*args)

    def operate(self, op: int, width: int, inner: int, offset: int, args: list[Any]) -> Any:
        if op in self._plain:
            return self._plain[op](*args)
        if op == ops.EXTRACT:
            return self._extract(args[0], offset + width - 1, offset)
        if op == ops.ZEXT:
            return self._plain[ops.CONCAT](self.constant(width - inner, 0), args[0])
        if op == ops.SEXT:
            return self._sign_extend(args[0], width)
        if self.as_read and op == ops.MUL and self._values.get(args[0]):
            return self._multiple(args[1], width, self._values[args[0]])
        return self._with_width[op](width, *args)

    def _multiple(self, x: Any, width: int, factor: int) -> Any:
        """As shifts of x, added and subtracted. KLEE spells it so, and STP then simplifies it differently."""
        total = self.constant(width, 0)
        # The non-adjacent form: 3c - c is 2c, and the bits in which 3c and c differ are its signed digits.
        for shift in reversed(range(width)):
            plus, minus = (3 * factor >> shift + 1) & 1, (factor >> shift + 1) & 1
            if plus != minus:
                shifted = self.operate(ops.SHL, width, width, 0, [x, self.constant(width, shift)])
                total = self.operate(ops.ADD if plus else ops.SUB, width, width, 0, [total, shifted])
        return total

    def check(self, conjuncts: list[Term], has_arrays: bool) -> bool:
        formulas = [self.translator.formula(conjunct) for conjunct in conjuncts]
        if not self.as_read:  # KLEE takes CryptoMiniSat, as STP does, wherever it is built in.
            self._bind("useMinisat", "b")()  # It starts fastest, which is what many small queries need.
        self._pop()  # Only now, as the last model lasted until here.
        self._push()
        for formula in formulas:
            self._assert(formula)
        status = self._query(self._false)
        if status not in (_INVALID, _VALID):
            raise UndecidedError(f"STP gave no answer (status {status})")
        return bool(status == _INVALID)

    def read(self, term: Term) -> int:
        whole, value = self.translator.vector(term), 0
        for low in range(0, term.width, 64):
            bits = min(64, term.width - low)
            part = whole if term.width <= 64 else self.operate(ops.EXTRACT, bits, 0, low, [whole])
            constant = self._counterexample(part)
            value |= self._small_value(constant) << low
            self._delete(constant)
        return value

    def version(self) -> str:
        return str(self._library.function("get_git_version_tag", "s")().decode())

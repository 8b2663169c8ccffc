"""Z3, through its C API: the `z3` module takes longer to import than a small log takes to solve."""

from __future__ import annotations

import ctypes
from typing import Any

from backends import search_path
from backends.base import Backend
from backends.native import Library, signature_of
from rewriter.errors import UndecidedError
from rewriter.terms import ops
from rewriter.terms.term import Term

_OPERATORS = {op: name for name, op in ops.SMTLIB.items()} | {
    ops.NOT: "bvnot", ops.CONCAT: "concat", ops.EQ: "eq", ops.ITE: "ite", ops.SELECT: "select",
    ops.STORE: "store",
}  # fmt: skip
_LOGIC = {ops.NOT: "not", ops.XOR: "xor", ops.EQ: "eq", ops.ITE: "ite"}
_Pair = ctypes.c_void_p * 2


class Z3(Backend):
    how_to_get = "pip install z3-solver"
    whole_arrays = True
    likes_as_read = True
    strategies = 2  # Plain bit-blasting starts several times faster than what Z3 itself does for the logic.

    @staticmethod
    def locate(solver: str) -> str | None:
        return search_path.in_package("z3", "libz3")

    def __init__(self, location: str) -> None:
        super().__init__(location)
        self._library = Library(location, "Z3_")
        config = self._library.function("mk_config", "p")()
        # In a context without reference counts, terms are never freed.
        self._context = self._library.function("mk_context", "pp")(config)
        self._library.function("del_config", "-p")(config)
        self._functions: dict[str, Any] = {}
        self._call("set_error_handler", "-p", None)
        bind = self._bind
        self._operators = {op: bind(f"mk_{name}", signature_of(op)) for op, name in _OPERATORS.items()}
        self._logic = {op: bind(f"mk_{name}", signature_of(op)) for op, name in _LOGIC.items()}
        self._symbols = 0
        self._model: int | None = None
        self._tactic = self._sequence(b"simplify", b"bit-blast", b"sat")

    def _bind(self, name: str, signature: str) -> Any:
        return self._library.method(self._context, name, signature)

    def _call(self, name: str, signature: str, *args: Any) -> Any:
        function = self._functions.get(name)
        if function is None:
            function = self._functions[name] = self._bind(name, signature)
        return function(*args)

    def _sequence(self, *names: bytes) -> Any:
        whole = None
        for name in names:
            tactic = self._call("mk_tactic", "ps", name)
            self._call("tactic_inc_ref", "-p", tactic)
            whole = tactic if whole is None else self._call("tactic_and_then", "ppp", whole, tactic)
            self._call("tactic_inc_ref", "-p", whole)
        return whole

    def _sort(self, width: int) -> Any:
        return self._call("mk_bv_sort", "pu", width)

    def constant(self, width: int, value: int) -> Any:
        if width <= 64:
            return self._call("mk_unsigned_int64", "pqp", value, self._sort(width))
        bits = (ctypes.c_bool * width)(*[bool((value >> place) & 1) for place in range(width)])
        return self._call("mk_bv_numeral", "pup", width, bits)

    def truth(self, value: bool) -> Any:
        return self._call("mk_true" if value else "mk_false", "p")

    def declare(self, term: Term) -> Any:
        sort = self._sort(term.width)
        if term.index_width:
            sort = self._call("mk_array_sort", "ppp", self._sort(term.index_width), sort)
        self._symbols += 1
        return self._call("mk_const", "ppp", self._call("mk_int_symbol", "pi", self._symbols), sort)

    def logic(self, op: int, args: list[Any]) -> Any:
        if op in (ops.AND, ops.OR):
            return self._call("mk_and" if op == ops.AND else "mk_or", "pup", 2, _Pair(*args))
        return self._logic[op](*args)

    def operate(self, op: int, width: int, inner: int, offset: int, args: list[Any]) -> Any:
        if op == ops.FILL:
            return self._call("mk_const_array", "ppp", self._sort(offset), args[0])
        if op == ops.EXTRACT:
            return self._call("mk_extract", "puup", offset + width - 1, offset, args[0])
        if op in (ops.ZEXT, ops.SEXT):
            extension = "mk_zero_ext" if op == ops.ZEXT else "mk_sign_ext"
            return self._call(extension, "pup", width - inner, args[0])
        return self._operators[op](*args)

    def check(self, conjuncts: list[Term], has_arrays: bool) -> bool:
        call = self._call
        formulas = [self.translator.formula(conjunct) for conjunct in conjuncts]
        if self._model:
            call("model_dec_ref", "-p", self._model)
            self._model = None
        solver = self._new_solver(has_arrays)
        call("solver_inc_ref", "-p", solver)
        try:
            for formula in formulas:
                call("solver_assert", "-pp", solver, formula)
                if call("get_error_code", "i"):  # Going on without the conjunct would answer another query.
                    raise UndecidedError("Z3 refused a conjunct")
            status = call("solver_check", "ip", solver)
            if not status:
                reason = call("solver_get_reason_unknown", "sp", solver).decode()
                raise UndecidedError(f"Z3 gave up: {reason}")
            if status > 0:
                self._model = call("solver_get_model", "pp", solver)
                call("model_inc_ref", "-p", self._model)
        finally:
            call("solver_dec_ref", "-p", solver)
        return bool(status > 0)

    def _new_solver(self, has_arrays: bool) -> Any:
        call = self._call
        if self.strategy:
            logic = call("mk_string_symbol", "ps", b"QF_ABV" if has_arrays else b"QF_BV")
            return call("mk_solver_for_logic", "pp", logic)
        return call("mk_solver", "p") if has_arrays else call("mk_solver_from_tactic", "pp", self._tactic)

    def read(self, term: Term) -> int:
        asked, result = self.translator.vector(term), ctypes.c_void_p()
        self._call("model_eval", "bppbp", self._model, asked, True, ctypes.byref(result))
        return int(self._call("get_numeral_binary_string", "sp", result), 2)

    def version(self) -> str:
        return str(self._library.function("get_full_version", "s")().decode().removeprefix("Z3 "))

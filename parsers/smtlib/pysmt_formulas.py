"""pySMT formulas in, by way of SMT-LIB text, and out. They belong to pySMT's current environment."""

from __future__ import annotations

from typing import Any

from pysmt import typing as sorts
from pysmt.environment import get_env
from pysmt.fnode import FNode
from pysmt.smtlib.printers import to_smtlib

from rewriter.encode.target import Target
from rewriter.encode.translate import Translator
from rewriter.errors import InputError
from rewriter.terms import ops
from rewriter.terms.term import Term

_LOGIC = {ops.NOT: "Not", ops.AND: "And", ops.OR: "Or", ops.XOR: "Xor", ops.EQ: "Iff", ops.ITE: "Ite"}
_OPERATORS = {
    ops.NOT: "BVNot", ops.AND: "BVAnd", ops.OR: "BVOr", ops.XOR: "BVXor", ops.ADD: "BVAdd", ops.SUB: "BVSub",
    ops.MUL: "BVMul", ops.UDIV: "BVUDiv", ops.UREM: "BVURem", ops.SDIV: "BVSDiv", ops.SREM: "BVSRem",
    ops.SHL: "BVLShl", ops.LSHR: "BVLShr", ops.ASHR: "BVAShr", ops.CONCAT: "BVConcat", ops.EQ: "Equals",
    ops.ULT: "BVULT", ops.ULE: "BVULE", ops.SLT: "BVSLT", ops.SLE: "BVSLE", ops.ITE: "Ite",
    ops.SELECT: "Select", ops.STORE: "Store", ops.ZEXT: "BVZExt", ops.SEXT: "BVSExt",
}  # fmt: skip


def script_of(formula: Any) -> tuple[str, dict[str, Any]]:
    """A script that asks for a model of `formula`, and the symbol behind each name in it.

    Symbols get names of our own there, since pySMT allows names that SMT-LIB cannot write.
    """
    if not isinstance(formula, FNode):
        raise InputError(f"expected a pySMT formula, not {type(formula).__name__}")
    manager = get_env().formula_manager
    symbols: dict[str, Any] = {}
    stand_ins: dict[Any, Any] = {}
    lines: list[str] = []
    for number, symbol in enumerate(sorted(formula.get_free_variables(), key=FNode.symbol_name)):
        sort = symbol.symbol_type()
        name = f"memsight.{number}.{''.join(c if c.isalnum() else '_' for c in str(sort))}"
        symbols[name] = symbol
        if not sort.is_function_type():
            stand_ins[symbol] = manager.Symbol(name, sort)
        lines.append(f"(declare-fun {name} {sort.as_smtlib()})")
    lines += [
        f"(assert {to_smtlib(formula.substitute(stand_ins), daggify=True)})",
        "(check-sat)",
        "(get-model)",
    ]
    return "\n".join(lines), symbols


class FormulaBuilder(Target):
    def __init__(self, symbols: dict[str, Any]) -> None:
        self._manager = get_env().formula_manager
        self._symbols = symbols

    def conjunction(self, conjuncts: list[Term]) -> Any:
        translator = Translator(self)
        return self._manager.And([translator.formula(conjunct) for conjunct in conjuncts])

    def constant(self, width: int, value: int) -> Any:
        return self._manager.BV(value, width)

    def truth(self, value: bool) -> Any:
        return self._manager.Bool(value)

    def declare(self, term: Term) -> Any:
        sort = sorts.BVType(term.width)
        if term.index_width:
            sort = sorts.ArrayType(sorts.BVType(term.index_width), sort)
        symbol = self._symbols.get(term.name)
        if symbol is not None and symbol.symbol_type().is_bool_type():
            return self._manager.Ite(symbol, self.constant(1, 1), self.constant(1, 0))
        if symbol is not None and symbol.symbol_type() == sort:
            return symbol
        array, _, place = term.name.rpartition(".")
        hint = f"{self._symbols[array].symbol_name()}.{place}" if array in self._symbols else "memsight"
        return self._manager.FreshSymbol(sort, hint.replace("%", "%%") + "_%d")

    def logic(self, op: int, args: list[Any]) -> Any:
        return getattr(self._manager, _LOGIC[op])(*args)

    def operate(self, op: int, width: int, inner: int, offset: int, args: list[Any]) -> Any:
        if op == ops.EXTRACT:
            return self._manager.BVExtract(args[0], offset, offset + width - 1)
        extension = [width - inner] if op in (ops.ZEXT, ops.SEXT) else []
        return getattr(self._manager, _OPERATORS[op])(*args, *extension)

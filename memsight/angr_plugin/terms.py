"""claripy's terms: the protocol through which MemSight memory builds them, and shared helpers."""

from __future__ import annotations

import operator as python
from collections.abc import Callable, Sequence
from typing import Any, Final, TypeAlias

from angr import claripy
from angr.errors import SimSolverError, SimUnsatError

import memsight.angr_plugin.comparisons  # noqa: F401

Term: TypeAlias = Any  # A claripy BV or Bool.

_MAKERS: Final[dict[str, Callable[..., Term]]] = {
    "ite": claripy.If, "not": claripy.Not, "and": claripy.And, "or": claripy.Or, "=": python.eq,
    "bvult": claripy.ULT, "bvule": claripy.ULE, "bvadd": python.add, "bvsub": python.sub,
    "concat": claripy.Concat,
}  # fmt: skip
_OPERATORS: Final = {
    "If": "ite", "Not": "not", "And": "and", "Or": "or", "__eq__": "=", "__ne__": "distinct", "ULT": "bvult",
    "ULE": "bvule", "UGT": "bvugt", "UGE": "bvuge", "SLT": "bvslt", "SLE": "bvsle", "SGT": "bvsgt",
    "SGE": "bvsge", "__add__": "bvadd", "__sub__": "bvsub", "__mul__": "bvmul", "__neg__": "bvneg",
    "__invert__": "bvnot", "__and__": "bvand", "__or__": "bvor", "__xor__": "bvxor", "__floordiv__": "bvudiv",
    "__mod__": "bvurem", "__lshift__": "bvshl", "LShR": "bvlshr", "__rshift__": "bvashr", "Concat": "concat",
}  # fmt: skip
_EXTENSIONS: Final = {"ZeroExt": "zero_extend", "SignExt": "sign_extend"}


def is_converted(state: Any) -> bool:
    """Whether `use` has put the state on MemSight memory."""
    return hasattr(state.plugins.get("memory"), "overlay")


def resized(value: Term, bits: int) -> Term:
    return value.zero_extend(bits - len(value)) if len(value) < bits else value[bits - 1 : 0]


class ClaripyTerms:
    """Terms of one angr state, whose solver holds the path constraints already."""

    def __init__(self, state: Any) -> None:
        self._state = state

    def width(self, term: Term) -> int:
        if not isinstance(term, claripy.ast.BV | claripy.ast.Bool):
            raise TypeError(f"expected a claripy BV or Bool, not {type(term).__name__}")
        return len(term) if isinstance(term, claripy.ast.BV) else 0

    def identity(self, term: Term) -> int:
        return int(term.hash())  # claripy interns by this number, and unlike `id` it survives pickling.

    def constant(self, value: int, width: int) -> Term:
        return claripy.BVV(value, width)

    def fresh(self, width: int) -> Term:
        return self._state.solver.Unconstrained("mem_uninitialized", width)

    def extract(self, term: Term, low: int, width: int) -> Term:
        return claripy.Extract(low + width - 1, low, term)

    def apply(self, operator: str, *operands: Term) -> Term:
        return _MAKERS[operator](*operands)

    def parts(self, term: Term) -> tuple[str, int, Sequence[Term]]:
        name, arguments = term.op, term.args
        if name == "BVV" and not term.annotations:  # As a plain number it would lose them.
            return "constant", arguments[0], ()
        if name == "Extract":
            return "extract", arguments[1], arguments[2:]
        if name in _EXTENSIONS:
            return _EXTENSIONS[name], 0, arguments[1:]
        if name in _OPERATORS and isinstance(arguments[-1], claripy.ast.BV | claripy.ast.Bool):
            return _OPERATORS[name], 0, arguments
        return "", 0, ()

    def solver(self) -> Any:
        """To ask when a term will rely on the answer. It lacks the preconstraints, which may be removed."""
        return self._state.memory.overlay.premises.solver(self._state)

    def witness(self, term: Term, constraints: Sequence[Term], condition: Term) -> int | None:
        premises, never = self._state.memory.overlay.premises, claripy.Not(condition)
        if self.identity(never) in premises.facts:
            return None
        solver = self.solver()
        try:
            if term.symbolic:
                return int(solver.eval(term, extra_constraints=(condition,)))
            if solver.satisfiable(extra_constraints=(condition,)):  # `eval` would not look at the condition.
                return int(term.concrete_value)
        except SimUnsatError:
            pass
        except (SimSolverError, claripy.errors.ClaripySolverInterruptError) as error:
            raise TimeoutError(str(error)) from error
        premises.add(never)
        return None

    def allows(self, condition: Term) -> bool:
        """False only if `condition` never holds, which a term may then rely on."""
        try:
            return self.witness(self.constant(0, 1), (), condition) is not None
        except TimeoutError:
            return True

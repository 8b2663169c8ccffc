"""Keeps claripy from a wrong rewrite: it takes `(x & 3) == 7`, and `(x & 3) + 1 == 0`, for `x[1:0] == 3`.

A term has no state, so this holds for the whole process. It changes only comparisons that can never hold.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from angr import claripy


def _number(term: Any) -> int | None:
    if isinstance(term, int):
        return term
    return int(term.args[0]) if getattr(term, "op", "") == "BVV" else None


def _cannot_be(term: Any, number: int) -> bool:
    """True only if `term` is a masked value, perhaps widened or moved, that never equals `number`."""
    number %= 1 << len(term)
    if term.op == "ZeroExt" or (term.op == "Concat" and len(term.args) == 2 and _number(term.args[0]) == 0):
        return _cannot_be(term.args[1], number)
    if term.op not in ("__and__", "__add__", "__sub__") or len(term.args) != 2:
        return False
    inner, last = term.args if term.op == "__sub__" or term.args[0].symbolic else term.args[::-1]
    if (constant := _number(last)) is None:
        return False
    if term.op == "__and__":
        return bool(number & ~constant)
    return _cannot_be(inner, number - constant if term.op == "__add__" else number + constant)


def _guarded(stock: Callable[[Any, Any], Any], if_unequal: bool) -> Callable[[Any, Any], Any]:
    def compare(left: Any, right: Any) -> Any:
        result = stock(left, right)
        for term, other in ((left, right), (right, left)):
            number = _number(other) if isinstance(term, claripy.ast.BV) else None
            if number is not None and _cannot_be(term, number):
                return claripy.BoolV(if_unequal)
        return result

    return compare


claripy.ast.BV.__eq__ = _guarded(claripy.ast.BV.__eq__, False)
claripy.ast.BV.__ne__ = _guarded(claripy.ast.BV.__ne__, True)

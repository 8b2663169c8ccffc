"""Keeps claripy from wrong rewrites. Where a masked value is compared with a constant, it drops the bits of
the constant that the mask lacks: `(x & 3) == 7` becomes `x[1:0] == 3`, and `(x & 8) < 1` becomes false.

A term has no state, so this holds for the whole process. It changes only such comparisons.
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


def _unmasked(term: Any, other: Any) -> Any:
    """`term`, with its mask spelt as bits if `other` is a constant that claripy would cut to that mask."""
    number = _number(other) if isinstance(term, claripy.ast.BV) else None
    if number is None or not _cannot_be(term, number):
        return term
    if term.op == "__and__":
        inner, mask = term.args if term.args[0].symbolic else term.args[::-1]
        bits = [inner[bit] if mask.args[0] >> bit & 1 else claripy.BVV(0, 1) for bit in range(len(term))]
        return claripy.Concat(*reversed(bits))
    if term.op in ("ZeroExt", "Concat"):
        inner = term.args[1]
        return _unmasked(inner, number).zero_extend(len(term) - len(inner))
    return term


def _ordering(stock: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: stock(_unmasked(left, right), _unmasked(right, left))


claripy.ast.BV.__eq__ = _guarded(claripy.ast.BV.__eq__, False)
claripy.ast.BV.__ne__ = _guarded(claripy.ast.BV.__ne__, True)
for _name, _operator in (("ULT", "__lt__"), ("ULE", "__le__"), ("UGT", "__gt__"), ("UGE", "__ge__")):
    for _owner, _attribute in ((claripy, _name), (claripy.ast.BV, _name), (claripy.ast.BV, _operator)):
        setattr(_owner, _attribute, _ordering(getattr(_owner, _attribute)))

"""Keeps claripy from wrong rewrites. Where a masked value is compared with a constant, it drops the bits of
the constant that the mask lacks: `(x & 3) == 7` becomes `x[1:0] == 3`, and `(x & 8) < 1` becomes false.

A term belongs to no state, so the patch holds for the whole process. It changes only such comparisons, and
is applied only if a probe shows that the installed claripy has the fault.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from itertools import product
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


def _is_at_risk(term: Any, other: Any) -> bool:
    """Whether `other` is a constant that claripy would cut to the mask in `term`."""
    number = _number(other) if isinstance(term, claripy.ast.BV) else None
    return number is not None and _cannot_be(term, number)


def _equality(stock: Callable[[Any, Any], Any], if_unequal: bool) -> Callable[[Any, Any], Any]:
    def compare(left: Any, right: Any) -> Any:
        if _is_at_risk(left, right) or _is_at_risk(right, left):
            return claripy.BoolV(if_unequal)
        return stock(left, right)

    return compare


def _unmasked(term: Any, other: Any) -> Any:
    """`term`, with a mask that is at risk spelt as single bits, which claripy leaves alone."""
    if not _is_at_risk(term, other):
        return term
    if term.op == "__and__":
        inner, mask = term.args if term.args[0].symbolic else term.args[::-1]
        bits = [inner[bit] if mask.args[0] >> bit & 1 else claripy.BVV(0, 1) for bit in range(len(term))]
        return claripy.Concat(*reversed(bits))
    if term.op in ("ZeroExt", "Concat"):
        inner = term.args[1]
        return _unmasked(inner, other).zero_extend(len(term) - len(inner))
    return term


def _ordering(stock: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: stock(_unmasked(left, right), _unmasked(right, left))


def _is_faulty(*comparisons: Callable[[Any, Any], Any]) -> bool:
    """Whether claripy gets one of these wrong on a masked value, plain or widened."""
    x = claripy.BVS("probe", 8)
    for compare, mask, constant, value in product(comparisons, (3, 8), (1, 7), (0, 11)):
        for masked in (x & mask, (x & mask).zero_extend(8)):
            found = claripy.replace(compare(masked, constant), x, claripy.BVV(value, 8))
            if found.is_true() != compare(value & mask, constant):
                return True
    return False


if _is_faulty(operator.eq, operator.ne):
    claripy.ast.BV.__eq__ = _equality(claripy.ast.BV.__eq__, False)
    claripy.ast.BV.__ne__ = _equality(claripy.ast.BV.__ne__, True)
if _is_faulty(operator.lt, operator.le, operator.gt, operator.ge):
    for _name, _operator in (("ULT", "__lt__"), ("ULE", "__le__"), ("UGT", "__gt__"), ("UGE", "__ge__")):
        for _owner, _attribute in ((claripy, _name), (claripy.ast.BV, _name), (claripy.ast.BV, _operator)):
            setattr(_owner, _attribute, _ordering(getattr(_owner, _attribute)))

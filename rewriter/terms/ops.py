"""The operators of a term. They mean what SMT-LIB says, and a Boolean is a vector of one bit.

Below, a, b and c are a term's arguments. The numbers are private, but each class of operators has
consecutive numbers. Only the `is_…` functions here rely on that, and a test checks them against `OPERATORS`.
"""

from __future__ import annotations

from typing import Final

CONST: Final = 0
VAR: Final = 1
NOT: Final = 2
EXTRACT: Final = 3
ZEXT: Final = 4
SEXT: Final = 5
LOOKUP: Final = 6  # `cells[a]`, and 0 past the end
AND: Final = 7
OR: Final = 8
XOR: Final = 9
ADD: Final = 10
SUB: Final = 11
MUL: Final = 12
UDIV: Final = 13
UREM: Final = 14
SDIV: Final = 15
SREM: Final = 16
SHL: Final = 17
LSHR: Final = 18
ASHR: Final = 19
CONCAT: Final = 20  # `a` is the high part
EQ: Final = 21
ULT: Final = 22
ULE: Final = 23
SLT: Final = 24
SLE: Final = 25
ITE: Final = 26
SELECT: Final = 27  # array `a` at index `b`
ARRAY: Final = 28  # a base array; its size constrains nothing
# A declared constant array: `cells` from index 0, and past their end the ARRAY `a`. The query sees no other
# values in those cells of `a`, so a solver may be told that `a` itself holds them.
TABLE: Final = 29
FILL: Final = 30  # the array with `a` in every cell
STORE: Final = 31  # array `a` with `c` at index `b`
WINDOW: Final = 32  # index `a`, which another conjunct asserts to lie between the constants `b` and `c`
# Array `a` after `cells` were written over it from index 0. A query may still read `a` as it was before.
OVERLAY: Final = 33

# How the width of an operator's result is found.
GIVEN: Final = 0  # by whoever makes the term
OF_FIRST: Final = 1
OF_SECOND: Final = 2
OF_BOTH: Final = 3  # the sum of the two
ONE_BIT: Final = 4


class Operator:
    __slots__ = ("arity", "commutes", "name", "width")

    def __init__(self, name: str, arity: int, width: int, commutes: bool = False) -> None:
        self.name = name
        self.arity = arity
        self.width = width
        self.commutes = commutes


OPERATORS: Final = {
    CONST: Operator("const", 0, GIVEN),
    VAR: Operator("var", 0, GIVEN),
    NOT: Operator("not", 1, OF_FIRST),
    EXTRACT: Operator("extract", 1, GIVEN),
    ZEXT: Operator("zext", 1, GIVEN),
    SEXT: Operator("sext", 1, GIVEN),
    LOOKUP: Operator("lookup", 1, GIVEN),
    AND: Operator("and", 2, OF_FIRST, commutes=True),
    OR: Operator("or", 2, OF_FIRST, commutes=True),
    XOR: Operator("xor", 2, OF_FIRST, commutes=True),
    ADD: Operator("add", 2, OF_FIRST, commutes=True),
    SUB: Operator("sub", 2, OF_FIRST),
    MUL: Operator("mul", 2, OF_FIRST, commutes=True),
    UDIV: Operator("udiv", 2, OF_FIRST),
    UREM: Operator("urem", 2, OF_FIRST),
    SDIV: Operator("sdiv", 2, OF_FIRST),
    SREM: Operator("srem", 2, OF_FIRST),
    SHL: Operator("shl", 2, OF_FIRST),
    LSHR: Operator("lshr", 2, OF_FIRST),
    ASHR: Operator("ashr", 2, OF_FIRST),
    CONCAT: Operator("concat", 2, OF_BOTH),
    EQ: Operator("eq", 2, ONE_BIT, commutes=True),
    ULT: Operator("ult", 2, ONE_BIT),
    ULE: Operator("ule", 2, ONE_BIT),
    SLT: Operator("slt", 2, ONE_BIT),
    SLE: Operator("sle", 2, ONE_BIT),
    ITE: Operator("ite", 3, OF_SECOND),
    SELECT: Operator("select", 2, OF_FIRST),
    ARRAY: Operator("array", 0, GIVEN),
    TABLE: Operator("table", 1, OF_FIRST),
    FILL: Operator("fill", 1, OF_FIRST),
    STORE: Operator("store", 3, OF_FIRST),
    WINDOW: Operator("window", 3, OF_FIRST),
    OVERLAY: Operator("overlay", 1, OF_FIRST),
}

# The operators that take two bit-vectors of one width, except `=`, by their SMT-LIB names.
SMTLIB: Final = {
    "bvand": AND, "bvor": OR, "bvxor": XOR, "bvadd": ADD, "bvsub": SUB, "bvmul": MUL, "bvudiv": UDIV,
    "bvurem": UREM, "bvsdiv": SDIV, "bvsrem": SREM, "bvshl": SHL, "bvlshr": LSHR, "bvashr": ASHR,
    "bvult": ULT, "bvule": ULE, "bvslt": SLT, "bvsle": SLE,
}  # fmt: skip


def result_width(op: int, first: int, second: int) -> int:
    """From the widths of the first two operands, for an operator whose width is not GIVEN."""
    rule = OPERATORS[op].width
    if rule == OF_FIRST:
        return first
    if rule == ONE_BIT:
        return 1
    return first + second if rule == OF_BOTH else second


def is_bitwise(op: int) -> bool:
    return AND <= op <= XOR


def is_modular(op: int) -> bool:
    """Whether the low bits of its result depend on the low bits of its operands alone."""
    return AND <= op <= MUL


def is_division(op: int) -> bool:
    return UDIV <= op <= SREM


def is_shift(op: int) -> bool:
    return SHL <= op <= ASHR


def is_arithmetic(op: int) -> bool:
    """Sums, products, divisions and shifts."""
    return ADD <= op <= ASHR


def is_comparison(op: int) -> bool:
    return EQ <= op <= SLE


def is_ordering(op: int) -> bool:
    return ULT <= op <= SLE


def is_tabular(op: int) -> bool:
    """Whether it is an array that has `cells` from index 0, and past their end another array."""
    return op in (TABLE, OVERLAY)


def is_signed(op: int) -> bool:
    return op in (SDIV, SREM, ASHR, SLT, SLE)

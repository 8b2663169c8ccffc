"""The operators of a term. They mean what SMT-LIB says, and a Boolean is a vector of one bit."""

from typing import Final

CONST: Final = 0  # `value`
VAR: Final = 1  # `name`; `value` is 1 if it was declared as a Bool
NOT: Final = 2
EXTRACT: Final = 3  # `value` is the lowest bit taken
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
ARRAY: Final = 28  # `name`; `value` is its size, or -1 if it has none. The size constrains nothing.
TABLE: Final = 29  # `cells` from index 0, and past their end the ARRAY `a`
FILL: Final = 30  # the array with `a` in every cell
STORE: Final = 31  # array `a` with `c` at index `b`
WINDOW: Final = 32  # index `a`, which another conjunct holds between the constants `b` and `c`

NAMES: Final = (
    "const", "var", "not", "extract", "zext", "sext", "lookup", "and", "or", "xor", "add", "sub", "mul",
    "udiv", "urem", "sdiv", "srem", "shl", "lshr", "ashr", "concat", "eq", "ult", "ule", "slt", "sle",
    "ite", "select", "array", "table", "fill", "store", "window",
)  # fmt: skip

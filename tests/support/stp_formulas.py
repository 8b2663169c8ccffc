"""Formulas in the shapes that KLEE gives to STP, with their meaning in Z3 and their form on the wire."""

import operator
import struct
from functools import cache
from typing import NamedTuple

import z3
from oracle import bit
from serving import SEMIPRIME

SIZE = 8  # cells of each array that the random formulas read
# In the order of their numbers in docs/server.md.
WIRE = (
    "const", "array", "not", "extract", "sext", "and", "or", "xor", "add", "sub", "mul", "udiv", "urem",
    "sdiv", "srem", "concat", "eq", "ult", "ule", "slt", "sle", "ite", "read", "write",
)  # fmt: skip
ARITHMETIC = {
    "and": operator.and_, "or": operator.or_, "xor": operator.xor, "add": operator.add, "sub": operator.sub,
    "mul": operator.mul, "udiv": z3.UDiv, "urem": z3.URem, "sdiv": operator.truediv, "srem": z3.SRem,
}  # fmt: skip
COMPARISONS = {"eq": operator.eq, "ult": z3.ULT, "ule": z3.ULE, "slt": operator.lt, "sle": operator.le}


class Node(NamedTuple):
    op: str
    width: int  # 0 for a formula
    args: tuple = ()
    value: object = 0  # a constant, an extract's lowest bit, or an array's name and cells


def const(width, value):
    return Node("const", width, value=value % (1 << max(width, 1)))


FALSE = const(0, 0)


def array(name, cells=()):
    return Node("array", 8, value=(name, bytes(cells)))


def apply(op, *args):
    if op in ("read", "write"):
        return Node(op, 8, args)
    width = 0 if op in COMPARISONS else args[0].width + args[1].width if op == "concat" else args[-1].width
    return Node(op, width, args)


def extract(x, width, low=0):
    return Node("extract", width, (x,), low)


def zext(x, width):
    return apply("concat", const(width - x.width, 0), x)


def word(source, size, start=0):
    low = apply("read", source, const(32, start))
    return low if size == 1 else apply("concat", word(source, size - 1, start + 1), low)


def shift(kind, x, by):
    if not by:
        return x
    if kind == "shl":
        return apply("concat", extract(x, x.width - by), const(by, 0))
    kept = extract(x, x.width - by, by)
    if kind == "lshr":
        return zext(kept, x.width)
    negative = apply("eq", extract(x, 1, x.width - 1), const(1, 1))
    return apply("ite", negative, apply("concat", const(by, -1), kept), zext(kept, x.width))


def variable_shift(kind, x, amount, for_z3=False):
    width = x.width
    low = amount if for_z3 else extract(amount, width.bit_length())
    ladder, top = (shift(kind, x, width - 1), width - 1) if kind == "ashr" else (const(width, 0), width)
    for by in reversed(range(top)):
        ladder = apply("ite", apply("eq", low, const(low.width, by)), shift(kind, x, by), ladder)
    return apply("ite", apply("ult", amount, const(width, width)), ladder, const(width, 0))


def times(x, added, taken):
    """x times the sum of the powers of two `added`, less those `taken`."""
    total = None
    for by in sorted([*added, *taken], reverse=True):
        part = shift("shl", x, by)
        if total is None and by in added:
            total = part
        else:
            total = apply("add" if by in added else "sub", total or const(x.width, 0), part)
    return total


def hard_constraints():
    x, y = [zext(word(array("factors"), 4, start), 64) for start in (0, 4)]
    return [apply("eq", apply("mul", x, y), const(64, SEMIPRIME))]


def z3_array(name):
    return z3.Array(name, z3.BitVecSort(32), z3.BitVecSort(8))


@cache
def meaning(node):
    """A formula is one bit."""
    op, args = node.op, [meaning(arg) for arg in node.args]
    if op == "array":
        result = z3_array(node.value[0])
        for index, cell in enumerate(node.value[1]):
            result = z3.Store(result, index, cell)
        return result
    if op in COMPARISONS:
        return bit(COMPARISONS[op](*args))
    return {
        **ARITHMETIC, "not": operator.invert, "concat": z3.Concat, "read": z3.Select, "write": z3.Store,
        "const": lambda: z3.BitVecVal(node.value, max(node.width, 1)),
        "extract": lambda x: z3.Extract(node.value + node.width - 1, node.value, x),
        "sext": lambda x: z3.SignExt(node.width - x.size(), x),
        "ite": lambda p, x, y: z3.If(p == 1, x, y),
    }[op](*args)  # fmt: skip


class Generator:
    """Random formulas that use every operator, and read within their arrays."""

    def __init__(self, random, label=""):
        self.random = random
        self.inputs = [array(f"a{label}_0"), array(f"my b[{label}]_1")]
        self.arrays = [*self.inputs, array(f"table{label}_2", random.randbytes(SIZE))]

    def index(self, depth):
        if depth <= 0 or self.random.random() < 0.6:
            return const(32, self.random.randrange(SIZE))
        return zext(extract(self.bits(8, depth - 1), 3), 32)

    def byte(self, depth):
        source = self.random.choice(self.arrays)
        while depth > 0 and self.random.random() < 0.3:
            source = apply("write", source, self.index(depth), self.bits(8, depth - 1))
        return apply("read", source, self.index(depth))

    def bits(self, width, depth):
        pick, below = self.random.choice, depth - 1
        if depth <= 0:
            if self.random.random() < 0.3:
                return const(width, pick([0, 1, -1, self.random.getrandbits(width)]))
            return self.byte(0) if width == 8 else word(pick(self.inputs), 2, pick([0, 2]))
        x = self.bits(width, below)
        return pick([
            lambda: apply(pick(list(ARITHMETIC)), x, self.bits(width, below)),
            lambda: apply(pick(list(ARITHMETIC)), x, self.bits(width, below)),
            lambda: apply("not", x),
            lambda: apply("ite", self.formula(below), x, self.bits(width, below)),
            lambda: apply("ite", self.formula(below), const(width, pick([1, -1])), const(width, 0)),
            lambda: shift(pick(["shl", "lshr", "ashr"]), x, self.random.randrange(width)),
            lambda: variable_shift(pick(["shl", "lshr", "ashr"]), self.bits(width, 0), self.bits(width, 0)),
            lambda: times(x, pick([[0, 2], [5], [3, 1]]), pick([[], [4], [6]])),
            lambda: self.byte(depth) if width == 8 else Node("sext", width, (self.byte(depth),)),
            lambda: extract(apply("concat", x, self.byte(0)), width, self.random.randrange(9)),
        ])()  # fmt: skip

    def formula(self, depth):
        pick = self.random.choice
        if depth <= 0 or self.random.random() < 0.6:
            width = pick([8, 8, 16])
            return apply(pick(list(COMPARISONS)), self.bits(width, depth), self.bits(width, depth - 1))
        p, q = self.formula(depth - 1), self.formula(depth - 1)
        joined = [apply(op, p, q) for op in ("and", "or", "eq")]
        return pick([*joined, apply("not", p), apply("ite", p, apply("not", q), q)])

    def query(self):
        return [self.formula(2) for _ in range(self.random.randrange(4))], self.formula(2)


class Encoder:
    """Requests as docs/server.md defines them, without their size."""

    def __init__(self):
        self.numbers = {}

    def request(self, constraints, goal=FALSE, kind=1):
        known, self._nodes, self._strings = len(self.numbers), b"", b""
        roots = [self._number(root) for root in (*constraints, goal)]
        header = struct.pack("<4I", kind, known, len(self.numbers) - known, len(roots))
        return header + self._nodes + struct.pack(f"<{len(roots)}I", *roots) + self._strings

    def _number(self, node):
        if node not in self.numbers:
            words = [self._number(arg) for arg in node.args]
            if node.op == "const":
                words = [node.value & 0xFFFFFFFF, node.value >> 32]
            elif node.op == "extract":
                words.append(node.value)
            elif node.op == "array":
                words = [len(node.value[0].encode()), len(node.value[1])]
                self._strings += node.value[0].encode() + node.value[1]
            self._nodes += struct.pack(
                "<4I", (max(node.width, 1) << 8) | WIRE.index(node.op), *[*words, 0, 0][:3]
            )
            self.numbers[node] = len(self.numbers)
        return self.numbers[node]

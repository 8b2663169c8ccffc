"""Z3 as the judge of what terms mean. It shares no code with the back ends."""

import operator

import z3

from rewriter.terms import ops
from rewriter.terms.walks import postorder

# The operators that take two bit-vectors.
VECTOR_OPERATORS = sorted([*ops.SMTLIB.values(), ops.CONCAT, ops.EQ])


def bit(condition):
    return z3.If(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


BINARY = {
    ops.AND: operator.and_, ops.OR: operator.or_, ops.XOR: operator.xor, ops.ADD: operator.add,
    ops.SUB: operator.sub, ops.MUL: operator.mul, ops.UDIV: z3.UDiv, ops.UREM: z3.URem,
    ops.SDIV: operator.truediv, ops.SREM: z3.SRem, ops.SHL: operator.lshift, ops.LSHR: z3.LShR,
    ops.ASHR: operator.rshift, ops.CONCAT: z3.Concat, ops.SELECT: z3.Select,
}  # fmt: skip
COMPARISONS = {
    ops.EQ: operator.eq, ops.ULT: z3.ULT, ops.ULE: z3.ULE, ops.SLT: operator.lt, ops.SLE: operator.le,
}  # fmt: skip


def to_z3(root):
    done = {}
    for term in postorder([root]):
        done[term] = _apply(term, *[done[arg] for arg in term.args])
    return done[root]


def _apply(term, *args):
    op, width = term.op, term.width
    if op in BINARY:
        return BINARY[op](*args)
    if op in COMPARISONS:
        return bit(COMPARISONS[op](*args))
    if op in (ops.TABLE, ops.LOOKUP):
        result = args[0] if op == ops.TABLE else z3.BitVecVal(0, width)
        for index, value in enumerate(term.cells):
            if op == ops.TABLE:
                result = z3.Store(result, index, value)
            elif index < (1 << args[0].size()):
                result = z3.If(args[0] == index, z3.BitVecVal(value, width), result)
        return result
    return {
        ops.CONST: lambda: z3.BitVecVal(term.value, width),
        ops.VAR: lambda: z3.BitVec(f"v{term.id}", width),
        ops.ARRAY: lambda: z3.Array(f"a{term.id}", z3.BitVecSort(term.index_width), z3.BitVecSort(width)),
        ops.NOT: lambda a: ~a,
        ops.EXTRACT: lambda a: z3.Extract(term.offset + width - 1, term.offset, a),
        ops.ZEXT: lambda a: z3.ZeroExt(width - a.size(), a),
        ops.SEXT: lambda a: z3.SignExt(width - a.size(), a),
        ops.ITE: lambda p, a, b: z3.If(p == 1, a, b),
        ops.WINDOW: lambda a, low, high: z3.If(z3.And(z3.ULE(low, a), z3.ULE(a, high)), a, low),
        ops.FILL: lambda a: z3.K(z3.BitVecSort(term.index_width), a),
        ops.STORE: z3.Store,
    }[op](*args)


def verdict(*formulas, budget=3_000_000):
    """ "sat", "unsat" or, past a budget that is the same on every machine, "unknown"."""
    solver = z3.Solver()
    solver.set("rlimit", budget)
    solver.add(*formulas)
    return str(solver.check())

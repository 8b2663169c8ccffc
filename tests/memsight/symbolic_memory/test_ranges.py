"""Static and solved ranges, and lookups in tables, against brute force."""

import operator

import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from memsight.symbolic_memory.address import shape
from memsight.symbolic_memory.path import PathCondition
from memsight.symbolic_memory.table import Run, compacted, lookup
from memsight.symbolic_memory.terms_z3 import Z3Terms
from memsight.symbolic_memory.values import join
from rewriter.analysis import ranges

X = z3.BitVec("x", 6)
TERMS = Z3Terms()
BINARY = [
    *(operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor, operator.lshift),
    *(operator.rshift, operator.truediv, operator.mod, z3.UDiv, z3.URem, z3.SRem, z3.LShR),
    lambda a, b: z3.If(X < 5, a, b),
    lambda a, b: z3.Concat(z3.Extract(4, 1, a), z3.Extract(1, 0, b)),
]
UNARY = [
    *(operator.neg, operator.invert),
    lambda a: z3.ZeroExt(3, z3.Extract(3, 1, a)),
    lambda a: z3.SignExt(3, z3.Extract(2, 0, a)),
]
ORDERS = [
    z3.ULT,
    z3.ULE,
    z3.UGT,
    z3.UGE,
    operator.lt,
    operator.le,
    operator.gt,
    operator.ge,
    operator.eq,
    operator.ne,
]

constants = st.integers(0, 63).map(lambda value: z3.BitVecVal(value, 6))
vectors = st.recursive(
    st.just(X) | constants | constants.map(lambda mask: X & mask),
    lambda inner: (
        st.builds(lambda f, a, b: f(a, b), st.sampled_from(BINARY), inner, inner)
        | st.builds(lambda f, a: f(a), st.sampled_from(UNARY), inner)
    ),
    max_leaves=4,
)


def at(term, x):
    return z3.simplify(z3.substitute(term, (X, z3.BitVecVal(x, 6))))


@settings(max_examples=250)
@given(vectors, st.data())
def test_ranges_hold_every_value_and_solved_ones_are_exact(term, data):
    sides = st.sampled_from([X, term, *filter(z3.is_bv, term.children())]).filter(
        lambda side: side.size() == 6
    )
    comparisons = st.builds(lambda f, a, b: f(a, b), st.sampled_from(ORDERS), sides, constants | sides)
    either = st.builds(z3.Or, comparisons, comparisons)
    conditions = data.draw(st.lists(comparisons | either | (comparisons | either).map(z3.Not), max_size=2))
    static, solved = PathCondition.empty(TERMS), PathCondition.empty(TERMS, loose=0)
    for condition in conditions:
        solved.locate(term + 9)  # An earlier answer for the same base, which the next one starts from.
        static, solved = static.assuming(condition), solved.assuming(condition)
    given_all = z3.And(conditions)
    values = {at(term, x).as_long() for x in range(64) if z3.is_true(at(given_all, x))}
    loose, tight = static.locate(term).range, solved.locate(term).range
    assert all(loose.holds(value) and tight.holds(value) for value in values)
    assert not values or (tight.low, tight.high) == (min(values), max(values))


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([None, None, 1, 1, 1, 2]), min_size=64, max_size=64),
    st.tuples(st.integers(0, 63), st.integers(0, 63)).map(sorted),
    st.sampled_from([1, 2, 4]),
    st.integers(0, 63),
)
def test_a_lookup_gives_each_cell_its_value(cells, ends, stride, offset):
    reached = range(ends[0], ends[1] + 1, stride)
    index = shape(
        TERMS,
        X + offset,
        ranges.tightened(6, reached[0], reached[-1], ~ends[0] & (stride - 1), ends[0] & (stride - 1)),
    )
    runs = compacted(
        [Run(cell, cell, cells[cell]) for cell in reached if cells[cell]], ranges.stride(index.range)
    )
    term = join(TERMS, [lookup(TERMS, index, runs, 9)])
    assert [at(term, cell - offset).as_long() for cell in reached] == [cells[cell] or 9 for cell in reached]

"""Range facts and evaluation, against brute force and Z3."""

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import to_z3

from rewriter.analysis import byte_functions, ranges
from rewriter.terms import evaluate, ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.range import Range
from rewriter.terms.table import TermTable

BINARY = [op for op in ops.OPERATORS if ops.is_binary(op)]
WIDTH = 5
values = st.integers(0, (1 << WIDTH) - 1)


@st.composite
def some_range(draw):
    """Not empty, and often looser in its interval or its bits than it could be."""
    tight = ranges.spanning(WIDTH, draw(st.sets(values, min_size=1, max_size=3)))
    low, high = draw(st.sampled_from([tight.low, 0])), draw(st.sampled_from([tight.high] * 3 + [31]))
    kept = draw(st.one_of(st.just(31), values))
    return Range(low, high, tight.zeros & kept, tight.ones & kept)


def members(facts):
    return [value for value in range(1 << WIDTH) if facts.holds(value)]


@pytest.mark.parametrize("op", BINARY, ids=lambda op: ops.OPERATORS[op].name)
@settings(max_examples=120)
@given(some_range(), some_range())
def test_a_binary_range_holds_every_result(op, a, b):
    width = ops.result_width(op, WIDTH, WIDTH)
    facts = ranges.binary(op, width, WIDTH, a, b)
    assert all(facts.holds(evaluate.binary(op, WIDTH, x, y)) for x in members(a) for y in members(b))
    assert not ((facts.high | facts.zeros | facts.ones) >> width)


@given(some_range())
def test_a_unary_range_holds_every_result(a):
    terms = TermTable()
    x = terms.variable("x", WIDTH)
    slices = [terms.extract(x, width, low) for width in range(1, WIDTH) for low in range(WIDTH - width + 1)]
    for term in [terms.invert(x), terms.resize(x, 8), terms.resize(x, 8, ops.SEXT), *slices]:
        facts = ranges.unary(term.op, term.width, WIDTH, term.offset, a)
        assert all(facts.holds(evaluate.unary(term, value)) for value in members(a))


@settings(max_examples=300)
@given(some_range(), some_range())
def test_meeting_joining_and_aliasing(a, b):
    common = set(members(a)) & set(members(b))
    assert set(members(ranges.meet(WIDTH, a, b))) == common
    assert set(members(ranges.join(a, b))) >= {*members(a), *members(b)}
    assert not common or (ranges.may_alias(a, b) and not ranges.meet(WIDTH, a, b).is_empty())
    first, step = ranges.progression(a)
    assert set(members(a)) <= set(range(first, a.high + 1, step))
    assert len(members(a)) <= ranges.count(a)


def test_known_bits_and_intervals_are_really_found():
    scaled = ranges.binary(ops.MUL, 32, 32, ranges.exactly(32, 4), ranges.between(32, 0, 63))
    index = ranges.binary(ops.ADD, 32, 32, ranges.exactly(32, 3), scaled)
    assert (index.low, index.high, ranges.stride(index)) == (3, 255, 4)
    assert not ranges.may_alias(index, scaled)


@pytest.mark.parametrize("op", BINARY, ids=lambda op: ops.OPERATORS[op].name)
@pytest.mark.parametrize("width", [1, 3, 65])
def test_evaluation_is_that_of_smtlib(op, width):
    terms = TermTable()
    edges = sorted({value % (1 << width) for value in (0, 1, 2, 3, -1, -2, 1 << (width - 1), width)})
    pairs = [(a, b) for a in edges for b in edges]
    made = [terms.binary(op, terms.const(width, a), terms.const(width, b)) for a, b in pairs]
    expected = [z3.simplify(to_z3(term)).as_long() for term in made]
    assert [Evaluator({}).value(term) for term in made] == expected
    assert byte_functions.apply(made[0], [list(side) for side in zip(*pairs, strict=True)]) == expected

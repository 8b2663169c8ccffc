"""Range facts, against brute force."""

import functools
import random

from harness import ROUNDS
from oracle import VECTOR_OPERATORS

from rewriter.analysis import ranges
from rewriter.terms import evaluate, ops
from rewriter.terms.range import Range
from rewriter.terms.table import TermTable

WIDTH = 4
VALUES = range(1 << WIDTH)
MASK = (1 << WIDTH) - 1


def members(facts):
    return [value for value in VALUES if facts.holds(value)]


@functools.cache
def some_ranges():
    """With their members. None is empty, and many are looser in interval or bits than they could be."""
    rng, found = random.Random(1), []
    for _ in range(400 * ROUNDS):
        tight = ranges.spanning(WIDTH, set(rng.choices([*VALUES, 0, 1, 2, 7, 8, MASK], k=rng.randint(1, 3))))
        low, high = rng.choice([tight.low] * 3 + [0]), rng.choice([tight.high] * 3 + [MASK])
        kept = rng.choice([MASK, MASK, rng.choice(VALUES)])
        facts = Range(low, high, tight.zeros & kept, tight.ones & kept)
        found.append((facts, members(facts)))
    return found


def pairs(count):
    rng = random.Random(2)
    return [rng.choices(some_ranges(), k=2) for _ in range(count * ROUNDS)]


def assert_holds(facts, width, values):
    assert all(facts.holds(value) for value in values), (facts, values)
    assert facts.low >= 0 and not ((facts.high | facts.zeros | facts.ones) >> width), facts


def test_meeting_joining_and_aliasing():
    for (a, in_a), (b, in_b) in pairs(1000):
        common, met = set(in_a) & set(in_b), ranges.meet(WIDTH, a, b)
        assert set(members(met)) == common
        assert not common or (ranges.may_alias(a, b) and not met.is_empty())
        assert_holds(ranges.join(a, b), WIDTH, in_a + in_b)
        assert_holds(ranges.choice(ranges.anything(1), a, b), WIDTH, in_a + in_b)
        assert_holds(ranges.choice(ranges.exactly(1, 1), a, b), WIDTH, in_a)
        assert_holds(ranges.choice(ranges.exactly(1, 0), a, b), WIDTH, in_b)
        assert_holds(ranges.spanning(WIDTH, set(in_a)), WIDTH, in_a)
        first, step = ranges.progression(a)
        assert set(in_a) <= set(range(first, a.high + 1, step))
        assert len(in_a) <= ranges.count(a)
    assert_holds(ranges.anything(WIDTH), WIDTH, VALUES)


def test_a_unary_range_holds_every_result():
    terms = TermTable()
    x = terms.variable("x", WIDTH)
    slices = [terms.extract(x, width, low) for width in range(1, WIDTH) for low in range(WIDTH - width + 1)]
    for a, in_a in some_ranges():
        for term in [terms.invert(x), terms.resize(x, 7), terms.resize(x, 7, ops.SEXT), *slices]:
            facts = ranges.unary(term.op, term.width, WIDTH, term.offset, a)
            assert_holds(facts, term.width, [evaluate.unary(term, value) for value in in_a])


def test_a_binary_range_holds_every_result():
    cases = pairs(700)
    for op in VECTOR_OPERATORS:
        width = ops.result_width(op, WIDTH, WIDTH)
        table = [[evaluate.binary(op, WIDTH, x, y) for y in VALUES] for x in VALUES]
        for (a, in_a), (b, in_b) in cases:
            assert_holds(
                ranges.binary(op, width, WIDTH, a, b), width, {table[x][y] for x in in_a for y in in_b}
            )


def test_known_bits_and_intervals_are_really_found():
    scaled = ranges.binary(ops.MUL, 32, 32, ranges.exactly(32, 4), ranges.between(32, 0, 63))
    index = ranges.binary(ops.ADD, 32, 32, ranges.exactly(32, 3), scaled)
    assert (index.low, index.high, ranges.stride(index)) == (3, 255, 4)
    assert not ranges.may_alias(index, scaled)

"""The rules for terms as they were read: Z3 proves each firing, on their patterns and on near misses."""

import random

import pytest
from harness import ROUNDS
from oracle import to_z3, verdict
from small_thresholds import replaced

from parsers.kquery.legalizer import Legalizer
from rewriter.pipeline import Rewriter
from rewriter.simplify.rules import early
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.walks import postorder, substitute

GUARDED = {
    **dict.fromkeys((ops.SHL, ops.LSHR), early.guarded_shift),
    **dict.fromkeys((ops.UDIV, ops.UREM, ops.SDIV, ops.SREM), early.guarded_division),
}


def is_equal(a, b):
    return verdict(to_z3(a) != to_z3(b)) == "unsat"


def with_one_change(rng, terms, root, others):
    """`root` with another operator or operand at one place."""
    args = list(root.args)
    kind = rng.random()
    if args and kind < 0.7:
        at = rng.randrange(len(args))
        args[at] = with_one_change(rng, terms, args[at], others)
        return terms.make(root.op, root.width, tuple(args), root.payload)
    if len(args) == 2 and kind < 0.8:
        return terms.binary(rng.choice([ops.EQ, ops.ULT] if root.width == 1 else [*GUARDED, ops.ASHR]), *args)
    return rng.choice([other for other in others if other.width == root.width])


@pytest.mark.parametrize("op", GUARDED)
def test_the_guard_of_a_recorded_log_is_taken_off_and_no_other(op):
    rng, terms = random.Random(op), TermTable()
    x, y = terms.variable("x", 4), terms.variable("y", 4)
    cells = [terms.extract(terms.cell(terms.array("a"), at), 4) for at in range(2)]
    [guarded] = Legalizer(terms).of([terms.binary(op, *cells)])
    [guarded] = substitute(terms, [guarded], dict(zip(cells, (x, y), strict=True)))
    assert Rewriter(terms, "auto").simplifier.simplify(guarded) is terms.binary(op, x, y)
    others = [*postorder([guarded]), terms.const(4, 5), terms.binary(ops.ULT, x, y)]
    for miss in {with_one_change(rng, terms, guarded, others) for _ in range(600)}:
        plain = GUARDED[op](terms, miss) if miss.op == ops.ITE else None
        assert plain is None or is_equal(miss, plain), to_z3(miss)


def counted(terms, array, index, size, source=None):
    """The array after `+= 1` on the word of `size` cells at `index`, which is read from `source`."""

    def bytes_at(place):
        return [
            terms.binary(ops.ADD, terms.const(place.width, at), place) if at else place for at in range(size)
        ]

    word, *higher = [terms.select(array, place) for place in bytes_at(source or index)]
    for cell in higher:
        word = terms.binary(ops.CONCAT, cell, word)
    word = terms.binary(ops.ADD, terms.const(word.width, 1), word)
    for at, place in enumerate(bytes_at(index)):
        array = terms.store(array, place, terms.extract(word, array.width, at * array.width))
    return array


@pytest.mark.parametrize("thresholds", [{}, {"update_terms": 3}, {"update_writes": 2}])
def test_a_cell_has_its_value_after_any_updates(thresholds):
    rng, terms, firings = random.Random(1), TermTable(), 0
    x, y = terms.variable("x", 4), terms.variable("y", 4)
    indices = [x, y, terms.binary(ops.MUL, terms.const(4, 2), x)]
    indices += [terms.binary(ops.ADD, terms.const(4, offset), x) for offset in (1, 2, 15)]
    simplify = Rewriter(terms, "auto").simplifier.simplify
    with replaced(**thresholds):
        for _ in range(60 * ROUNDS):
            array = terms.array("a", 4, 2)
            for _ in range(rng.randint(1, 3)):
                source = rng.choice([None, *indices])
                array = counted(terms, array, rng.choice(indices), rng.randint(1, 2), source)
            read = terms.cell(array, rng.randrange(16))
            firings += early.read_updated_cell(terms, read) is not None
            assert is_equal(read, simplify(read)), to_z3(read)
    assert firings


@pytest.mark.parametrize("step", [4, 1])
def test_a_histograms_cell_grows_in_proportion_to_its_input(step):
    """With a step of 1 the counters overlap, and each could bring in its neighbours."""

    def size(rounds):
        terms = TermTable()
        array = terms.array("count")
        for at in range(rounds):
            index = terms.resize(terms.cell(terms.array("in"), at), 32)
            array = counted(terms, array, terms.binary(ops.MUL, terms.const(32, step), index), 4)
        return len(postorder([Rewriter(terms, "auto").simplifier.simplify(terms.cell(array, 100))]))

    assert size(32) < (2.2 if step == 4 else 4.5) * size(16)

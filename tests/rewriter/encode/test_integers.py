"""The relaxation to integers keeps every model, by brute force, and refutes checks of lengths."""

import random

import pytest
from harness import ROUNDS, answers
from small_terms import arithmetic, every_evaluator
from small_thresholds import replaced
from witnessed import Witnessed

from backends import registry
from backends.yices import YicesOnIntegers
from rewriter.encode.integers import Integers
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.table import TermTable

pytestmark = pytest.mark.skipif(not registry.locate("yices"), reason="yices is not installed")


@pytest.fixture(scope="module")
def yices():
    return YicesOnIntegers(registry.locate("yices"))


def random_test(rng, terms, inputs, depth=1):
    width = rng.randint(1, 7)
    a, b = [arithmetic(rng, terms, inputs, width, rng.randint(0, 2)) for _ in "ab"]
    if rng.random() < 0.5:
        op = rng.choice([ops.UDIV, ops.UREM, ops.SDIV, ops.SREM, ops.AND, ops.XOR, ops.LSHR])
        a = terms.binary(
            op, a, terms.const(width, rng.choice([2, 3, 1 << (width - 1), rng.getrandbits(width)]))
        )
    if rng.random() < 0.2:  # A slice from the middle of a value that is never 0.
        whole = terms.binary(ops.ADD, terms.const(width + 3, rng.randint(1, 6)), terms.resize(b, width + 3))
        b = terms.extract(terms.binary(ops.MUL, terms.const(width + 3, rng.choice([1, 3])), whole), width, 1)
    test = terms.binary(rng.choice([ops.EQ, ops.ULT, ops.ULE, ops.SLT, ops.SLE]), a, b)
    if depth and rng.random() < 0.2:
        test = terms.binary(rng.choice([ops.AND, ops.OR, ops.XOR]), test, random_test(rng, terms, inputs, 0))
    return terms.invert(test) if rng.random() < 0.5 else test


def random_products(rng, terms, inputs):
    """A comparison of two products that share a factor, either of which may overflow."""
    width = rng.randint(5, 8)
    shared, a, b = [terms.resize(rng.choice(inputs), width) for _ in "sab"]
    b = terms.binary(rng.choice([ops.ADD, ops.AND]), terms.const(width, rng.randint(1, 6)), b)
    left = terms.binary(
        ops.ADD, terms.binary(ops.MUL, shared, a), rng.choice([shared, a, terms.const(width, 0)])
    )
    right = rng.choice([terms.binary(ops.MUL, shared, b), terms.const(width, rng.getrandbits(width))])
    return terms.binary(rng.choice([ops.EQ, ops.ULT, ops.ULE]), *rng.sample([left, right], 2))


def fixing(rng, terms, x, value):
    """Conjuncts that give `x` its value, of which its bounds show only a range."""
    zero, low, high = (
        terms.variable("zero", x.width),
        rng.randint(0, value),
        rng.randrange(value, 1 << x.width),
    )
    return [
        terms.binary(ops.EQ, terms.const(x.width, 0), zero),
        terms.binary(ops.EQ, terms.const(x.width, value), terms.binary(ops.ADD, x, zero)),
        terms.binary(ops.ULE, terms.const(x.width, low), x),
        terms.binary(ops.ULE, x, terms.const(x.width, high)),
    ]


def relaxation(terms):
    rewriter = Rewriter(terms, "auto")
    integers = Integers(rewriter.simplifier, rewriter.functions)
    return lambda assertions: integers.relaxed(rewriter.simplify(assertions))


@pytest.mark.parametrize("round_", range(ROUNDS))
@pytest.mark.parametrize(("kind", "cases"), [(random_test, 0), (random_test, 64), (random_products, 64)])
def test_no_model_is_lost(yices, kind, cases, round_):
    """Each assignment is asserted in turn, so one that is lost cannot hide behind another."""
    rng, terms = random.Random(100 * round_ + cases), TermTable()
    relaxed, inputs = relaxation(terms), [terms.variable("x", 4), terms.variable("y", 3)]
    evaluators, refuted = every_evaluator(inputs), 0
    with replaced(wrapping_cases=cases):
        for _ in range(400):
            test = kind(rng, terms, inputs)
            for evaluator in [evaluators[0], evaluators[-1], *rng.sample(evaluators, 4)]:
                fixed = [each for x in inputs for each in fixing(rng, terms, x, evaluator.value(x))]
                has_model = yices.check(relaxed([*fixed, test]), False)
                assert has_model or not evaluator.value(test), (test, evaluator.model)
                refuted += not has_model
    assert refuted > 500  # of about 1,200 that are false


def test_conjuncts_on_wide_words_that_have_a_model_keep_it(yices):
    for seed in range(200 * ROUNDS):
        case = Witnessed(seed, reads=seed % 3 == 0)
        assert yices.check(relaxation(case.terms)(case.conjuncts()), False), seed


def test_a_bound_on_each_of_many_running_sums_is_too_large():
    terms = TermTable()
    total, path = terms.variable("start", 32), []
    for step in range(1000):
        total = terms.binary(ops.ADD, total, terms.variable(f"step{step}", 32))
        path.append(terms.binary(ops.ULT, total, terms.variable("limit", 32)))
    assert relaxation(terms)(path) is None and terms.count < 50_000


def test_a_part_of_a_very_wide_term_is_left_free(yices):
    terms = TermTable()
    total = terms.binary(ops.ADD, terms.extract(terms.variable("wide", 256), 32), terms.variable("x", 32))
    assert yices.check(relaxation(terms)([terms.binary(ops.ULT, total, terms.variable("y", 32))]), False)


@pytest.mark.parametrize(("within", "has_model"), [(ops.ULT, False), (ops.ULE, True)])
def test_a_pixel_lies_within_its_image(yices, within, has_model):
    terms = TermTable()
    x, y, width, height = [terms.resize(terms.variable(name, 32), 64) for name in "xywh"]
    place = terms.binary(ops.ADD, x, terms.binary(ops.MUL, y, width))
    is_outside = terms.binary(ops.ULE, terms.binary(ops.MUL, width, height), place)
    path = [terms.binary(within, x, width), terms.binary(ops.ULT, y, height)]
    assert yices.check(relaxation(terms)([*path, is_outside]), False) == has_model


@pytest.mark.parametrize(("room", "result"), [(8, "unsat"), (7, "sat")])
def test_chunks_that_each_fit_end_within_the_file(room, result):
    """Bit-blasting takes minutes over twelve chunks."""
    size, at, path = "(ReadLSB w64 0 size)", "(w64 0)", []
    for chunk in range(12):
        length, left = f"(ZExt w64 (ReadLSB w32 {4 * chunk} lengths))", f"(Sub w64 {size} {at})"
        path += [f"(Ule 8 {left})", f"(Ule {length} (Sub w64 {left} {room if chunk == 11 else 8}))"]
        at = f"(Add w64 (Add w64 8 {at}) {length})"
    arrays = "array size[8] : w32 -> w8 = symbolic\narray lengths[48] : w32 -> w8 = symbolic\n"
    (answer,) = answers(f"{arrays}(query [{' '.join(path)}] (Ule {at} {size}))", timeout=30)
    assert (answer.result, answer.solver) == (result, "yices")

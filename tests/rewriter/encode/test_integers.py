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
    test = terms.binary(rng.choice([ops.EQ, ops.ULT, ops.ULE, ops.SLT, ops.SLE]), a, b)
    if depth and rng.random() < 0.2:
        test = terms.binary(rng.choice([ops.AND, ops.OR, ops.XOR]), test, random_test(rng, terms, inputs, 0))
    return terms.invert(test) if rng.random() < 0.5 else test


@pytest.mark.parametrize("cases", [0, 64])
def test_no_model_is_lost(yices, cases):
    """Each assignment is asserted in turn, so one that is lost cannot hide behind another."""
    rng, terms = random.Random(cases), TermTable()
    rewriter, inputs = Rewriter(terms, "auto"), [terms.variable("x", 4), terms.variable("y", 3)]
    integers, evaluators, refuted = Integers(rewriter.simplifier), every_evaluator(inputs), 0
    with replaced(wrapping_cases=cases):
        for _ in range(400 * ROUNDS):
            test = random_test(rng, terms, inputs)
            for evaluator in [evaluators[0], evaluators[-1], *rng.sample(evaluators, 4)]:
                fixed = [terms.binary(ops.EQ, terms.const(x.width, evaluator.value(x)), x) for x in inputs]
                has_model = yices.check(integers.relaxed(rewriter.simplify([*fixed, test])), False)
                assert has_model or not evaluator.value(test), (test, evaluator.model)
                refuted += not has_model
    assert refuted > 600 * ROUNDS  # of about 1,200 that are false


def test_conjuncts_on_wide_words_that_have_a_model_keep_it(yices):
    for seed in range(200 * ROUNDS):
        case = Witnessed(seed, reads=seed % 3 == 0)
        rewriter = Rewriter(case.terms, "auto")
        assert yices.check(
            Integers(rewriter.simplifier).relaxed(rewriter.simplify(case.conjuncts())), False
        ), seed


def test_a_part_of_a_very_wide_term_is_left_free(yices):
    terms = TermTable()
    rewriter, wide = Rewriter(terms, "auto"), terms.variable("wide", 256)
    total = terms.binary(ops.ADD, terms.extract(wide, 32), terms.variable("x", 32))
    conjuncts = rewriter.simplify([terms.binary(ops.ULT, total, terms.variable("y", 32))])
    assert yices.check(Integers(rewriter.simplifier).relaxed(conjuncts), False)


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

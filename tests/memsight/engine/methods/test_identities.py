"""The shortcut `identity`, against brute force, and on the invariants of loops."""

import random

import pytest
from harness import ROUNDS, answers, tools_for
from small_terms import arithmetic, every_evaluator
from small_thresholds import drawn

from memsight.engine.methods.identities import Identities
from memsight.engine.task import Task
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.walks import substitute

WIDTH = 3


def near_identity(rng, terms, inputs):
    """A path, and the denial of something that follows from it unless it has been spoilt."""

    def term(depth):
        return arithmetic(rng, terms, inputs, WIDTH, depth)

    x, y, _ = inputs
    a, b, c = term(1), term(0), rng.choice(inputs)
    left = terms.binary(ops.MUL, terms.binary(ops.ADD, a, b), c)
    right = terms.binary(ops.ADD, terms.binary(ops.MUL, c, b), terms.binary(ops.MUL, a, c))
    path = []
    for unknown in rng.sample([x, y], rng.randint(0, 2)):
        value, factor = term(1), terms.const(WIDTH, rng.choice([1, 1, 3, 2]))
        sides = [terms.binary(ops.MUL, factor, side) for side in (unknown, value)]
        offset = term(0)
        path.append(terms.binary(ops.EQ, *[terms.binary(ops.ADD, side, offset) for side in sides]))
        [right] = substitute(terms, [right], {unknown: value})
    if rng.random() < 0.4:
        path.append(terms.binary(ops.ULT, x, terms.const(WIDTH, rng.randint(1, 4))))
    if rng.random() < 0.3:
        right = terms.binary(ops.ADD, right, term(0))
    return [*path, terms.invert(terms.binary(ops.EQ, left, right))]


def test_what_is_refuted_has_no_model():
    rng, sizes = random.Random(1), []
    for _ in range(20 * ROUNDS):
        with drawn(rng):
            terms = TermTable()
            rewriter = Rewriter(terms, "auto")
            inputs = [terms.variable(name, WIDTH) for name in "xyz"]
            evaluators, method = every_evaluator(inputs), Identities(tools_for(rewriter))
            for _ in range(40):
                assertions = near_identity(rng, terms, inputs)
                task = Task(rewriter.simplify(assertions), [], assertions)
                if task.conjuncts and method.accepts(task) and (finding := method.step(task, 0)):
                    sizes.append(len(finding.conflict))
                    assert set(finding.conflict) <= set(task.conjuncts)
                    assert not any(evaluator.satisfies(finding.conflict) for evaluator in evaluators)
    assert min(sizes.count(1), sizes.count(2)) > 20 * ROUNDS


def stages(constraints, claim):
    (answer,) = answers(f"array in[16] : w32 -> w8 = symbolic\n(query [{' '.join(constraints)}] {claim})")
    assert answer.result == "unsat"
    return answer.stages


A, B, C = (f"(ReadLSB w32 {offset} in)" for offset in (0, 4, 8))


def test_the_invariant_of_the_least_common_multiple():
    total = f"(Add w32 (Mul w32 (Sub w32 {A} {B}) {B}) (Mul w32 {B} (Add w32 {A} {B})))"
    assert stages([], f"(Eq {total} (Mul w32 (Mul w32 2 {A}) {B}))") == {"identity": 1}


@pytest.mark.parametrize(("slip", "result"), [(0, "unsat"), (1 << 31, "sat")])
def test_a_hash_by_horners_rule_is_the_sum_of_its_powers(slip, result):
    horner = powers = "(w32 0)"
    for at in range(12):
        byte = f"(ZExt w32 (Read w8 {at} in))"
        horner = f"(Add w32 (Mul w32 65599 {horner}) {byte})"
        powers = f"(Add w32 {powers} (Mul w32 {(65599 ** (11 - at) + slip) % 2**32} {byte}))"
    query = f"array in[12] : w32 -> w8 = symbolic\n(query [] (Eq {horner} {powers}))"
    (answer,) = answers(query, shortcuts="identity")
    assert (answer.result, "identity" in answer.stages) == (result, not slip)


def test_an_equation_of_the_path_is_put_in():
    path = [f"(Eq {C} (Add w32 {A} {B}))"]
    claim = f"(Eq (Mul w32 {C} (Sub w32 {A} {B})) (Sub w32 (Mul w32 {A} {A}) (Mul w32 {B} {B})))"
    assert stages(path, claim) == {"identity": 1}


@pytest.mark.parametrize("bits", ["1", "0110", "1011001110001", "1" * 31])
def test_the_invariant_of_doubling_and_halving(bits):
    x, y, z = f"(SExt w64 {A})", f"(SExt w64 {B})", "(w64 0)"
    product, path = f"(Mul w64 {x} {y})", [f"(Sle 1 {B})"]
    for bit in bits:
        path.append(f"(Eq {'true' if bit == '1' else 'false'} (Eq 1 (SRem w64 {y} 2)))")
        if bit == "1":
            z, y = f"(Add w64 {z} {x})", f"(Add w64 -1 {y})"
        x, y = f"(Mul w64 2 {x})", f"(SDiv w64 {y} 2)"
    assert stages(path, f"(Eq {product} (Add w64 {z} (Mul w64 {x} {y})))") == {"identity": 1}

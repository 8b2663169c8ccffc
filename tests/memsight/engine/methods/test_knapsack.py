"""Linear congruences in narrow unknowns, against brute force, and on hashes of strings."""

import itertools
import random

import pytest
from harness import ROUNDS, answers, tools_for
from small_terms import every_evaluator
from small_thresholds import drawn

from memsight.engine.methods.congruences import congruences
from memsight.engine.methods.knapsack import Knapsack
from memsight.engine.methods.lattice import Lattice
from memsight.engine.task import Task
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable


def test_a_search_finds_the_points_of_the_ball_and_no_others():
    rng = random.Random(1)
    for _ in range(60 * ROUNDS):
        modulus, weights = rng.randint(2, 40), [rng.randint(0, 40) for _ in range(3)]
        basis = [[*[int(at == place) for place in range(3)], weights[at]] for at in range(3)]
        lattice = Lattice([*basis, [0, 0, 0, modulus]])
        centre, squared_radius = [rng.randint(-50, 50) for _ in range(4)], rng.randint(0, 15)
        found = [tuple(point) for point in lattice.points_near(centre, squared_radius, 10_000)]
        assert lattice.is_exhausted and len(found) == len(set(found))
        near = {}
        for offsets in itertools.product(range(-4, 5), repeat=4):
            point = tuple(map(sum, zip(centre, offsets, strict=True)))
            if (sum(a * b for a, b in zip(weights, point, strict=False)) - point[3]) % modulus == 0:
                near[point] = sum(offset**2 for offset in offsets)
        assert {point for point in near if near[point] <= squared_radius} <= set(found)
        assert all(near[point] < squared_radius + 4 for point in found)


def random_conjunct(rng, terms, inputs):
    width = rng.randint(6, 11)
    total = terms.const(width, rng.getrandbits(width))
    hidden = terms.binary(ops.AND, *inputs[:2])  # an unknown that cannot be set
    for unknown in [*inputs, hidden][: rng.choice([2, 3, 3, 3, 4])]:
        unknown = terms.resize(unknown, width, rng.choice([ops.ZEXT, ops.ZEXT, ops.ZEXT, ops.SEXT]))
        multiple = terms.binary(ops.MUL, terms.const(width, rng.getrandbits(width)), unknown)
        total = terms.binary(ops.ADD, total, multiple)
    kind, low = rng.random(), rng.randint(1, 2)
    if kind < 0.2:
        return terms.binary(ops.ULT, total, terms.const(width, rng.randint(1, 5)))
    total = terms.extract(total, width - low, low) if kind < 0.4 else total
    return terms.binary(ops.EQ, terms.const(total.width, rng.getrandbits(width)), total)


def test_a_congruence_holds_just_where_its_conjunct_does():
    rng, terms = random.Random(3), TermTable()
    rewriter, inputs = Rewriter(terms, "auto"), [terms.variable(name, 3) for name in "xyz"]
    conjuncts = []
    for _ in range(30 * ROUNDS):
        conjuncts += rewriter.simplify([random_conjunct(rng, terms, inputs)])
    rows = congruences(rewriter.simplifier, conjuncts)
    assert any(row.slack for row in rows)
    for value in [evaluator.value for evaluator in every_evaluator(inputs)]:
        for row in rows:
            total = row.constant + sum(factor * value(term) for term, factor in row.multiples.items())
            assert (total % (1 << row.bits) <= row.slack) == value(row.conjunct)


def test_findings_agree_with_brute_force():
    rng, found = random.Random(2), []
    for _ in range(20 * ROUNDS):
        with drawn(rng):
            terms = TermTable()
            rewriter = Rewriter(terms, "auto")
            inputs = [terms.variable(name, 3) for name in "xyz"]
            evaluators, method = every_evaluator(inputs), Knapsack(tools_for(rewriter))
            for _ in range(15):
                assertions = [random_conjunct(rng, terms, inputs) for _ in range(rng.choice([1, 1, 1, 2]))]
                if rng.random() < 0.4:
                    op, limit = rng.choice([ops.ULT, ops.EQ]), terms.const(3, rng.randint(1, 7))
                    assertions.append(terms.binary(op, rng.choice(inputs), limit))
                finding = method.step(Task(rewriter.simplify(assertions), [], assertions), 0)
                if finding is None:
                    continue
                found.append(finding.model is None)
                if finding.model is None:
                    assert not any(evaluator.satisfies(assertions) for evaluator in evaluators)
                else:
                    assert Evaluator(finding.model).satisfies(assertions)
    assert min(found.count(True), found.count(False)) > 40 * ROUNDS


@pytest.mark.parametrize(
    ("length", "multiplier", "width", "extension", "letters", "result"),
    [
        (200, 31, 32, "ZExt", False, "sat"),
        (1000, 33, 32, "SExt", False, "sat"),
        (60, 3, 32, "ZExt", False, "sat"),
        (90, 10, 32, "ZExt", False, "sat"),
        (40, 65599, 32, "SExt", True, "sat"),
        (30, 0x100000001B3, 64, "ZExt", False, "sat"),
        (7, 0x9E3779B97F4A7C15, 64, "ZExt", False, "unsat"),
    ],
)
def test_a_hash_of_a_string_needs_no_solver(length, multiplier, width, extension, letters, result):
    total, bounds = f"(w{width} 0)", []
    for at in range(length):
        byte = f"(Read w8 {at} text)"
        total = f"(Add w{width} (Mul w{width} {multiplier} {total}) ({extension} w{width} {byte}))"
        bounds += [f"(Ule 97 {byte}) (Ule {byte} 122)"] if letters else []
    query = f"(query [{' '.join(bounds)} (Eq 0x12345678 {total})] false)"
    (answer,) = answers(f"array text[{length}] : w32 -> w8 = symbolic\n{query}", shortcuts="linear")
    assert (answer.result, answer.stages) == (result, {"linear": 1})


@pytest.mark.parametrize("test", ["(Ult {} 100)", "(Eq 0x123456 (Extract w24 8 {}))"])
def test_a_hash_within_a_range_needs_no_solver(test):
    total = "(w32 5381)"
    for at in range(12):
        total = f"(Add w32 (Mul w32 65599 {total}) (ZExt w32 (Read w8 {at} text)))"
    query = f"array text[12] : w32 -> w8 = symbolic\n(query [{test.format(total)}] false)"
    (answer,) = answers(query, shortcuts="linear")
    assert (answer.result, answer.stages) == ("sat", {"linear": 1})

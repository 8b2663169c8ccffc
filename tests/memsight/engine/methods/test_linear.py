"""The shortcut `linear`, against brute force and Z3."""

import itertools
import random

import pytest
from harness import ROUNDS, answers, tools_for
from oracle import to_z3, verdict

from memsight.engine.methods.linear import Linear
from memsight.engine.methods.linear_system import LinearSystem
from memsight.engine.task import Task
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable


def holds(rows, values, width):
    return all(sum(a * b for a, b in zip(row, [*values, 1], strict=True)) % (1 << width) == 0 for row in rows)


def test_elimination_agrees_with_brute_force():
    rng, width = random.Random(1), 4
    for _ in range(200 * ROUNDS):
        unknowns = rng.randint(1, 3)
        rows = [rng.choices([0, 1, 2, 3, 4, 5, 6, 8, -1], k=unknowns + 1) for _ in range(rng.randint(1, 3))]
        system = LinearSystem(rows, width)
        every = itertools.product(range(1 << width), repeat=unknowns)
        assert system.is_consistent == any(holds(rows, values, width) for values in every), rows
        start = [rng.getrandbits(width) for _ in range(unknowns)]
        assert not system.is_consistent or holds(rows, system.solution(start), width), rows


def random_sum(rng, terms, words):
    total = terms.const(words[0].width, rng.getrandbits(6))
    for word in rng.choices(words, k=3):
        word = terms.invert(word) if rng.random() < 0.2 else word
        multiple = terms.binary(ops.MUL, terms.const(word.width, rng.choice([1, 2, 3, 4, 6, 7])), word)
        total = terms.binary(rng.choice([ops.ADD, ops.SUB]), total, multiple)
    return terms.extract(total, rng.choice([total.width, total.width, 3]))


def test_equations_of_mixed_widths_agree_with_z3():
    rng, found = random.Random(2), []
    for _ in range(150 * ROUNDS):
        terms = TermTable()
        words = [terms.variable(name, 9) for name in "xy"]
        words.append(terms.binary(ops.CONCAT, terms.variable("high", 5), terms.variable("low", 4)))
        sums = [random_sum(rng, terms, words) for _ in range(rng.randint(2, 4))]
        equations = [terms.binary(ops.EQ, terms.const(total.width, 2), total) for total in sums]
        rewriter = Rewriter(terms, "auto")
        finding = Linear(tools_for(rewriter)).step(Task(rewriter.simplify(equations), [], equations), 0)
        if finding is None:
            continue
        found.append(finding.model is None)
        if finding.model is None:
            assert verdict(*[to_z3(equation) == 1 for equation in finding.conflict]) == "unsat"
        else:
            assert Evaluator(finding.model).satisfies(equations)
    assert min(found.count(True), found.count(False)) > 15 * ROUNDS


@pytest.mark.parametrize("size", [10, 30])
def test_a_system_of_words_needs_no_solver(size):
    rng = random.Random(size)
    values, equations = [rng.getrandbits(32) for _ in range(size)], []
    for _ in range(size):
        factors, total = [rng.randint(1, 1024) for _ in values], "(w32 0)"
        for at, factor in enumerate(factors):
            total = f"(Add w32 {total} (Mul w32 {factor} (ReadLSB w32 {4 * at} v)))"
        value = sum(a * b for a, b in zip(factors, values, strict=True)) % (1 << 32)
        equations.append(f"(Eq {value} {total})")
    (answer,) = answers(f"array v[{4 * size}] : w32 -> w8 = symbolic\n(query [{' '.join(equations)}] false)")
    assert (answer.result, answer.stages) == ("sat", {"linear": 1})

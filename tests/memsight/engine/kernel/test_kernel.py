"""The C kernel never refutes conjuncts that have a model, and its models and conflicts are true."""

import itertools
from collections import Counter
from contextlib import nullcontext
from random import Random

import pytest
from harness import ROUNDS, needs_kernel, tools_for
from small_thresholds import drawn, replaced
from witnessed import Witnessed

from memsight.engine.methods.kernel import Branch, Propagate, Repair, Sweep
from memsight.engine.task import Task
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable

pytestmark = needs_kernel
CASES = 1000
WORK = 300_000


def simplified(terms, assertions, with_rules):
    """With no rules, the kernel also meets the forms that they would have rewritten."""
    rewriter = Rewriter(terms, "auto" if with_rules else "arrays")
    if not with_rules:
        rewriter.simplifier.rules = {op: rewriter.simplifier.rules[op] for op in (ops.ULE, ops.SLE)}
    return rewriter.simplify(assertions)


def findings(conjuncts, propagates=True):
    """What each method finds."""
    for search in (Repair, Branch, Sweep):
        tools, task = tools_for(Rewriter(TermTable(), "auto")), Task(conjuncts, [], conjuncts)
        for way in (Propagate(tools), search(tools)) if propagates else (search(tools),):
            if finding := way.step(task, WORK):
                yield way.name, finding
                break


def seeds(round_):
    """Every other one is tried under small thresholds."""
    for seed in range(round_ * CASES, (round_ + 1) * CASES):
        with drawn(Random(seed)) if seed % 4 < 2 else nullcontext():
            yield seed


@pytest.mark.parametrize("round_", range(ROUNDS))
@pytest.mark.parametrize("with_rules", [True, False])
def test_conjuncts_with_a_model_are_never_refuted(with_rules, round_):
    solved = Counter()
    for seed in seeds(round_):
        case = Witnessed(seed, reads=seed % 3 == 0)
        assertions = case.conjuncts()
        for way, finding in findings(simplified(case.terms, assertions, with_rules), propagates=seed % 5):
            assert finding.model is not None, (seed, way)
            assert Evaluator(finding.model).satisfies(assertions), (seed, way)
            solved[way] += 1
    assert len(solved) == 4 and min(solved.values()) > CASES // 50, solved


@pytest.mark.parametrize("round_", range(ROUNDS))
def test_a_conflict_has_no_model_by_itself(round_):
    refuted = Counter()
    for seed in seeds(round_):
        case = Witnessed(seed, reads=seed % 3 == 0)
        assertions = [assertion for _ in range(1 if seed % 10 else 12) for assertion in case.conjuncts()]
        assertions.insert(case.rng.randrange(len(assertions)), case.terms.invert(case.truth(case.pool[-1])))
        conjuncts = simplified(case.terms, assertions, with_rules=seed % 2)
        for way, finding in findings(conjuncts):
            if finding.model is None:
                assert not Evaluator(dict(case.model)).satisfies(finding.conflict), (seed, way)
                assert all(other.model is None for _, other in findings(finding.conflict)), (seed, way)
                refuted[way] += len(finding.conflict) < len(conjuncts)
    assert round_ or min(refuted[way] for way in ("propagate", "branch", "sweep")) > CASES // 200, refuted


@pytest.mark.parametrize("op", [op for op in ops.OPERATORS if ops.is_bitwise(op) or ops.is_arithmetic(op)])
def test_a_search_of_small_inputs_is_complete(op):
    terms = TermTable()
    x, y = terms.variable("x", 4), terms.variable("y", 3)
    result = terms.binary(op, terms.resize(x, 6, ops.SEXT), terms.resize(y, 6, ops.SEXT))
    reached = {Evaluator({(x, 0): a, (y, 0): b}).value(result) for a in range(16) for b in range(8)}
    rewriter = Rewriter(terms, "auto")
    for value in range(64):
        conjuncts = rewriter.simplify([terms.binary(ops.EQ, terms.const(6, value), result)])
        found = [finding.model is not None for way, finding in findings(conjuncts) if way != "repair"]
        assert len(found) >= 2 and set(found) == {value in reached}, value


def smeared(terms, value, rng):
    """`value | value >> 1 | …`, or a near miss: a step is missing, drops a bit, or shifts another term."""
    start, width = value, value.width
    for amount in [amount for amount in (1, 2, 4, 8, 16, 32) if amount < width and rng.random() < 0.95]:
        source = rng.choices([value, start, terms.invert(start)], [30, 1, 1])[0]
        kept = max(1, width - amount - (rng.random() < 0.1))
        cut = terms.resize(terms.extract(source, kept, amount), width)
        shifted = terms.binary(ops.LSHR, source, terms.const(width, amount))
        value = terms.binary(ops.OR, value, rng.choice([cut, shifted]))
    return value


@pytest.mark.parametrize("round_", range(ROUNDS))
def test_setting_the_bits_below_the_highest_one_agrees_with_brute_force(round_):
    """The operand is wide but has 16 values, which can all be tried."""
    decided = Counter()
    for seed in seeds(round_):
        rng, terms = Random(seed), TermTable()
        width = rng.choice([3, 8, 13, 17, 17, 32, 33, 64])
        x, y = terms.variable("x", 2), terms.variable("y", 2)
        parts = [
            terms.binary(ops.MUL, terms.const(width, 1 << place), terms.resize(each, width))
            for each, place in [(x, rng.randrange(width)), (y, rng.choice([0, width - 2]))]
        ]
        result = smeared(terms, terms.binary(rng.choice([ops.ADD, ops.SUB]), *parts), rng)
        reached = [Evaluator({(x, 0): a, (y, 0): b}).value(result) for a in range(4) for b in range(4)]
        value = rng.choice([rng.choice(reached), (1 << rng.randint(0, width)) - 1])
        assertions = [terms.binary(ops.EQ, terms.const(width, value), result)]
        for way, finding in findings(simplified(terms, assertions, with_rules=seed % 2)):
            assert (finding.model is not None) == (value in reached), (seed, way)
            assert finding.model is None or Evaluator(finding.model).satisfies(assertions), (seed, way)
            decided[value in reached] += 1
    assert min(decided[True], decided[False]) > CASES // 4, decided


def decoder(terms, rng, inputs):
    """Conjuncts on a table that the first two inputs fill, and that the last one then looks things up in."""
    x, y, z = [terms.resize(each, 4) for each in inputs]
    witness = Evaluator({(each, 0): rng.randrange(1 << each.width) for each in inputs})

    def mixed(*operands):
        a, b = rng.choice(operands), rng.choice([*operands, terms.const(4, rng.randrange(16))])
        return terms.binary(rng.choice([ops.ADD, ops.XOR, ops.MUL, ops.AND, ops.LSHR]), a, b)

    def compared(term):
        near = terms.const(4, witness.value(term) + rng.choice([-3, -1, 0, 0, 1]))
        condition = terms.binary(rng.choice([ops.EQ, ops.ULT]), near, term)
        return condition if witness.value(condition) else terms.invert(condition)

    array = terms.table(terms.array("a", 4, 4), bytes(rng.choices(range(16), k=16)))
    for _ in range(rng.randint(1, 8)):
        place, value = [rng.choice([mixed(x, y), terms.const(4, rng.randrange(16))]) for _ in range(2)]
        array = terms.store(array, place, rng.choice([value] * 5 + [z]))
    first = terms.select(array, mixed(z))
    second = terms.select(array, mixed(z, first))
    *path, last = [compared(term) for term in (mixed(x, y), mixed(x), first, second, mixed(first, second))]
    return [*path, terms.invert(last)]


@pytest.mark.parametrize("round_", range(ROUNDS))
def test_branching_on_what_a_sweep_has_left_agrees_with_brute_force(round_):
    decided = Counter()
    for seed in itertools.islice(seeds(round_), CASES // 2):
        rng, terms = Random(seed), TermTable()
        inputs = [terms.variable(name, width) for name, width in [("x", 2), ("y", 2), ("z", 3)]]
        conjuncts = simplified(terms, decoder(terms, rng, inputs), with_rules=False)
        with replaced(swept_values=4):  # The last input has too many.
            tools, task = tools_for(Rewriter(TermTable(), "auto")), Task(conjuncts, [], conjuncts)
        steps = [(Propagate, WORK), (Sweep, WORK), (Branch, rng.randrange(20_000)), (Branch, WORK)]
        tried = ((way(tools).name, way(tools).step(task, work)) for way, work in steps)
        way, finding = next((each for each in tried if each[1]), (None, None))
        if finding and finding.model is None:
            for values in itertools.product(range(4), range(4), range(8)):
                model = {(each, 0): value for each, value in zip(inputs, values, strict=True)}
                assert not Evaluator(model).satisfies(finding.conflict), (seed, way)
        elif finding:
            assert Evaluator(finding.model).satisfies(conjuncts), (seed, way)
        decided[way, finding is not None and finding.model is None] += 1
    assert min(decided["branch", True], decided["branch", False]) > CASES // 50, decided

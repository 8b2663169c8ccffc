"""Each rewrite rule is proved by Z3 on the terms that it fires on, and every rule must fire."""

import random
from collections import defaultdict

import pytest
import z3
from harness import ROUNDS
from oracle import to_z3, verdict

from rewriter.simplify.rules import RULES
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.table import TermTable

WIDTHS = [1, 2, 3, 4, 6]
BINARY = range(ops.AND, ops.ASHR + 1)
PROOFS = 25 * ROUNDS  # for each rule and operator


def random_term(rng, terms, width, depth):
    def sub(bits):
        return random_term(rng, terms, bits, depth - 1)

    kind = rng.random()
    if kind < 0.2:
        return terms.const(width, rng.choice([0, 1, 2, -1, rng.getrandbits(width)]))
    if not depth or kind < 0.3:
        return terms.variable(rng.choice("xy"), width)
    other = rng.choice(WIDTHS)
    if width == 1 and kind < 0.8:
        return terms.binary(
            rng.choice([ops.EQ, ops.EQ, ops.ULT, ops.ULE, ops.SLT, ops.SLE]), sub(other), sub(other)
        )
    if kind < 0.36:  # The same operator twice, which chance alone seldom gives.
        op, constants = rng.choice(BINARY[:6]), [terms.const(width, rng.getrandbits(width)) for _ in "ck"]
        return terms.binary(op, constants[0], terms.binary(op, constants[1], sub(width)))
    if kind < 0.58:
        return terms.binary(rng.choice([*BINARY, ops.ADD, ops.ADD, ops.ADD]), sub(width), sub(width))
    if kind < 0.7 and other != width:
        if other > width:
            return terms.extract(sub(other), width, rng.randint(0, other - width))
        return terms.resize(sub(other), width, rng.choice([ops.ZEXT, ops.SEXT]))
    if kind < 0.8 and other < width:
        if rng.random() < 0.15:
            whole = sub(width + 1)
            return terms.binary(
                ops.CONCAT, terms.extract(whole, width - other, other), terms.extract(whole, other)
            )
        return terms.binary(ops.CONCAT, sub(width - other), sub(other))
    if kind < 0.87:
        cells = bytes(rng.getrandbits(width) for _ in range(rng.choice([3, 4, 8])))
        return terms.make(ops.LOOKUP, width, (sub(rng.choice([2, 3])),), terms.number(cells))
    return terms.invert(sub(width)) if kind < 0.92 else terms.ite(sub(1), sub(width), sub(width))


@pytest.fixture(scope="module")
def simplified():
    """Random terms with their simplified forms, and what each rule did on the way."""
    firings = defaultdict(list)

    def watched(op, rule):
        def apply(simplifier, term):
            result = rule(simplifier, term)
            if result is not None:
                firings[op, rule.__name__].append((term, result))
            return result

        return apply

    rng, terms = random.Random(1), TermTable()
    rules = {op: [watched(op, rule) for rule in listed] for op, listed in RULES.items()}
    simplifier = Simplifier(terms, rules)
    roots = [random_term(rng, terms, rng.choice([1, 1, *WIDTHS]), 3) for _ in range(30_000)]
    return [(root, simplifier.simplify(root)) for root in roots], firings


NAMED_RULES = [(op, rule.__name__) for op, listed in RULES.items() for rule in listed]


@pytest.mark.parametrize(
    ("op", "name"), NAMED_RULES, ids=[f"{ops.OPERATORS[op].name}-{name}" for op, name in NAMED_RULES]
)
def test_rule(simplified, op, name):
    firings = simplified[1][op, name]
    assert firings
    for before, after in random.Random(2).sample(firings, min(PROOFS, len(firings))):
        assert verdict(to_z3(before) != to_z3(after)) == "unsat", (to_z3(before), to_z3(after))


def test_simplifying_keeps_the_meaning_and_the_range_holds(simplified):
    for before, after in simplified[0][: 400 * ROUNDS]:
        term, facts = to_z3(before), after.range
        inside = z3.And(z3.ULE(facts.low, term), z3.ULE(term, facts.high))
        bits = z3.And((term & facts.zeros) == 0, (term & facts.ones) == facts.ones)
        assert verdict(z3.Not(z3.And(term == to_z3(after), inside, bits))) == "unsat", term

"""Each rewrite rule is proved by Z3 on the terms that it fires on, and every rule must fire."""

import functools
import random
from collections import defaultdict

import pytest
import z3
from harness import ROUNDS
from idioms import random_idiom
from oracle import to_z3, verdict

from rewriter.simplify.rules import RULES
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable
from rewriter.terms.term import pack
from rewriter.terms.walks import postorder

SMALL = (1, 2, 3, 4, 6)
BINARY = [op for op in ops.OPERATORS if ops.is_bitwise(op) or ops.is_arithmetic(op)]
MODULAR = [op for op in BINARY if ops.is_modular(op)]
PROOFS = 12 * ROUNDS  # for each rule and operator
WIDE_PROOFS = 2 * ROUNDS
WIDE_BUDGET = 100_000 * ROUNDS


def random_term(rng, terms, widths, width, depth):
    def sub(bits):
        term = random_term(rng, terms, widths, bits, depth - 1)
        if rng.random() < 0.25:  # Many rules look for a constant inside an operand.
            op = rng.choice([ops.ADD, ops.ADD, ops.ADD, *MODULAR])
            return terms.binary(op, terms.const(bits, rng.getrandbits(bits)), term)
        return term

    kind = rng.random()
    if kind < 0.2:
        bits = rng.randint(1, width)
        return terms.const(width, rng.choice([0, 1, 2, -1, 1 << (bits - 1), rng.getrandbits(bits)]))
    if not depth or kind < 0.3:
        return terms.variable(rng.choice("xy"), width)
    other = rng.choice(widths)
    if width == 1 and kind < 0.35:  # A bounds check, as KLEE writes it.
        base = rng.getrandbits(other)
        index = terms.resize(sub(rng.choice(widths)), other)
        address = terms.binary(ops.ADD, terms.const(other, base), index)
        return terms.binary(
            ops.ULT, address, rng.choice([terms.const(other, base + rng.randrange(9)), sub(other)])
        )
    if width == 1 and kind < 0.38:
        op, constant = rng.choice(MODULAR), terms.const(other, rng.randrange(16))
        return terms.binary(ops.EQ, *[terms.binary(op, constant, sub(other)) for _ in "xy"])
    if width == 1 and kind < 0.41:  # The addresses of two fields in arrays of structs.
        fields = []
        for name in "xy":
            index = terms.resize(terms.variable(name, max(other - rng.randint(2, 4), 1)), other)
            scaled = terms.binary(ops.MUL, terms.const(other, rng.choice([3, 5, 6])), index)
            offset = terms.const(other, rng.choice([rng.randrange(8), rng.getrandbits(other)]))
            fields.append(terms.binary(ops.ADD, offset, scaled))
        return terms.binary(ops.EQ, rng.choice([fields[0], terms.const(other, rng.randrange(9))]), fields[1])
    if width == 1 and kind < 0.8:
        return terms.binary(
            rng.choice([ops.EQ, ops.EQ, ops.ULT, ops.ULE, ops.SLT, ops.SLE]), sub(other), sub(other)
        )
    if kind < 0.36:  # The same operator twice, which chance alone seldom gives.
        op, constants = rng.choice(MODULAR), [terms.const(width, rng.getrandbits(width)) for _ in "ck"]
        return terms.binary(op, constants[0], terms.binary(op, constants[1], sub(width)))
    if kind < 0.4 and other < width:  # Small operands, on which the rules that narrow act.
        small = [terms.resize(sub(bits), width) for bits in (other, rng.choice([1, other]))]
        return terms.binary(rng.choice(BINARY), small[0], rng.choice([small[1], terms.const(width, 3)]))
    if kind < 0.42 and other < width:  # A field that is shifted, once or twice, and one that fits below it.
        high = terms.binary(ops.SHL, sub(width), terms.const(width, other))
        high = terms.binary(ops.SHL, high, terms.const(width, rng.randint(0, 1)))
        fields = [high, terms.resize(sub(min(other + rng.randint(0, 1), width)), width)]
        return terms.binary(rng.choice(MODULAR), *rng.sample(fields, 2))
    if kind < 0.44 and other < width:
        offset = terms.const(width, rng.choice([rng.randrange(9), rng.getrandbits(width)]))
        return terms.binary(ops.ADD, offset, terms.resize(sub(other), width))
    if kind < 0.58:
        return terms.binary(rng.choice([*BINARY, ops.ADD, ops.ADD, ops.ADD]), sub(width), sub(width))
    if kind < 0.7 and other != width:
        if other > width:
            return terms.extract(sub(other), width, rng.randint(0, other - width))
        return terms.resize(sub(other), width, rng.choice([ops.ZEXT, ops.SEXT]))
    if kind < 0.8 and other < width:
        if rng.random() < 0.3:
            whole = sub(2 * width)  # Two slices of it, which may or may not be neighbours.
            offsets = [rng.choice([0, other, width - other]) for _ in range(2)]
            high, low = (
                terms.extract(whole, width - other, offsets[0]),
                terms.extract(whole, other, offsets[1]),
            )
            return terms.binary(ops.CONCAT, high, low)
        return terms.binary(ops.CONCAT, sub(width - other), sub(other))
    if kind < 0.87:
        cells = pack(width, [rng.getrandbits(width) for _ in range(rng.choice([3, 4, 8]))])
        return terms.make(ops.LOOKUP, width, (sub(rng.choice([2, 3])),), terms.number(cells))
    return terms.invert(sub(width)) if kind < 0.92 else terms.ite(sub(1), sub(width), sub(width))


@functools.cache
def simplified(widths, count):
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
    roots = [random_term(rng, terms, widths, rng.choice([1, 1, *widths]), 3) for _ in range(count)]
    roots += [random_idiom(rng, terms, widths) for _ in range(count // 5)]
    return [(root, simplifier.simplify(root)) for root in roots], firings


NAMED_RULES = [(op, rule.__name__) for op, listed in RULES.items() for rule in listed]
each_rule = pytest.mark.parametrize(
    ("op", "name"), NAMED_RULES, ids=[f"{ops.OPERATORS[op].name}-{name}" for op, name in NAMED_RULES]
)
# These act on single bits alone, or on tables of bytes.
NARROW_RULES = {"equal_to_bit": 1, "boolean_choice": 1, "ordered_choice": 1, "compare_lookup": 8}


def test_near_misses_of_patterns_keep_their_meaning():
    terms = TermTable()
    x, y = terms.variable("x", 4), terms.variable("y", 4)
    three_x = terms.binary(ops.MUL, terms.const(4, 3), x)
    lookup = terms.make(ops.LOOKUP, 2, (x,), terms.number(bytes([1, 3, 2, 0] * 4)))
    large = terms.binary(ops.OR, terms.const(4, 8), x)
    for term in [
        terms.binary(ops.EQ, three_x, terms.binary(ops.MUL, x, y)),
        terms.binary(ops.EQ, three_x, terms.binary(ops.XOR, terms.const(4, 3), y)),
        terms.binary(ops.CONCAT, terms.extract(x, 2, 2), lookup),
        terms.binary(ops.ULT, terms.binary(ops.ADD, terms.const(4, 9), large), y),
        terms.binary(ops.CONCAT, terms.extract(x, 1, 1), terms.extract(x, 2, 0)),
        terms.binary(ops.CONCAT, terms.extract(x, 1, 0), terms.extract(x, 2, 2)),
    ]:
        assert verdict(to_z3(term) != to_z3(Simplifier(terms, RULES).simplify(term))) == "unsat"


def test_each_firing_keeps_the_value():
    """Under a few assignments only, but for every firing and not a sample."""
    rng = random.Random(3)
    firings = [pair for listed in simplified(SMALL, 20_000 * ROUNDS)[1].values() for pair in listed]
    inputs = [term for term in postorder([before for before, _ in firings]) if term.op == ops.VAR]
    for _ in range(4):
        value = Evaluator({(term, 0): rng.getrandbits(term.width) for term in inputs}).value
        for before, after in firings:
            assert (value(before), before.width) == (value(after), after.width), (to_z3(before), to_z3(after))


@each_rule
def test_rule(op, name):
    firings = simplified(SMALL, 20_000 * ROUNDS)[1][op, name]
    assert firings
    for before, after in random.Random(2).sample(firings, min(PROOFS, len(firings))):
        assert verdict(to_z3(before) != to_z3(after)) == "unsat", (to_z3(before), to_z3(after))


@each_rule
@pytest.mark.parametrize("width", [8, 32, 64])
def test_rule_on_wide_words(op, name, width):
    """Z3 cannot finish every proof about wide products and quotients, but none may fail."""
    firings = simplified((1, 3, width // 2, width, width), 20_000)[1][op, name]
    wide = [pair for pair in firings if width in [term.width for term in (pair[0], *pair[0].args)]]
    simplest = sorted(wide, key=lambda pair: pair[0].depth)[: 10 * WIDE_PROOFS]
    chosen = random.Random(2).sample(simplest, min(WIDE_PROOFS, len(simplest)))
    verdicts = [verdict(to_z3(before) != to_z3(after), budget=WIDE_BUDGET) for before, after in chosen]
    assert "sat" not in verdicts
    is_hard = (
        op == ops.MUL or ops.is_division(op) or name in ("compare_quotient", "overflow_test", "signed_digit")
    )
    assert "unsat" in verdicts or (verdicts and is_hard) or width > NARROW_RULES.get(name, width)


def test_idioms_and_their_near_misses_keep_every_value():
    """By brute force, since a rule that is wrong only on overflow is right for most values."""
    rng, terms = random.Random(4), TermTable()
    simplifier = Simplifier(terms, RULES)
    roots = {random_idiom(rng, terms, (3, 4, 5)): None for _ in range(1000 * ROUNDS)}
    pairs = [(root, simplifier.simplify(root)) for root in roots]
    inputs = [term for term in postorder(list(roots)) if term.op == ops.VAR]
    for x in range(32):
        for y in (0, 1, 3, x, x + 1, 31 - x):
            model = {(term, 0): (x if term.name == "x" else y) % (1 << term.width) for term in inputs}
            value = Evaluator(model).value
            for before, after in pairs:
                assert value(before) == value(after), (x, y, to_z3(before), to_z3(after))


def test_simplifying_keeps_the_meaning_and_the_range_holds():
    for before, after in simplified(SMALL, 20_000 * ROUNDS)[0][: 200 * ROUNDS]:
        term, facts = to_z3(before), after.range
        inside = z3.And(z3.ULE(facts.low, term), z3.ULE(term, facts.high))
        bits = z3.And((term & facts.zeros) == 0, (term & facts.ones) == facts.ones)
        assert verdict(z3.Not(z3.And(term == to_z3(after), inside, bits))) == "unsat", term

"""Hashes as variables: no model is lost, and the conflicts of a hash table are found."""

import random

import pytest
from harness import ROUNDS, answers, tools_for
from oracle import to_z3, verdict
from small_terms import arithmetic
from small_thresholds import replaced

from memsight.engine.methods.equal_hashes import EqualHashes
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable
from rewriter.terms.walks import substitute


def two_hashes(rng, terms, keys):
    """The same computation on two keys, or nearly the same."""
    seed, hashes = rng.random(), []
    for key in keys:
        same = random.Random(seed)
        differing = rng if rng.random() < 0.3 else same
        product = terms.binary(ops.MUL, terms.const(6, same.choice([3, 5, 7])), terms.resize(key, 6))
        op, other = differing.choice([ops.XOR, ops.SUB, ops.UDIV]), arithmetic(same, terms, [key], 6, 1)
        mixed = terms.binary(op, *differing.sample([product, other], 2))
        hashes.append(terms.extract(mixed, 3, differing.randint(1, 3)))
    return hashes


def test_no_model_is_lost():
    rng, tried = random.Random(1), 0
    for _ in range(200 * ROUNDS):
        with replaced(bucket_bits=rng.randint(0, 3), related_hashes=rng.choice([2, 16])):
            terms = TermTable()
            rewriter = Rewriter(terms, "auto")
            keys = [terms.variable(name, 4) for name in "xy"]
            hashes, value = two_hashes(rng, terms, keys), rng.getrandbits(4)
            model = {(keys[0], 0): value, (keys[1], 0): rng.choice([value, value, rng.getrandbits(4)])}
            facts = [terms.binary(ops.EQ, t, terms.const(3, Evaluator(model).value(t))) for t in hashes]
            abstract = EqualHashes(tools_for(rewriter)).abstract(rewriter.simplify(facts))
            if abstract is not None:
                tried += 1
                values = {key: terms.const(4, model[key, 0]) for key in keys}
                assert verdict(*[to_z3(each) == 1 for each in substitute(terms, abstract, values)]) == "sat"
    assert tried > 50 * ROUNDS


BUCKETS = {
    "product": "(LShr w32 (Mul w32 2654435761 {key}) 24)",
    "remainder": "(URem w32 (Mul w32 2654435761 {key}) 251)",
    "rounds": "(LShr w32 (Mul w32 0x85ebca6b (Xor w32 {key} (LShr w32 (Mul w32 0xc2b2ae35 {key}) 13))) 24)",
}


@pytest.mark.parametrize("bucket", BUCKETS)
@pytest.mark.parametrize(("distance", "result"), [(0, "sat"), (1, "unsat")])
def test_equal_keys_are_in_one_bucket(bucket, distance, result):
    keys = [f"(ReadLSB w32 {4 * at} keys)" for at in range(3)]
    a, b, c = [BUCKETS[bucket].format(key=key) for key in keys]
    place = f"(Add w32 {distance} {c})"
    stored = f"(Select w32 (Eq {a} {place}) {keys[0]} {keys[1]})"
    constraints = f"(Or w1 (Eq {a} {place}) (Eq {b} {place})) (Eq {keys[2]} {stored})"
    (answer,) = answers(f"array keys[12] : w32 -> w8 = symbolic\n(query [{constraints}] false)", solver="z3")
    assert answer.result == result

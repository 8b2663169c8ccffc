"""Random arithmetic on inputs so narrow that every assignment can be tried."""

import itertools

from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator

_OPERATORS = [ops.ADD, ops.SUB, ops.MUL] * 3 + [ops.UDIV, ops.UREM, ops.SDIV, ops.SREM, ops.AND, ops.SHL]


def every_evaluator(inputs):
    values = itertools.product(*[range(1 << term.width) for term in inputs])
    return [
        Evaluator({(term, 0): value for term, value in zip(inputs, each, strict=True)}) for each in values
    ]


def arithmetic(rng, terms, inputs, width, depth):
    def part(bits):
        return arithmetic(rng, terms, inputs, bits, depth - 1)

    kind, other = rng.random(), rng.randint(1, 7)
    if kind < 0.12:
        return terms.const(width, rng.choice([1, 2, 3, 4, -1, rng.getrandbits(width)]))
    if not depth:
        return terms.resize(rng.choice(inputs), width, rng.choice([ops.ZEXT, ops.SEXT]))
    if kind < 0.27:
        return terms.resize(part(other), width, rng.choice([ops.ZEXT, ops.SEXT]))
    if kind < 0.32:
        return terms.extract(part(width + other), width, rng.randint(0, other))
    if kind < 0.42 and other < width:
        return terms.binary(ops.CONCAT, part(width - other), part(other))
    if kind < 0.47:
        return terms.invert(part(width))
    return terms.binary(rng.choice(_OPERATORS), part(width), part(width))

"""A path's parts are those that a plain search finds, however the path was reached."""

import functools
import random

import pytest
from harness import ROUNDS

from memsight.engine.paths.path import Path
from memsight.engine.tally import Tally
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.term import is_cell
from rewriter.terms.walks import postorder
from rewriter.thresholds import THRESHOLDS


@functools.cache
def reads(conjunct):
    """Its variables and cells, and the arrays that it reads at a symbolic index."""
    terms = postorder([conjunct])
    whole = {arg for term in terms for arg in term.args if arg.op == ops.ARRAY and not is_cell(term)}
    return {term for term in terms if term.op == ops.VAR or is_cell(term)}, whole


def are_linked(first, second):
    (inputs, arrays), (other_inputs, other_arrays) = reads(first), reads(second)
    holders = {term.args[0] for term in other_inputs if term.args}
    return bool(inputs & other_inputs or arrays & (other_arrays | holders))


def plain_parts(conjuncts):
    parts = []
    for new in conjuncts:
        joined = [part for part in parts if any(are_linked(new, old) or are_linked(old, new) for old in part)]
        parts = [part for part in parts if part not in joined] + [frozenset([new]).union(*joined)]
    return set(parts)


def random_assertions(rng, terms):
    arrays = [terms.array(name, 16, 16) for name in "ab"]
    inputs = [terms.variable(f"v{number}", 16) for number in range(150)]
    inputs += [terms.cell(array, index) for array in arrays for index in range(20)]
    for _ in range(25):
        count = rng.choice([1, 2, 2, 3, 3, 4, 4, 5] * 3 + [2 * THRESHOLDS.links_per_term])
        total = functools.reduce(functools.partial(terms.binary, ops.XOR), rng.sample(inputs, count))
        if rng.random() < 0.1:
            total = terms.select(rng.choice(arrays), total)
        yield terms.binary(ops.ULT, total, terms.const(16, 999))


@pytest.mark.parametrize("seed", range(8 * ROUNDS))
def test_parts_after_any_hops(seed):
    rng, terms = random.Random(seed), TermTable()
    rewriter = Rewriter(terms, "auto")
    pool, path, earlier = list(random_assertions(rng, terms)), Path(rewriter, Tally(), splits=True), [[]]
    for _ in range(60):
        wanted = rng.choice(earlier)[: rng.randint(0, 20)] + rng.choices(pool, k=rng.randint(0, 3))
        earlier.append(wanted)
        pairs = zip([*wanted, "end"], [*path.assertions, "other end"], strict=False)
        kept = next(at for at, (a, b) in enumerate(pairs) if a is not b)
        path.change(kept, wanted[kept:])
        assert path.enter() is None
        conjuncts, parts = rewriter.simplify(wanted), [path.conjuncts(part) for part in path.parts_after(0)]
        assert set(map(frozenset, parts)) == plain_parts(conjuncts) and sum(map(len, parts)) == len(conjuncts)
        assert all(part == [conjunct for conjunct in conjuncts if conjunct in part] for part in parts)

"""Putting in the inputs that conjuncts fix keeps a task's models, and makes copies of a hash one term."""

import pytest
from harness import ROUNDS, answers, tools_for
from witnessed import Witnessed

from memsight.engine.passes.fixed_inputs import FixedInputs
from memsight.engine.task import Task
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator

CASES = 300


@pytest.mark.parametrize("round_", range(ROUNDS))
def test_the_models_stay_the_same_from_task_to_task(round_):
    changed = 0
    for seed in range(round_ * CASES, (round_ + 1) * CASES):
        case = Witnessed(seed, reads=seed % 2 == 0)
        terms, rewriter = case.terms, Rewriter(case.terms, "auto")
        fixed_inputs = FixedInputs(tools_for(rewriter))
        models = [dict(case.model)] + [case.neighbour() for _ in range(4)]
        for model in models:
            fixed = case.rng.choices(case.inputs + case.pool[-1:], k=2)
            values = [terms.const(term.width, Evaluator(dict(model)).value(term)) for term in fixed]
            assertions = [terms.binary(ops.EQ, *pair) for pair in zip(values, fixed, strict=True)]
            conjuncts = rewriter.simplify([*assertions, case.truth(case.pool[-1])])
            rewrite = fixed_inputs.apply(Task(conjuncts, [], conjuncts))
            changed += rewrite is not None
            for other in models if rewrite else []:
                satisfies = Evaluator(dict(other)).satisfies
                assert satisfies(rewrite.conjuncts) == satisfies(conjuncts), seed
    assert changed > CASES


def hashed(bytes_, name):
    state = "(w32 8)"
    for at, byte in enumerate(bytes_):
        mixed = f"(Add w32 (Shl w32 {name}{at} 5) (LShr w32 {name}{at} 2))"
        state = f"(Xor w32 {name}{at}:{state} (Add w32 {mixed} (ZExt w32 {byte})))"
    return f"(And w32 {state} 63)"


@pytest.mark.parametrize("place", [0, 3, 7])
def test_a_key_is_found_where_it_was_stored_before_one_of_its_bytes_was_known(place):
    before = [f"(Read w8 {at} key)" for at in range(8)]
    after = [*before[:place], "(w8 95)", *before[place + 1 :]]
    (answer,) = answers(f"""
        array key[8] : w32 -> w8 = symbolic
        array slots[64] : w32 -> w8 = [{" 0" * 64}]
        (query [(Eq 95 {before[place]})]
               (Eq 1 (Read w8 {hashed(after, "A")} [{hashed(before, "B")}=1] @ slots)))""")
    assert answer.result == "unsat"
    assert list(answer.stages) == ["rewriting"]

"""Defined constants: the answers of Z3, models and cores that Z3 accepts, and work that is linear."""

import random

import pytest
import z3
from harness import ROUNDS, units

from memsight.engine.paths.definitions import Definitions
from memsight.engine.session import Session
from memsight.options import Options
from rewriter.errors import MemSightError
from rewriter.terms import ops
from rewriter.terms.table import TermTable

BITS = "(_ BitVec 2)"
VALUES, ARRAYS = ["v", "w", "x", "y", "z"], ["a", "b", "c", "d", "e"]
HEAD = "".join(f"(declare-const {name} {BITS})" for name in VALUES)
HEAD += "".join(f"(declare-const {name} (Array {BITS} {BITS}))" for name in ARRAYS)


def value(rng, depth):
    kind = rng.randrange(5 if depth else 3)
    if kind < 3:
        return rng.choice(VALUES) if kind else f"(_ bv{rng.randrange(4)} 2)"
    if kind == 3:
        return f"(select {array(rng, depth - 1)} {value(rng, 0)})"
    return f"(bvadd {value(rng, depth - 1)} {value(rng, 0)})"


def array(rng, depth):
    kind = rng.randrange(4) if depth else 0
    if kind == 3:
        return f"(ite {comparison(rng)} {array(rng, depth - 1)} {array(rng, 0)})"
    return f"(store {array(rng, depth - 1)} {value(rng, 0)} {value(rng, 1)})" if kind else rng.choice(ARRAYS)


def comparison(rng):
    return f"({rng.choice(['bvult', 'distinct'])} {value(rng, 1)} {value(rng, 1)})"


def assertion(rng):
    """With so few names, cycles and second definitions are common."""
    names, term = rng.choice([(VALUES, value), (ARRAYS, array)])
    name = rng.choice(names)
    first, second = ["(= {} {})".format(*rng.sample([name, term(rng, 2)], 2)) for _ in range(2)]
    guard = comparison(rng)
    return rng.choice(
        [first] * 4 + [guard, f"(not {first})", f"(and {guard} {first})", f"(ite {guard} {first} {second})"]
    )


def script_and_stacks(rng):
    """A script, and the assertions that stand at each of its checks."""
    script, levels, stacks = HEAD, [[]], []
    for _ in range(50):
        roll = rng.random()
        if roll < 0.15 or len(levels) == 1:
            script += "(push 1)"
            levels.append([])
        elif roll < 0.35:
            script += "(pop 1)"
            levels.pop()
        elif roll < 0.8:
            levels[-1].append(f"(assert {assertion(rng)})")
            script += levels[-1][-1]
        else:
            script += "(check-sat)(get-model)"
            stacks.append([each for level in levels for each in level])
    return script, stacks


def by_z3(assertions):
    solver = z3.SimpleSolver()
    solver.from_string(HEAD + "".join(assertions))
    return str(solver.check())


def pinned(session):
    """Assertions that give every constant its value in the model."""
    model, terms = session.model(), session.workspace.terms
    values = {name: terms.variable(name, 2) for name in VALUES}
    for name in ARRAYS:
        values |= {f"(select {name} (_ bv{i} 2))": terms.cell(terms.array(name, 2, 2), i) for i in range(4)}
    return [f"(assert (= {text} (_ bv{model.value(term)} 2)))" for text, term in values.items()]


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_random_scripts(seed):
    seen = set()
    for number in range(30):
        script, stacks = script_and_stacks(random.Random(f"{seed}.{number}"))
        session = Session(Options())
        try:
            for unit, stack in zip(units(script), stacks, strict=True):
                answer = session.answer(unit)
                seen.add(answer.result)
                if answer.result == "sat":
                    assert by_z3(stack + pinned(session)) == "sat", script
                else:
                    assert answer.result == "unsat", (answer.reason, script)
                    assert by_z3([stack[place] for place in session.core()]) == "unsat", script
        finally:
            session.close()
    assert seen == {"sat", "unsat"}


STEPS = [
    "(= m{m} {store})",
    "(= (ite g{n} {store} m{n}) m{m})",
    "(ite g{n} (= m{m} {store}) (= m{n} m{m}))",
    "(and (= m{m} t{n}) (= t{n} {store}))",
]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(("relation", "result"), [("=", "sat"), ("distinct", "unsat")])
def test_a_shuffled_chain_of_named_stores_takes_few_terms(step, relation, result):
    count, memory = 400, "(Array (_ BitVec 32) (_ BitVec 8))"
    script = "(declare-const p (_ BitVec 32))" + "".join(
        f"(declare-const m{n} {memory})(declare-const t{n} {memory})(declare-const g{n} Bool)"
        for n in range(count + 1)
    )
    steps = [
        step.format(n=n, m=n + 1, store=f"(store m{n} (bvadd p (_ bv{n + 1} 32)) #x01)") for n in range(count)
    ]
    random.Random(0).shuffle(steps)
    script += "".join(f"(assert {each})" for each in steps)
    (unit,) = units(f"{script}(assert ({relation} (select m{count} p) (select m0 p)))(check-sat)")
    session = Session(Options())
    assert session.answer(unit).result == result
    assert session.workspace.terms.count < 40 * count
    session.close()


def test_an_array_is_defined_after_its_use_and_a_core_leaves_out_other_definitions():
    session = Session(Options())
    first, second = units(
        f"{HEAD}(assert (distinct (select b x) y))(assert (= v w))(check-sat)"
        "(assert (= b (store a x y)))(check-sat)"
    )
    assert [session.answer(unit).result for unit in (first, second)] == ["sat", "unsat"]
    assert session.core() == [0, 2]
    assert session.workspace.terms.array("b", 2, 2) in session.model().definitions
    session.close()


def test_a_step_that_runs_out_of_terms_is_handed_on_with_the_next():
    terms = TermTable()
    x, y, z = [terms.variable(name, 8) for name in "xyz"]
    definitions = Definitions(terms)
    added = [terms.binary(ops.EQ, x, terms.invert(y)), terms.binary(ops.ULT, x, z)]
    terms.allow(0)
    with pytest.raises(MemSightError):
        definitions.follow(0, added, may_define=True)
    terms.allow(10)
    expected = [terms.const(1, 1), terms.binary(ops.ULT, terms.invert(y), z)]
    assert definitions.follow(2, [], may_define=True) == (0, expected)

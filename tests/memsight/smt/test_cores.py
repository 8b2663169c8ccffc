"""`get-unsat-core` and `get-unsat-assumptions`, checked with Z3."""

import random

import pytest
import z3
from harness import run

from parsers.smtlib.sexpressions import elements

OPTIONS = "(set-option :produce-unsat-cores true)(set-option :produce-unsat-assumptions true)"
GROUPS = "abc"  # No two share an input.
DECLARATIONS = "".join(
    f"(declare-const {g}x (_ BitVec 4))(declare-const {g}y (_ BitVec 4))(declare-const {g}p Bool)"
    f"(declare-const {g}m (Array (_ BitVec 4) (_ BitVec 4)))"
    f"(declare-const {g}n (Array (_ BitVec 4) (_ BitVec 4)))"
    f"(declare-fun {g}f ((_ BitVec 4) Bool) (_ BitVec 4))"
    for g in GROUPS
)
NESTED = "".join(
    f"(declare-const {g}t (Array (_ BitVec 4) (Array (_ BitVec 4) (_ BitVec 4))))" for g in GROUPS
)
FORMS = [
    "(= @x #)", "(= @y (bvadd @x #))", "(bvult @x @y)", "(bvugt (bvmul @x @y) #)", "(bvult @y #)",
    "(= @p (bvult @x #))", "(= (select @m @x) #)", "(= @n (store @m @x #))", "(= (select @n @y) @x)",
    "@p", "(not @p)", "(and (bvugt @x #) (distinct @y #))",
]  # fmt: skip
FLATTENED = ["(= (@f @x @p) #)", "(= (select @t @x) @m)", "(distinct (select (select @t @y) #) (@f @y true))"]


def responses(script, *options):
    done = run("smt", *options, stdin=script)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def is_unsat(formulas):
    solver = z3.Solver()
    solver.from_string(DECLARATIONS + NESTED + "".join(f"(assert {formula})" for formula in formulas))
    return solver.check() == z3.unsat


def random_formula(rng, forms):
    group = rng.choice(GROUPS)
    return group, rng.choice(forms).replace("@", group).replace("#", f"#x{rng.randrange(16):x}")


def random_script(rng, forms):
    """With, for each check, the assertions in scope as (name, group, formula) and the assumptions."""
    script = OPTIONS + DECLARATIONS + (NESTED if FLATTENED[1] in forms else "")
    levels, checks = [[]], []
    for step in range(60):
        if len(levels) > 1 and rng.random() < 0.4:
            script += "(pop 1)"
            levels.pop()
        else:
            script += "(push 1)"
            levels.append([])
            for number in range(3):
                name = f"n{step}.{number}" if rng.random() < 0.8 else None
                group, formula = random_formula(rng, forms)
                script += f"(assert (! {formula} :named {name}))" if name else f"(assert {formula})"
                levels[-1].append((name, group, formula))
        assumed = [random_formula(rng, forms) for _ in range(rng.choice([0, 0, 3]))]
        listed = " ".join(formula for _, formula in assumed)
        script += f"(check-sat-assuming ({listed}))" if assumed else "(check-sat)"
        script += "(get-unsat-core)(get-unsat-assumptions)\n"
        checks.append(([entry for level in levels for entry in level], assumed))
    return script, checks


@pytest.mark.parametrize(
    ("seed", "forms", "shortcuts"),
    [(0, FORMS, "all"), (1, FORMS, "all"), (2, FORMS + FLATTENED, "all"), (3, FORMS, "none")],
)
def test_a_core_has_no_model_and_stays_within_one_group(seed, forms, shortcuts):
    script, checks = random_script(random.Random(seed), forms)
    lines = responses(script, "--shortcuts", shortcuts)
    assert lines[::3].count("unsat") > 5
    for (asserted, assumed), result, names, failed in zip(
        checks, lines[::3], lines[1::3], lines[2::3], strict=True
    ):
        if result == "sat":
            assert not is_unsat([entry[-1] for entry in asserted + assumed])
            assert "there is no core, as the answer was sat" in names
            continue
        named = {name: (group, formula) for name, group, formula in asserted}
        group_of = {formula: group for group, formula in assumed}
        core = [named[name] for name in elements(names)] + [(group_of[f], f) for f in elements(failed)]
        unnamed = [formula for name, _, formula in asserted if name is None]
        assert is_unsat(unnamed + [formula for _, formula in core])
        assert len({group for group, _ in core}) <= 1


def test_only_a_whole_assertion_in_scope_has_a_name_in_the_core():
    script = f"""{OPTIONS}(set-option :global-declarations true){DECLARATIONS}
        (push 1)(assert (! ap :named popped))(pop 1)
        (assert (! (! ap :named |a b|) :weight 1))
        (assert (! (not (! ap :named part)) ; why
           :named <2>))
        (check-sat)(declare-const late Bool)(get-unsat-core)(get-unsat-assumptions)"""
    assert responses(script) == ["unsat", "(|a b| <2>)", "()"]


def test_a_missing_core_says_why():
    lines = responses(f"(assert false)(check-sat)(get-unsat-core){OPTIONS}(push 1)(get-unsat-assumptions)")
    assert ":produce-unsat-cores is false" in lines[1] and "no check-sat has followed" in lines[2]


def test_assumptions_count_beside_an_unused_array_of_arrays():
    script = f"{OPTIONS}{DECLARATIONS}{NESTED}(check-sat-assuming (ap bp (not ap)))(get-unsat-assumptions)"
    assert responses(script) == ["unsat", "(ap (not ap))"]

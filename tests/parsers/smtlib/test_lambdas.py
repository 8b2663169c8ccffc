"""Arrays that a `lambda` or a `forall` defines, against Z3."""

import random

import pytest
import z3
from harness import DATA, answers, run
from judged_scripts import judged_verdicts

from parsers.smtlib.sexpressions import elements

INDEX = "(_ BitVec 2)"
ARRAY = f"(Array {INDEX} {INDEX})"
DECLARATIONS = "".join(
    [f"(declare-const {name} {INDEX})" for name in "xy"]
    + [f"(declare-const {name} {ARRAY})" for name in "abcde"]
    + [f"(declare-const grid (Array {INDEX} {ARRAY}))"]
)
MACRO = (
    f"(define-fun shifted ((m {ARRAY}) (by {INDEX})) {ARRAY} (lambda ((i {INDEX})) (select m (bvadd i by))))"
)


class Generator:
    """`arrays` and `scalars` are the names that a term may use."""

    def __init__(self, seed):
        self.rng, self.arrays = random.Random(seed), ["a", "b"]

    def scalar(self, depth, scalars="xy"):
        kind = self.rng.randrange(5) if depth else 0
        if kind == 0:
            return self.rng.choice([*scalars, scalars[-1], "#b01", "#b10"])
        one, other = self.scalar(depth - 1, scalars), self.scalar(depth - 1, scalars)
        if kind == 1:
            return f"(ite {self.test(depth - 1, scalars)} {one} {other})"
        return f"(bvadd {one} {other})" if kind == 2 else f"(select {self.array(depth - 1, scalars)} {one})"

    def test(self, depth, scalars="xy"):
        relation = self.rng.choice(["=", "distinct", "bvult"])
        return f"({relation} {self.scalar(depth, scalars)} {self.scalar(depth, scalars)})"

    def array(self, depth, scalars="xy"):
        if not depth or self.rng.random() < 0.3:
            return self.rng.choice([*self.arrays, self.arrays[-1]])
        below, scalar = self.array(depth - 1, scalars), self.scalar(depth - 1, scalars)
        bound = self.rng.choice("ijx")
        return self.rng.choice(
            [
                f"(store {below} {scalar} {self.scalar(depth - 1, scalars)})",
                f"(ite {self.test(depth - 1, scalars)} {below} {self.array(depth - 1, scalars)})",
                f"(lambda (({bound} {INDEX})) {self.scalar(depth, scalars + bound)})",
                f"(shifted {below} {scalar})",
                f"(select grid {scalar})",
            ]
        )

    def definition(self, name):
        cell, guard = f"(= (select {name} i) {self.scalar(2, 'xyi')})", self.test(1, "xyi")
        bodies = [cell, f"(=> {guard} {cell})", f"(or {cell} {guard} (= i y))"]
        forms = [f"(forall ((i {INDEX})) {body})" for body in bodies] + [f"(= {self.array(2)} {name})"]
        self.arrays.append(name)
        return self.rng.choice(forms)

    def formulas(self):
        formulas = [self.definition(name) for name in "cde"] + [self.test(2) for _ in range(7)]
        self.rng.shuffle(formulas)
        return formulas


def expanded(formula, memo):
    """With each binder written out over its four indices, so that Z3 needs no quantifier."""
    if formula.get_id() not in memo:
        if z3.is_quantifier(formula):
            indices = [z3.BitVecVal(index, 2) for index in range(4)]
            cases = [expanded(z3.substitute_vars(formula.body(), index), memo) for index in indices]
            result = z3.K(z3.BitVecSort(2), cases[0]) if formula.is_lambda() else z3.And(cases)
            for index in range(1, 4) if formula.is_lambda() else ():
                result = z3.Store(result, index, cases[index])
        else:
            result = formula.decl()(*[expanded(arg, memo) for arg in formula.children()])
        memo[formula.get_id()] = formula, result
    return memo[formula.get_id()][1]


def z3_says(script):
    solver = z3.Solver()
    solver.add([expanded(formula, {}) for formula in z3.parse_smt2_string(script)])
    return str(solver.check())


def check_against_z3(seeds):
    cases = {}
    for seed in seeds:
        generator = Generator(seed)
        cases[seed] = generator.formulas(), [generator.scalar(3), "(select e x)"]
    return judged_verdicts(DECLARATIONS, MACRO, cases, z3_says)


@pytest.mark.skipif(z3.get_version() < (5,), reason="Z3 4.12 misjudges comparisons of constant arrays")
def test_verdicts_models_and_values_agree_with_z3():
    assert set(check_against_z3(range(40))) == {"sat", "unsat"}


def test_a_copy_of_symbolic_length():
    script = (DATA / "clients" / "copy-as-forall.smt2").read_text()
    assert [answer.result for answer in answers(script)] == ["unsat"]
    assert run("smt", stdin=script.replace("bv3 64", "bv1 64")).stdout == "sat\n"


COPY = f"(forall ((i {INDEX})) (=> (bvult i x) (= (select c i) (select a i))))"


def test_a_json_model_has_the_cells_of_a_defined_array_but_not_the_whole():
    facts = "(= x #b11) (= (select a #b10) #b01)"
    (answer,) = answers(f"{DECLARATIONS}(assert (and {COPY} {facts}))(check-sat)(get-value (c x))")
    assert answer.model == {"x": 3}
    (answer,) = answers(
        f"{DECLARATIONS}(assert (and {COPY} {facts}))(check-sat)(get-value ((select c #b10)))"
    )
    assert answer.model == {"c": {2: 1}}


def test_a_lambda_over_booleans_is_printed_in_its_own_sort():
    negation = "(lambda ((p Bool)) (not p))"
    _, values = elements(f"({run('smt', stdin=f'(check-sat)(get-value ({negation}))').stdout})")
    _, printed = elements(elements(values)[0])
    solver = z3.Solver()
    solver.from_string(f"(assert (or (select {printed} true) (not (select {printed} false))))")
    assert solver.check() == z3.unsat


def test_a_definition_is_in_the_core_and_may_follow_a_check_that_used_its_array():
    script = f"""(set-option :produce-unsat-cores true){DECLARATIONS}(assert (! (= y #b01) :named apart))
        (assert (! (and (= x #b11) (distinct (select c #b00) (select a #b00))) :named differs))(check-sat)
        (push 1)(assert (! {COPY} :named copy))(check-sat)(get-unsat-core)(pop 1)(check-sat)"""
    assert run("smt", stdin=script).stdout.splitlines() == ["sat", "unsat", "(differs copy)", "sat"]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (f"(forall ((i {INDEX})) (= (select c i) (bvnot (select c i))))", "defines 'c' depends on it"),
        ("(and (= c (shifted d x)) (= d (shifted c y)))", "depends on it"),
        (f"(not {COPY})", "compared or stored as a whole"),
        (f"(and {COPY} (= c (shifted b x)))", "compared or stored as a whole"),
        ("(= a (select (store grid x (shifted a x)) y))", "compared or stored as a whole"),
        (f"(forall ((i {INDEX})) (bvult (select c i) x))", "quantifiers"),
        (f"(forall ((i {INDEX}) (j {INDEX})) (= (select c i) j))", "quantifiers"),
    ],
)
def test_what_is_no_definition_is_refused(formula, cause):
    script = f"{DECLARATIONS}{MACRO}(assert {formula})(check-sat)(get-info :reason-unknown)"
    (answer,) = answers(script)
    assert answer.result == "error" and cause in answer.reason
    *_, verdict, reason = run("smt", stdin=script).stdout.splitlines()
    assert verdict == "unknown" and cause in reason

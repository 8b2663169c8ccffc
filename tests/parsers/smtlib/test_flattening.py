"""Uninterpreted functions and arrays of arrays, against Z3."""

import random

import pytest
import z3
from harness import answers, run
from judged_scripts import judged_verdicts

PAIR, BYTE = "(_ BitVec 2)", "(_ BitVec 8)"
ROW = (BYTE, PAIR)
GRID, FLAGS = (BYTE, ROW), ("Bool", (PAIR, "Bool"))
CUBE = (PAIR, GRID)
SORTS = ["Bool", PAIR, BYTE, ROW, GRID, CUBE, FLAGS, FLAGS[1]]
FUNCTIONS = {"f": ([BYTE, "Bool", PAIR], BYTE), "p": ([PAIR], "Bool"), "g": ([PAIR, BYTE], ROW)}


def spelled(sort):
    return sort if isinstance(sort, str) else f"(Array {spelled(sort[0])} {spelled(sort[1])})"


DECLARATIONS = "".join(
    [f"(declare-const v{n}{c} {spelled(sort)})" for n, sort in enumerate(SORTS) for c in "ab"]
    + [f"(declare-fun {f} ({' '.join(domain)}) {spelled(sort)})" for f, (domain, sort) in FUNCTIONS.items()]
)
MACRO = f"(define-fun row ((m {spelled(GRID)}) (i {BYTE})) {spelled(ROW)} (select m i))"


def term(rng, sort, depth):
    def apply(head, *sorts):
        return f"({head} {' '.join(term(rng, operand, depth - 1) for operand in sorts)})"

    if depth <= 0 or rng.random() < 0.15:
        if sort in (PAIR, BYTE) and rng.random() < 0.5:
            return f"(_ bv{rng.randrange(3)} {2 if sort == PAIR else 8})"
        return f"v{SORTS.index(sort)}{rng.choice('ab')}"
    forms = [("ite", "Bool", sort, sort)]
    forms += [("select", array, array[0]) for array in SORTS[3:] if array[1] == sort] * 2
    forms += [(name, *domain) for name, (domain, result) in FUNCTIONS.items() if result == sort]
    if sort == "Bool":
        forms += [(rng.choice(["=", "=", "distinct"]), other, other) for other in SORTS]
    elif not isinstance(sort, str):
        forms += [("store", sort, *sort)] * 3 + [(f"(as const {spelled(sort)})", sort[1])]
    if sort == ROW:
        forms.append(("row", GRID, BYTE))
    return apply(*rng.choice(forms))


def z3_says(script):
    solver = z3.Solver()
    solver.set(timeout=3000)
    solver.from_string(script)
    return str(solver.check())


def check_against_z3(seeds):
    cases = {}
    for seed in seeds:
        rng = random.Random(seed)
        formulas = [term(rng, "Bool", rng.randint(1, 3)) for _ in range(rng.randint(2, 7))]
        asked = [term(rng, sort, 2) for sort in ("Bool", "Bool", rng.choice(SORTS))]
        cases[seed] = [f"(and {' '.join(formulas)})"], asked
    return judged_verdicts(DECLARATIONS, MACRO, cases, z3_says)


@pytest.mark.skipif(z3.get_version() < (5,), reason="Z3 4.12 misjudges comparisons of constant arrays")
def test_verdicts_models_and_values_agree_with_z3():
    assert set(check_against_z3(range(60))) == {"sat", "unsat"}


def test_an_equality_leaves_alone_the_other_cells_of_an_array_that_it_only_reads():
    written = "(store (store v7a v1a v0a) (select v3b v2b) (select v7b #b00))"
    equality = f"(= ((as const {spelled(FLAGS[1])}) v0a) {written})"
    (answer,) = answers(f"{DECLARATIONS}(assert (and {equality} (select v7b #b01)))(check-sat)")
    assert answer.result == "sat"


def test_a_model_gives_rows_by_index_and_functions_by_joined_arguments():
    facts = "(= (select (select v4a #x05) #x07) #b11) (= (f #x01 true #b10) #x2a)"
    (answer,) = answers(f"{DECLARATIONS}(assert (and {facts}))(check-sat)(get-model)")
    assert (answer.model["v4a"][5][7], answer.model["f"][0b1_1_10]) == (3, 42)


@pytest.mark.parametrize(
    ("prelude", "use", "theory"),
    [
        ("(declare-fun h (Int) Bool)", "(h true)", "Ints"),
        ("(declare-const h (Array Real Bool))", "(= h h)", "Reals"),
        ("(declare-sort U 0)(declare-fun h (Bool) U)", "(= (h true) (h false))", "uninterpreted sorts"),
        ("(declare-const n Float32)(define-fun h () Bool (= n n))", "h", "FloatingPoint"),
        ("(define-fun h ((b Bool)) Bool (forall ((c Bool)) c))", "(h true)", "quantifiers"),
        ("(define-fun-rec h ((b Bool)) Bool (h b))", "(h true)", "recursive functions"),
        ("(define-funs-rec ((g () Bool) (h () Bool)) (h g))", "h", "recursive functions"),
        ("(declare-datatype T ((make (h Bool))))", "(h true)", "datatypes"),
        ("(declare-datatypes ((T 1)) ((par (X) ((h) (make (part X))))))", "h", "datatypes"),
        ("(declare-datatypes () ((T none (make (part Bool)))))(declare-const h T)", "(= h h)", "datatypes"),
    ],
)
def test_another_theory_is_refused_only_where_it_is_used(prelude, use, theory):
    unused, used = answers(f"{prelude}(check-sat)(get-model)\n(assert {use})(check-sat)")
    assert (unused.result, used.result) == ("sat", "error")
    assert "q:2:" in used.reason and f"'h' cannot be used: the theory of {theory} is not" in used.reason


def test_a_core_over_arrays_of_arrays_names_the_assertions_of_the_script():
    facts = {
        "apart": "(p v1a)",
        "same": "(= v4a v4b)",
        "unlike": "(distinct (select v4a v2a) (select v4b v2a))",
    }
    named = "".join(f"(assert (! {fact} :named {name}))" for name, fact in facts.items())
    script = f"(set-option :produce-unsat-cores true){DECLARATIONS}{named}(check-sat)(get-unsat-core)"
    assert run("smt", stdin=script).stdout.split() == ["unsat", "(same", "unlike)"]

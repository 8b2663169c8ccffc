"""No `sat` while an assertion that we refused is in scope."""

import pytest
from harness import DATA, answers, run

WIDE = "(_ BitVec 99)"
LONG = " " * 300
OPTIONS = ("--max-width", 64, "--max-size", 200, "--max-depth", 20)
REFUSED = [
    "(assert (< 1 0))",
    "(assert (exists ((p Bool)) false))",
    "(assert (distinct roundTowardZero roundTowardZero))",
    "(define-fun q () Bool (! (< 1 0) :named p))(assert p)",
    "(assert ((_ at-most 0) true))",
    "(declare-const n Int)(assert (distinct n n))",
    "(assert (= (_ bv0 99) (_ bv1 99)))",
    f"(assert {'(not ' * 25}true{')' * 25})",
    f"(assert {LONG} false)",
    f"(declare-const w {WIDE})(assert (distinct w w))",
    f"(declare-const w {WIDE})(define-fun p () Bool (distinct w w))(assert p)",
    f"(define-fun p () Bool {LONG} false)(assert p)",
    "(declare-const m (Array Bool Bool Bool))(assert (distinct m m))",
    "(declare-sort-parameter T)(declare-const t T)(assert (distinct t t))",
    "(define p false)(assert p)",
]


def verdicts(script):
    lines = run("smt", *OPTIONS, stdin=script).stdout.splitlines()
    return [line for line in lines if line in ("sat", "unsat", "unknown")]


@pytest.mark.parametrize("refused", REFUSED)
def test_sat_becomes_unknown_until_the_assertion_leaves_the_scope(refused):
    script = f"""(push 2){refused}(check-sat)(push 1)(check-sat-assuming (true))(pop 1)(check-sat)
        (assert false)(check-sat)(pop 1)(assert misspelt)(check-sat)
        {refused}(reset-assertions)(check-sat){refused}(reset)(check-sat)"""
    assert verdicts(script) == ["unknown", "unknown", "unknown", "unsat", "sat", "sat", "sat"]


@pytest.mark.parametrize("leaving", ["(pop 1)", "(reset-assertions)"])
@pytest.mark.parametrize("naming", [f"(declare-const p {WIDE})", "(assert (! (< 1 0) :named p))"])
def test_a_refused_global_name_outlasts_its_level(naming, leaving):
    script = f"(set-option :global-declarations true)(push 1){naming}{leaving}(check-sat)"
    assert verdicts(f"{script}(assert (distinct p p))(check-sat)") == ["sat", "unknown"]


def test_what_asserts_nothing_leaves_sat_alone():
    script = f'(assert misspelt)(assert #x01)(declare-const w {WIDE})(echo {LONG} "")(check-sat)'
    assert verdicts(script) == ["sat"]


def test_the_reason_names_the_assertion_and_no_model_is_given():
    script = "(check-sat)\n(assert (< 1 0))(get-model)(check-sat)(get-info :reason-unknown)(get-model)"
    _, _, stale, _, reason, model = run("smt", stdin=script).stdout.splitlines()
    assert "an assertion was refused at 2:12: the theory of Ints" in reason
    assert "there is no model" in stale and "there is no model" in model


@pytest.mark.parametrize("name", ["record-as-datatype", "function-of-array"])
def test_what_other_tools_send(name):
    script = (DATA / "clients" / f"{name}.smt2").read_text()
    assert run("smt", stdin=script).stdout.splitlines()[-1] == "unknown"
    assert [answer.result for answer in answers(script)] == ["error"]


def test_solve_gives_no_sat_either():
    script = "".join(f"(push 1){refused}(check-sat)(pop 1)\n" for refused in REFUSED)
    done = run("solve", "--format", "jsonl", *OPTIONS, stdin=script)
    assert done.stdout.count('"result": "error"') == len(REFUSED) == len(done.stdout.splitlines())

"""`--verify` catches a wrong `unsat`, whichever part of our reasoning gave it."""

import re
from pathlib import Path

import pytest
from harness import DATA, SOLVERS, answers, records, run
from planting import with_unsound_rule
from random_queries import random_log

SEMANTICS = "".join(path.read_text() for path in sorted(DATA.glob("semantics/*")))
X = "(declare-const x (_ BitVec 8))(declare-const y (_ BitVec 8))"
SATISFIABLE = {
    "kquery": "array a[2] : w32 -> w8 = symbolic\n"
    "(query [(Eq 5 (Xor w8 (Read w8 0 a) (Read w8 1 a)))] false)\n",
    "smt2": f"{X}(assert (= (bvxor x y) #x05))(check-sat)\n",
}


@pytest.mark.parametrize("suffix", SATISFIABLE)
def test_an_unsound_rule_is_caught_and_its_query_saved(suffix, tmp_path):
    planted = {"env": with_unsound_rule(tmp_path), "cwd": tmp_path}
    (unverified,) = records(run("solve", "--format=jsonl", stdin=SATISFIABLE[suffix], **planted))
    assert unverified["result"] == "unsat" and "verified" not in unverified

    done = run("solve", "--verify", "--format=jsonl", stdin=SATISFIABLE[suffix], **planted)
    (record,) = records(done)
    assert (done.returncode, record["result"], record["verified"]) == (1, "unknown", False)
    saved = Path(re.search(r"saved as (\S+)", done.stderr)[1])
    assert (saved.parent, saved.suffix) == (tmp_path, f".{suffix}")
    assert "0 verified, 1 disputed, 0 not finished" in run("solve", "--verify", saved, **planted).stderr
    assert records(run("solve", "--format=jsonl", saved))[0]["result"] == "sat"


def test_check_blames_us_and_not_the_printer_when_we_are_wrong(tmp_path):
    query = "(query [(Eq 5 (Xor w16 (ReadLSB w16 0 a) (ReadLSB w16 2 a)))] false)\n#   Solvable: true\n"
    log = f"array a[4] : w32 -> w8 = symbolic\n{query}"
    done = run("solve", "--check", stdin=log, env=with_unsound_rule(tmp_path), cwd=tmp_path)
    assert done.returncode == 1 and "finds sat" in done.stderr and "printer" not in done.stderr


def test_check_shows_an_unsat_that_only_a_long_session_gives(tmp_path):
    query = "(query [(Eq 5 (Xor w8 (Read w8 0 a) (Read w8 1 a)))] false)\n#   Solvable: true\n"
    earlier = "(query [(Eq 5 (Or w8 (Read w8 0 a) (Read w8 1 a)))] false)\n"
    planted = with_unsound_rule(tmp_path, only_after="OR")
    done = run("solve", "--check", stdin=f"array a[4] : w32 -> w8 = symbolic\n{earlier}{query}", env=planted)
    assert done.returncode == 1 and "finds sat for this query by itself" in done.stderr


def test_check_names_the_printer_once_a_second_solver_agrees():
    query = "(query [(Ult (ReadLSB w16 0 a) 0)] false)\n#   Solvable: true\n"
    done = run("solve", "--check", stdin=f"array a[4] : w32 -> w8 = symbolic\n{query}")
    assert done.returncode == 1 and "a second solver agrees" in done.stderr and "printer" in done.stderr


@pytest.mark.parametrize("solver", SOLVERS)
def test_each_solver_confirms_right_answers(solver):
    found = answers(SEMANTICS, verify_with=solver)
    assert {(answer.result, answer.verified) for answer in found} == {("sat", None), ("unsat", True)}


def test_whole_arrays_are_verified_too():
    found = answers(random_log("smtlib", 0, 6), verify=True)
    assert {(answer.result, answer.verified) for answer in found} == {("sat", None), ("unsat", True)}


def test_a_second_solver_that_runs_out_of_time_leaves_the_answer():
    script = f"{X}(assert (distinct x x))(check-sat)"
    done = run("solve", "--verify-with=sleep 60", "--verify-timeout=0.1", "--format=jsonl", stdin=script)
    assert [(record["result"], record["verified"]) for record in records(done)] == [("unsat", None)]
    assert done.returncode == 0
    assert "nor a command" in run("solve", "--verify-with=no-such-solver", stdin=script).stderr

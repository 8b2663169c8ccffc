"""`auto` hands a query over. Solvers that hang, crash or lie are played by shell scripts."""

import os
import re

import pytest
from harness import answers, program, shared_files

from backends import registry
from rewriter.thresholds import THRESHOLDS

ARRAY = "array a[8] : w32 -> w8 = symbolic\n"
X, Y = "(ReadLSB w32 0 a)", "(ReadLSB w32 4 a)"
SQUARE, NO_SQUARE = f"(Eq 49 (Mul w32 {X} {X}))", f"(Eq 2 (Mul w32 {Y} {Y}))"
SCRIPTS = {
    "hangs": "exec sleep 600",
    "crashes": "kill -SEGV $$",
    "lies": "{z3} -in | sed -u 's/#x../#x00/g'",
    "slow": "sleep 0.7; exec {z3} -in",
    "sound": "exec {z3} -in",
}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Makes the solvers that it is given the ones that `auto` has, and returns the file of their starts."""
    starts = tmp_path / "starts"

    def install(*names):
        for name in set(names) & set(SCRIPTS):
            script = SCRIPTS[name].format(z3=program("z3"))
            (tmp_path / name).write_text(f"#!/bin/sh\necho {name} >>{starts}\n{script}\n")
            (tmp_path / name).chmod(0o755)
        solvers = [str(tmp_path / name) if name in SCRIPTS else name for name in names]
        monkeypatch.setattr(registry, "candidates", lambda solver: solvers)
        return starts

    return install


def solve(*constraints, shortcuts="none"):
    return answers(
        ARRAY + "".join(f"(query [{text}] false [] [a])\n" for text in constraints), shortcuts=shortcuts
    )


@pytest.mark.parametrize("cores", [1, 2])
def test_a_solver_that_hangs_is_paid_for_once(installed, monkeypatch, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)))
    starts = installed("hangs", "sound")
    found = solve(SQUARE, NO_SQUARE)
    assert [answer.result for answer in found] == ["sat", "unsat"]
    assert all(answer.solver.endswith("sound") and answer.by_clock for answer in found)
    assert starts.read_text().split()[:3] == ["hangs", "sound", "sound"]


@pytest.mark.parametrize("fault", ["crashes", "lies"])
def test_a_solver_that_fails_is_replaced(installed, fault):
    installed(fault, "sound")
    (answer,) = solve(SQUARE)
    assert answer.result == "sat" and answer.solver.endswith("sound")


def test_with_no_other_solver_a_false_model_is_withheld(installed):
    installed("lies")
    (answer,) = solve(SQUARE)
    assert (answer.result, answer.model) == ("unknown", None) and "withheld" in answer.reason


def test_a_solver_that_is_only_slow_is_never_given_up(installed, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    starts = installed("slow", "hangs")
    assert solve(NO_SQUARE)[0].result == "unsat"
    assert starts.read_text().split() == ["slow", "hangs"]


@pytest.mark.parametrize("order", [1, -1])
def test_an_answer_to_the_query_as_read_is_not_taken_for_one_to_a_part(installed, order):
    installed("hangs", "z3")
    both = " ".join([NO_SQUARE, SQUARE][::order])
    found = solve(both, SQUARE, f"{SQUARE} (Eq 9 (Mul w32 {Y} {Y}))", shortcuts="split,cache")
    assert [(answer.result, answer.solver) for answer in found[:2]] == [("unsat", "z3"), ("sat", "z3")]
    assert found[2].result == "sat"


@pytest.mark.parametrize("path", shared_files("cases/hard/*.smt2", "cases/hard/*.kquery"))
def test_a_hard_case_is_answered(path):
    text = path.read_text()
    assert [answer.result for answer in answers(text)] == re.findall(r"Expected: (\w+)", text)


@pytest.mark.parametrize(("relation", "result"), [("=", "sat"), ("distinct", "unsat")])
@pytest.mark.parametrize(("solvers", "count"), [(("sound", "z3"), 30), (("sound",), 4)])
def test_many_comparisons_of_arrays_go_unreduced_to_a_solver_that_takes_them(
    installed, monkeypatch, solvers, count, relation, result
):
    installed(*solvers)
    monkeypatch.setattr(THRESHOLDS, "compared_cells", 10)
    script = "(declare-const p (_ BitVec 32))(declare-const g Bool)(assert g)"
    script += "".join(f"(declare-const m{n} (Array (_ BitVec 32) (_ BitVec 8)))" for n in range(count + 1))
    script += "".join(
        f"(assert (=> g (= m{n + 1} (store m{n} (bvadd p (_ bv{n} 32)) (_ bv{n + 1} 8)))))"
        for n in range(count)
    )
    (answer,) = answers(f"{script}(assert ({relation} (select m{count} p) #x01))(check-sat)")
    assert answer.result == result and answer.solver.endswith(solvers[-1])

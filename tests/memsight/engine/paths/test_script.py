"""Incremental scripts: the answers of Z3, models that hold as a whole, and work in proportion to length."""

import pytest
from harness import ROUNDS, answers, needs_kernel, units
from random_scripts import NIBBLE, Writer, by_z3

from memsight.engine.session import Session
from memsight.engine.workspace import Workspace
from memsight.options import Options
from parsers.text.limits import Limits
from rewriter.terms.evaluate import Evaluator
from rewriter.thresholds import THRESHOLDS

WORD = "(_ BitVec 32)"


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_random_scripts(seed):
    seen = set()
    for number in range(14):
        script = Writer(f"{seed}.{number}").script(THRESHOLDS.long_path)
        session = Session(Options())
        found = []
        try:
            for unit in units(script):
                answer = session.answer(unit)
                found.append(answer.result)
                if answer.result == "sat":
                    assert_whole_model(session, unit)
        finally:
            session.close()
        assert found == by_z3(script), script
        seen.update(found)
    assert seen == {"sat", "unsat"}


def assert_whole_model(session, unit):
    """Evaluated afresh, on the query as it was written."""
    workspace = Workspace("arrays", Limits(), verbatim=True)
    workspace.terms = session.workspace.terms
    model = session.model()
    assert Evaluator(dict(model.model), model.definitions).satisfies(workspace.read(unit).constraints)


LEVELS = {
    "cells": "(push 1)(assert (= (select a (_ bv{n} 32)) #x01))(check-sat)",
    "unrolled": f"(declare-const x{{m}} {WORD})"
    "(assert (= x{m} (bvadd (bvlshr x{n} #x00000001) #x01234567)))"
    "(check-sat)(get-value (x{m}))",
    "aliased": "(assert (= (select a x0) #x02))(assert (= (select a (_ bv{n} 32)) #x01))(check-sat)",
    "linked": "(assert (distinct (select a (_ bv{n} 32)) (select a (_ bv{m} 32))))"
    "(check-sat-assuming ((= (select a (_ bv{n} 32)) #x07)))",
    "rising": "(push 1)(assert (bvugt x0 (_ bv{n} 32)))(check-sat)",
    "popped": f"(declare-const x{{m}} {WORD})(assert (bvugt x{{m}} (_ bv{{n}} 32)))"
    "(push 1)(assert (= x{m} #x00000000))(check-sat)(pop 1)",
}


@needs_kernel
@pytest.mark.parametrize("shape", LEVELS)
def test_what_is_solved_grows_with_the_length_of_the_script(shape):
    count = 6 * THRESHOLDS.long_path
    script = f"(declare-const a (Array {WORD} (_ BitVec 8)))(declare-const x0 {WORD})"
    script += "".join(LEVELS[shape].format(n=n, m=n + 1) for n in range(count))
    queries = units(script)
    assert len({id(unit.context) for unit in queries}) == 1  # A worker is sent each command once.
    session, work = Session(Options()), []
    for unit in queries:
        assert session.answer(unit).result == ("unsat" if shape == "popped" else "sat")
        work.append(session.tools.native.kernel.work())
    session.close()
    assert work[-1] - work[count // 2] < 5_000 * count // 2  # Loading the path alone would take over 40,000.


@pytest.mark.parametrize("shortcuts", ["all", "free"])
def test_a_long_chain_with_a_free_end_is_solved_in_one_go(shortcuts):
    links = "".join(
        f"(assert (distinct (select a (_ bv{n} 32)) (select a (_ bv{n + 1} 32))))" for n in range(999)
    )
    (answer,) = answers(
        f"(declare-const a (Array {WORD} (_ BitVec 8))){links}(check-sat)", shortcuts=shortcuts
    )
    assert answer.result == "sat" and sum(answer.stages.values()) <= 2


def test_a_model_outlasts_a_query_that_it_does_not_satisfy():
    script = f"""(declare-const x {NIBBLE})(declare-const y {NIBBLE})(assert (= x #x3))(check-sat)
    (assert (= y (bvadd x x)))(check-sat-assuming ((= y #x7)))(check-sat)(get-model)"""
    assert [answer.model for answer in answers(script)] == [{}, None, {"x": 3, "y": 6}]

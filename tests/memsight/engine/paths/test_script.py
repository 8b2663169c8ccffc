"""Incremental scripts: the answers of Z3, models that hold as a whole, and work in proportion to length."""

import itertools
import random

import pytest
import z3
from harness import ROUNDS, answers, needs_kernel, units

from memsight.engine.session import Session
from memsight.engine.workspace import Workspace
from memsight.options import Options
from parsers.text.limits import Limits
from rewriter.terms.evaluate import Evaluator
from rewriter.thresholds import THRESHOLDS

NIBBLE = "(_ BitVec 4)"
ARRAY = f"(Array {NIBBLE} {NIBBLE})"
WORD = "(_ BitVec 32)"


class Writer:
    """Random scripts whose assertions fall into parts that join and part again."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.levels = [[f"v{number}" for number in range(4)]]  # the constants that each declares
        self.count = 4

    def constant(self):
        return f"#x{self.rng.randrange(16):x}"

    def array(self):
        base = self.rng.choice("ab")
        return f"(store {base} {self.value(0)} {self.value(0)})" if self.rng.random() < 0.2 else base

    def value(self, depth=2):
        kind = self.rng.randrange(8 if depth else 4)
        if kind == 0:
            return self.constant()
        if kind == 1:
            return f"(select {self.rng.choice('ab')} {self.constant()})"
        if kind < 4:
            return self.rng.choice([name for level in self.levels for name in level][-6:])
        if kind == 4:
            return f"(select {self.array()} {self.value(depth - 1)})"
        return f"({self.rng.choice(['bvadd', 'bvxor', 'bvand'])} {self.value(depth - 1)} {self.value(0)})"

    def condition(self, arrays):
        if arrays and self.rng.random() < 0.1:
            return f"({self.rng.choice(['=', 'distinct'])} {self.array()} {self.array()})"
        return f"({self.rng.choice(['=', 'distinct', 'bvult', 'bvuge'])} {self.value()} {self.value(1)})"

    def command(self, arrays):
        roll = self.rng.random()
        if roll < 0.25:
            self.levels.append([])
            return f"(push 1)(assert {self.condition(arrays)})"
        if roll < 0.5 and len(self.levels) > 1:
            self.levels.pop()
            return "(pop 1)"
        if roll < 0.65:
            name, value = f"v{self.count}", self.value()
            self.count += 1
            self.levels[-1].append(name)
            return f"(declare-const {name} {NIBBLE})(assert (= {name} {value}))"
        if roll < 0.8:
            return f"(check-sat-assuming ({self.condition(arrays)}))"
        return "(check-sat)"

    def script(self):
        head = f"(declare-const a {ARRAY})(declare-const b {ARRAY})"
        head += "".join(f"(declare-const {name} {NIBBLE})" for name in self.levels[0])
        if self.rng.random() < 0.5:  # A long path of many inputs is mended, not solved again.
            chain = ["v0", *[f"w{n}" for n in range(THRESHOLDS.long_path)]]
            head += "".join(f"(declare-const {name} {NIBBLE})" for name in chain[1:])
            head += "".join(f"(assert (distinct {x} {y}))" for x, y in itertools.pairwise(chain))
            head += "(assert (bvuge (bvor w0 v1 v2) v3))(check-sat)"
        if self.rng.random() < 0.3:
            self.levels.append([])
            head += "(push 1)" + "".join(
                f"(assert (= (select a #x{i:x}) {self.constant()}))" for i in range(16)
            )
        arrays = self.rng.random() < 0.4
        return head + "\n".join(self.command(arrays) for _ in range(60))


def by_z3(script):
    context = z3.Context()
    return z3.Z3_eval_smtlib2_string(context.ref(), script).split()


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_random_scripts(seed):
    seen = set()
    for number in range(14):
        script = Writer(f"{seed}.{number}").script()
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
        work.append(session._scheduler._native.kernel.work())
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

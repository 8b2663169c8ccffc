"""The checking mode names each kind of fault. Most are planted as rules, which compiled code takes too."""

import pytest
from harness import answers

from memsight.engine.judge import Judge
from memsight.engine.task import Finding, Task
from rewriter.errors import UndecidedError
from rewriter.simplify.rules import RULES
from rewriter.terms import ops
from rewriter.terms.table import TermTable

ARRAYS = "array x[8] : w32 -> w8 = symbolic array m[1000] : w32 -> w8 = symbolic\n"
X, Y = "(ReadLSB w32 0 x)", "(ReadLSB w32 4 x)"


def drops_xor(s, term):
    return term.args[0]


def takes_a_window_for_its_start(s, term):
    """Only narrowing makes windows."""
    return term.args[1]


def swaps_a_free_variable(s, term):
    """The result is as free as before, but the pass looks for its value under the wrong name."""
    return s.invert(s.simplify(s.terms.fresh("other", term.width))) if term.name == "free" else None


@pytest.mark.parametrize(
    ("op", "rule", "shortcuts", "constraints", "fault"),
    [
        (ops.XOR, drops_xor, "none", f"(Ult {X} (Xor w32 {X} {Y}))", "simplifying has changed what"),
        (
            ops.WINDOW,
            takes_a_window_for_its_start,
            "none",
            f"(Ult {X} 5) (Ne (Read w8 0 m) (Read w8 {X} m))",
            "Narrowing has lost a model",
        ),
        (ops.VAR, swaps_a_free_variable, "free", f"(Ult 7 (Mul w32 {X} {Y}))", "FreeTerms has no way back"),
    ],
)
def test_a_planted_fault_is_named(op, rule, shortcuts, constraints, fault, monkeypatch):
    query = f"{ARRAYS}(query [{constraints}] false)"
    monkeypatch.setenv("MEMSIGHT_CHECK", "1")
    assert answers(query, shortcuts=shortcuts)[0].result == "sat"
    monkeypatch.setitem(RULES, op, [rule, *RULES.get(op, [])])
    (answer,) = answers(query, shortcuts=shortcuts)
    assert answer.result == "unknown" and f"Z3 finds that {fault}" in answer.reason


def test_a_wrong_unsat_is_named(monkeypatch):
    query, liar = f"{ARRAYS}(query [(Ult {X} {Y})] false)", "sh -c 'echo unsat; cat'"
    monkeypatch.setenv("MEMSIGHT_CHECK", "0")
    assert answers(query, solver=liar, shortcuts="none")[0].result == "unsat"
    monkeypatch.setenv("MEMSIGHT_CHECK", "1")
    (answer,) = answers(query, solver=liar, shortcuts="none")
    assert answer.reason == "Z3 finds that solver has refuted constraints that have a model"


def test_a_conflict_that_lacks_a_conjunct_is_named():
    """The answer is right this time, but the conflict would be remembered, and refute other paths."""
    terms = TermTable()
    x, y, z = (terms.variable(name, 8) for name in "xyz")
    circle = [terms.binary(ops.ULT, *pair) for pair in ((x, y), (y, z), (z, x))]
    task = Task(circle, [], circle)
    Judge().check_finding("branch", task, Finding(None, circle))
    with pytest.raises(UndecidedError, match="branch has refuted constraints that have a model"):
        Judge().check_finding("branch", task, Finding(None, circle[:2]))

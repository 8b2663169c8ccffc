"""What `import memsight` offers."""

import gzip
import subprocess
import sys

import pytest
from harness import DATA
from pysmt import shortcuts as smt
from pysmt.typing import BV8, BV32, INT, ArrayType

import memsight

TABLE = DATA / "reports" / "klee-836-constant-table.kquery"


def test_three_lines():
    (answer,) = memsight.solve(TABLE)
    assert (answer.result, answer.model, answer.line, answer.index) == ("sat", {"at": [44, 1]}, 21, 0)
    assert answer.as_dict()["file"] == str(TABLE)


def test_a_solver_keeps_its_caches_and_survives_an_abandoned_call():
    text = "array a[8] : w32 -> w8 = symbolic (query [] (Ult (ReadLSB w32 0 a) (ReadLSB w32 4 a)))"
    with memsight.Solver(solver="z3") as solver:
        next(solver.solve(DATA / "semantics"))
        first, second = solver.solve_text(text) + solver.solve_text(text)
    assert (first.result, second.stages) == ("sat", {"cache": 1})


def test_mistakes_are_raised_at_once():
    with pytest.raises(memsight.InputError, match="absent"):
        memsight.solve("absent")
    with pytest.raises(memsight.UsageError, match="encoding"):
        memsight.solve(TABLE, encoding="nope")
    with pytest.raises(memsight.SolverMissingError):
        memsight.solve(TABLE, solver="nope")
    with pytest.raises(memsight.InputError, match="<text>:1:12"):
        memsight.rewrite_text("(query [] (Oops))")


def test_damage_outside_a_query_is_a_warning():
    with pytest.warns(memsight.InputWarning, match="cut short"):
        assert [a.result for a in memsight.solve_text(gzip.compress(b"(query [] true)\n")[:-4])] == ["unsat"]


def test_every_public_name_loads_and_importing_loads_none():
    assert all(getattr(memsight, name) for name in memsight.__all__) and "z3" in memsight.solvers()
    code = "import memsight, sys; print(*{'bench', 'z3', 'lark', 'pysmt', 'parsers'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "\n"


def formula():
    memory, index, flag = (
        smt.Symbol("my |memory|", ArrayType(BV32, BV8)),
        smt.Symbol("i", BV32),
        smt.Symbol("p"),
    )
    written = smt.Store(smt.Store(memory, smt.BV(0, 32), smt.BV(1, 8)), smt.BV(1, 32), smt.BV(2, 8))
    found = smt.Equals(smt.Select(written, index), smt.BV(9, 8))
    return smt.And(flag, smt.BVULT(index, smt.BV(3, 32)), found), index


def test_pysmt_formulas_are_solved():
    model = memsight.solve_formula(formula()[0]).model
    assert (model["i"], model["my |memory|"][2], model["p"]) == (2, 9, True)
    refused = memsight.solve_formula(smt.GT(smt.Symbol("n", INT), smt.Int(1)))
    assert refused.result == "error" and "Ints" in refused.reason


@pytest.mark.parametrize("encoding", ["tree", "arrays"])
def test_pysmt_formulas_are_rewritten(encoding):
    original, index = formula()
    rewritten = memsight.rewrite_formula(original, encoding=encoding)
    kinds = [symbol.symbol_type().is_array_type() for symbol in rewritten.get_free_variables()]
    assert any(kinds) == (encoding == "arrays")
    assert memsight.solve_formula(rewritten).model["i"] == 2
    assert memsight.solve_formula(smt.And(rewritten, smt.BVULT(index, smt.BV(2, 32)))).result == "unsat"


def test_an_iterator_that_outlives_its_solver_raises():
    with memsight.Solver() as solver:
        begun, not_begun = solver.solve(TABLE, TABLE, TABLE), solver.solve(TABLE)
        next(begun)
    with pytest.raises(memsight.UsageError, match="was closed"):
        next(begun)
    assert [answer.result for answer in not_begun] == ["sat"]


def test_a_call_inside_another_disturbs_neither():
    with memsight.Solver() as solver:
        found = [(outer.result, solver.solve_text("(query [] true)")) for outer in solver.solve(*[TABLE] * 3)]
    assert [(outer, inner.result) for outer, (inner,) in found] == [("sat", "unsat")] * 3


@pytest.mark.parametrize("kind", [bytearray, memoryview])
def test_any_bytes_are_text(kind):
    text = kind(b"(query [] true)")
    assert [answer.result for answer in memsight.solve_text(text)] == ["unsat"]
    assert memsight.rewrite_text(text) == memsight.rewrite_text(bytes(text)) != []


@pytest.mark.parametrize("text", [None, 7, [], ["(query [] true)"]])
def test_what_is_no_text_is_refused(text):
    with pytest.raises(TypeError):
        memsight.solve_text(text)

"""Constants that are written over an array say nothing of what it held before."""

import pytest
from harness import DATA, SOLVERS, results
from small_thresholds import replaced

from memsight import rewrite_text

INDEX = "(ZExt w32 (And w8 3 (Read w8 {} x)))"
LOOKUP = f"(Read w8 {INDEX.format(2)} x)"


def query(contents, old_value):
    """The buffer is read at a symbolic index before it is filled with 7, and after one more write."""
    version = f"[{INDEX.format(0)}={LOOKUP}, 3=7, 2=7, 1=7, 0=7] @ buffer"
    before, after = f"(Read w8 {INDEX.format(3)} buffer)", f"(Read w8 {INDEX.format(1)} {version})"
    return f"""array x[4] : w32 -> w8 = symbolic array buffer[4] : w32 -> w8 = {contents}
    (query [(Eq {old_value} {before}) (Eq 9 {after})] false)"""


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("contents", "old_value", "result"),
    [("symbolic", 1, "sat"), ("[1 2 3 4]", 1, "sat"), ("[1 2 3 4]", 7, "unsat")],
)
def test_a_read_that_is_left_to_the_solver_sees_both_ages(solver, contents, old_value, result):
    text = query(contents, old_value)
    with replaced(eager_records=0, nested_load_choices=0):
        assert results(text, solver=solver, shortcuts="none") == [result]
        for to in ("smt2", "kquery"):
            (rewritten,) = rewrite_text(text, to=to)
            assert "(store " in rewritten or "] @ " in rewritten or result == "unsat"
            assert results(rewritten, solver=solver, encoding="arrays", shortcuts="none") == [result]


def test_a_buffer_that_is_large_enough_for_the_default_thresholds():
    assert results((DATA / "programs" / "overwritten-buffer.kquery").read_text()) == ["sat"]

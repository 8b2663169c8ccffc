"""Input past a limit is refused before it has cost much, and input within the limits is read."""

import pytest
from harness import answers, units

from memsight.engine.workspace import Workspace
from parsers.text.limits import LONG_STATEMENT, Limits
from rewriter.errors import LimitError

A = "array a[8] : w32 -> w8 = symbolic\n"
X = "(declare-const x (_ BitVec 8))"
DEEP = {
    "kquery": lambda n: f"{A}(query [] (Eq 1 {'(Not w8 ' * n}(Read w8 0 a){')' * n}))",
    "writes": lambda n: f"{A}(query [] (Eq 1 (Read w8 0 [{', '.join(f'{i}=1' for i in range(n))}] @ a)))",
    "smtlib": lambda n: f"{X}(assert (= x {'(bvnot ' * n}x{')' * n}))(check-sat)",
    "lines": lambda n: X + "(assert (= x " + "(bvnot\n" * n + "x" + ")" * n + "))\n(check-sat)",
}
LITERALS = [
    A + "(query [] (Eq (Read w8 0 a) {}))",
    A + "(query [] (Eq (Read w8 0 a) (w8 0x{})))",
    A + "(query [] (Eq (Read w8 0 a) (w{} 1)))",
    "array t[1] : w32 -> w8 = [{}]\n(query [] (Eq (Read w8 0 t) 1))",
    X + "(assert (= x (_ bv{} 8)))(check-sat)",
    X + "(assert (= x ((_ rotate_left {}) x)))(check-sat)",
]


@pytest.mark.parametrize("kind", DEEP)
def test_a_long_text_that_is_too_deep_is_refused_before_any_term_is_built(kind):
    (unit,) = units(DEEP[kind](20_000))
    workspace = Workspace("auto", Limits(max_depth=19_000))
    with pytest.raises(LimitError, match="max-depth"):
        workspace.read(unit)
    assert workspace.terms.count <= 1


@pytest.mark.parametrize("kind", DEEP)
def test_a_long_text_at_the_limit_is_read(kind):
    text = DEEP[kind](20_000)
    assert len(text) > LONG_STATEMENT
    workspace = Workspace("auto", Limits(max_depth=20_002))
    assert workspace.read(units(text)[0]).assertions(workspace.terms)[0].depth >= 20_001


@pytest.mark.parametrize("template", LITERALS)
def test_a_literal_is_refused_by_its_length(template):
    (answer,) = answers(template.format("9" * 2_000_000))
    assert answer.result == "error" and "max-width" in answer.reason


def test_a_literal_of_the_greatest_width_is_read_and_leading_zeros_are_free():
    ones = "f" * (Limits().max_width // 4)
    width = f"w{Limits().max_width}"
    text = f"(query [] (Eq (Not {width} ({width} 0x{ones})) {'0' * 2_000_000}))"
    assert answers(text)[0].result == "unsat"


def test_macros_that_double_are_refused():
    sort = "(_ BitVec 8)"
    script = f"{X}(define-fun f0 ((v {sort})) {sort} (bvadd v x))"
    script += "".join(f"(define-fun f{n + 1} ((v {sort})) {sort} (f{n} (f{n} v)))" for n in range(40))
    script += "(assert (= (f40 x) x))(check-sat)"
    assert "max-terms" in answers(script, max_terms=1000)[0].reason
    assert "max-depth" in answers(script, max_depth=1000)[0].reason


def test_the_defaults_are_no_lower_than_any_release_had_them():
    assert Limits().max_terms >= 4_000_000 and Limits().max_depth >= 1_000_000

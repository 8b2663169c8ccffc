"""Left to itself, Yices 2.6 misjudges the range of a sum or product of exactly 64 bits."""

import pytest
from harness import SOLVERS, results

X = "(declare-const a (_ BitVec 8))(declare-const b (_ BitVec 56))"
X += "(define-fun x () (_ BitVec 64) (concat a b))"
SIGN = "((_ sign_extend 63) ((_ extract 7 7) a))"
TERMS = ["(bvadd x (_ bv1 64))", "(bvsub x (_ bv1 64))", f"(bvmul x (bvor (_ bv1 64) {SIGN}))", "(bvneg x)"]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("term", TERMS)
def test_the_top_bits_of_64_bit_arithmetic(solver, term):
    asked = [f"(push 1)(assert (= ((_ extract 63 60) {term}) #x{top}))(check-sat)(pop 1)" for top in "48"]
    assert results(X + "".join(asked), solver=solver, shortcuts="none") == ["sat", "sat"]

"""Evaluation, against Z3."""

import pytest
import z3
from oracle import VECTOR_OPERATORS, to_z3

from rewriter.analysis import byte_functions
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable


@pytest.mark.parametrize("op", VECTOR_OPERATORS, ids=lambda op: ops.OPERATORS[op].name)
@pytest.mark.parametrize("width", [1, 3, 65])
def test_evaluation_is_that_of_smtlib(op, width):
    terms = TermTable()
    edges = sorted({value % (1 << width) for value in (0, 1, 2, 3, -1, -2, 1 << (width - 1), width)})
    pairs = [(a, b) for a in edges for b in edges]
    made = [terms.binary(op, terms.const(width, a), terms.const(width, b)) for a, b in pairs]
    expected = [z3.simplify(to_z3(term)).as_long() for term in made]
    assert [Evaluator({}).value(term) for term in made] == expected
    assert byte_functions.apply(made[0], [list(side) for side in zip(*pairs, strict=True)]) == expected

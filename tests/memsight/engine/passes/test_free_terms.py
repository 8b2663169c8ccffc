"""The shortcut `free`, against brute force."""

import itertools

import pytest
from harness import tools_for
from oracle import VECTOR_OPERATORS

from memsight.engine.passes.free_terms import FreeTerms
from memsight.engine.task import Task
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator, input_key
from rewriter.terms.table import TermTable
from rewriter.terms.term import is_cell
from rewriter.terms.walks import postorder

WIDTH = 3


def brute_force(conjuncts):
    inputs = [term for term in postorder(conjuncts) if term.op == ops.VAR or is_cell(term)]
    for values in itertools.product(*[range(1 << term.width) for term in inputs]):
        model = dict(zip(map(input_key, inputs), values, strict=True))
        if Evaluator(model).satisfies(conjuncts):
            return model
    return None


def agrees_with_brute_force(terms, assertions):
    """Returns whether anything was free."""
    rewriter = Rewriter(terms, "arrays")
    conjuncts = rewriter.simplify(assertions)
    reduced = FreeTerms(tools_for(rewriter)).apply(Task(conjuncts, [], assertions))
    if reduced is not None:
        model = brute_force(reduced.conjuncts)
        assert (model is None) == (brute_force(conjuncts) is None)
        assert model is None or Evaluator(reduced.restore(model)).satisfies(assertions)
    return reduced is not None


@pytest.mark.parametrize("op", VECTOR_OPERATORS)
@pytest.mark.parametrize("operands", ["xy", "xx", "xb", "bx", "x3", "3x", "x6", "xo", "ox"])
def test_each_operator_at_each_value(op, operands):
    found_free = set()
    for value in range(1 << ops.result_width(op, WIDTH, WIDTH))[:: 5 if op == ops.CONCAT else 1]:
        terms = TermTable()
        named = {name: terms.variable(name, WIDTH) for name in "xyb"}
        named |= {str(value): terms.const(WIDTH, value) for value in (1, 2, 3, 6)}
        named["o"] = terms.binary(ops.OR, named["1"], named["b"])
        result = terms.binary(op, *[named[name] for name in operands])
        bound = terms.binary(ops.EQ, terms.const(WIDTH, 5), terms.binary(ops.MUL, named["3"], named["b"]))
        wanted = terms.binary(ops.EQ, terms.const(result.width, value), result)
        also_bound = terms.binary(ops.ULT, named["2"], named["b"])
        found_free.add(agrees_with_brute_force(terms, [bound, also_bound, wanted]))
    assert True in found_free or operands != "xy"


@pytest.mark.parametrize(("low", "square"), list(itertools.product([1, 2, 3], [0, 1, 2])))
def test_a_shared_free_term_is_one_variable(low, square):
    terms = TermTable()
    x, y, p = terms.variable("x", WIDTH), terms.variable("y", WIDTH), terms.variable("p", 1)
    shared = terms.extract(terms.invert(terms.ite(p, x, y)), 2, 1)
    bound = terms.binary(ops.ULE, terms.const(2, low), shared)
    squared = terms.binary(ops.EQ, terms.binary(ops.MUL, shared, shared), terms.const(2, square))
    assert agrees_with_brute_force(terms, [bound, squared])


@pytest.mark.parametrize("value", range(0, 32, 3))
def test_a_word_of_uneven_parts_times_an_odd_number(value):
    terms = TermTable()
    word = terms.binary(ops.CONCAT, terms.variable("x", 2), terms.variable("y", 3))
    product = terms.binary(ops.MUL, terms.const(5, 3), word)
    assert agrees_with_brute_force(terms, [terms.binary(ops.EQ, terms.const(5, value), product)])


def test_a_cell_that_a_symbolic_index_can_reach_is_not_free():
    terms = TermTable()
    array, index = terms.array("a", 1, WIDTH), terms.variable("i", 1)
    same = terms.binary(ops.EQ, terms.cell(array, 1), terms.select(array, index))
    assert not agrees_with_brute_force(terms, [index, terms.invert(same)])

"""Each function of SMT-LIB, and each extension, on all small operands against the solver that defines it."""

import itertools

import pytest
import z3
from harness import answers

from parsers.smtlib import derived
from parsers.smtlib.builder import SYNONYMS

VECTORS, BITS, TRUTHS = [f"#b{value:03b}" for value in range(8)], ["#b0", "#b1"], ["true", "false"]
Z3_BINARY = """
bvand bvor bvxor bvnand bvnor bvxnor bvadd bvsub bvmul bvudiv bvurem bvsdiv bvsrem bvsmod bvshl bvlshr
bvashr bvult bvule bvugt bvuge bvslt bvsle bvsgt bvsge bvcomp concat = distinct equals
bvudiv_i bvurem_i bvsdiv_i bvsrem_i bvsmod_i ext_rotate_left ext_rotate_right bvumul_noovfl bvsmul_noovfl
bvsmul_noudfl
"""
Z3_UNARY = [
    "bvnot",
    "bvneg",
    "bvredor",
    "bvredand",
    "(_ extract 2 1)",
    "(_ zero_extend 0)",
    "(_ sign_extend 2)",
]
Z3_UNARY += ["(_ repeat 3)", "(_ rotate_left 1)", "(_ rotate_right 4)", "(_ rotate_left 3)", "(_ bit2bool 1)"]
Z3_CONNECTIVES = "and or xor => = distinct ite iff equiv implies && if if_then_else mkbv"
OVERFLOWS = "bvuaddo bvsaddo bvusubo bvssubo bvumulo bvsmulo bvsdivo"
BITWUZLA_BINARY, BITWUZLA_UNARY = f"bvrol bvror {OVERFLOWS}", "bvredxor bvinc bvdec bvnego"


def applications(function, *operand_lists):
    return [f"({function} {' '.join(args)})" for args in itertools.product(*operand_lists)]


def on_vectors(function, count):
    indexed = function.startswith("(")
    return applications(function, *[VECTORS] * count) + (
        [] if indexed else applications(function, *[BITS] * count)
    )


def ours(terms):
    (answer,) = answers(f"(check-sat)(get-value ({' '.join(terms)}))")
    return [(type(answer.model[term]), answer.model[term]) for term in terms]


def typed(text):
    return (bool, text == "true") if text in TRUTHS else (int, int(text[2:], 2 if text[1] == "b" else 16))


def by_z3(term):
    expression = z3.parse_smt2_string(f"(assert (= {term} {term}))")[0].arg(0)
    value = z3.simplify(expression)
    if not (z3.is_bv_value(value) or z3.is_bool(value)):
        value = z3.simplify(z3.Concat(*[z3.BitVecVal(z3.is_true(bit), 1) for bit in value.children()[::-1]]))
    return typed(value.sexpr())


@pytest.mark.parametrize(
    "terms",
    [on_vectors(name, 2) for name in Z3_BINARY.split()]
    + [on_vectors(name, 1) for name in Z3_UNARY]
    + [applications(name, *[TRUTHS] * 3) for name in Z3_CONNECTIVES.split()]
    + [["(concat bit1 bit0)", "(_ bvhexA5 8)", "(_ bvbin101 4)"]],
    ids=lambda terms: terms[0],
)
def test_against_z3(terms):
    assert ours(terms) == [by_z3(term) for term in terms]


@pytest.mark.parametrize(
    "terms",
    [on_vectors(name, 2) for name in BITWUZLA_BINARY.split()]
    + [on_vectors(name, 1) for name in BITWUZLA_UNARY.split()],
    ids=lambda terms: terms[0],
)
def test_against_bitwuzla(terms):
    bitwuzla = pytest.importorskip("bitwuzla")
    parser = bitwuzla.Parser(bitwuzla.TermManager(), bitwuzla.Options())
    parser.parse("(set-logic QF_BV)", True, False)
    solver = parser.bitwuzla()
    assert ours(terms) == [typed(str(solver.simplify_term(parser.parse_term(term)))) for term in terms]


def test_against_cvc5():
    terms = applications("bvite", BITS, VECTORS[2:4], VECTORS[4:6])
    cvc5 = pytest.importorskip("cvc5")
    solver = cvc5.Solver(cvc5.TermManager())
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, f"(set-logic QF_BV) {' '.join(terms)}", "terms")
    parser.nextCommand().invoke(solver, parser.getSymbolManager())
    assert ours(terms) == [typed(str(solver.simplify(parser.nextTerm()))) for _ in terms]


def test_every_function_is_checked_here():
    checked = f"{Z3_BINARY} {' '.join(Z3_UNARY)} {Z3_CONNECTIVES} {BITWUZLA_BINARY} {BITWUZLA_UNARY} bvite"
    assert {*SYNONYMS, *derived.UNARY, *derived.BINARY} <= set(checked.split())

"""What a solver gets means what the query did. Quick enough for `make mutants`: no process is started."""

from random import Random

import pytest
import z3
from harness import ROUNDS, units
from oracle import verdict
from random_queries import random_log
from small_thresholds import drawn
from witnessed import Witnessed

from backends.oracle import Oracle
from memsight.engine.workspace import Workspace
from parsers.smtlib.printer import Script
from parsers.text.limits import Limits
from rewriter.encode import ENCODINGS
from rewriter.encode.problem import verbatim_problem
from rewriter.encode.tables import TableEncoder, tables_in
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable
from rewriter.terms.walks import postorder


def with_placeholders(model, rewriter):
    """An evaluator for encoded terms."""
    value = Evaluator(model).value
    return Evaluator(
        model | {(variable, 0): value(read) for variable, read in rewriter.encoder.origins.items()}
    )


@pytest.mark.parametrize("encoding", ["chain", "tree"])
def test_a_read_finds_each_cell_in_runs_of_equal_writes(encoding):
    for seed in range(60 * ROUNDS):
        rng, terms = Random(seed), TermTable()
        array, variable = terms.array("a", 4, 2), terms.variable("i", 4)
        for place in rng.sample(range(16), rng.randint(1, 14)):
            array = terms.store(array, terms.const(4, place), terms.const(2, rng.choice([1, 1, 2])))
        read = terms.select(
            array, terms.binary(ops.AND, terms.const(4, rng.choice([3, 7, 14, 15])), variable)
        )
        rewriter = Rewriter(terms, encoding)
        encoded = rewriter.encoder.encode(rewriter.simplifier.simplify(read))
        for index in range(16):
            model = {(variable, 0): index}
            assert with_placeholders(model, rewriter).value(encoded) == Evaluator(model).value(read), seed


def test_each_encoded_term_has_its_value_under_any_thresholds():
    for seed in range(700 * ROUNDS):
        rng = Random(seed)
        with drawn(rng):
            case = Witnessed(seed, reads=True)
            rewriter = Rewriter(case.terms, rng.choice(ENCODINGS))
            encoded = [rewriter.encoder.encode(rewriter.simplifier.simplify(term)) for term in case.pool]
            for model in (case.model, case.neighbour(), case.neighbour()):
                found = map(with_placeholders(model, rewriter).value, encoded)
                assert list(found) == list(map(Evaluator(model).value, case.pool)), seed
            if seed % 4 == 0:
                narrowed = [rewriter.encoder.encode(term) for term in rewriter.prepare(case.conjuncts())]
                assert with_placeholders(case.model, rewriter).satisfies(narrowed), seed


@pytest.mark.parametrize("kind", ["buffers", "smtlib"])
def test_z3_answers_the_printed_encoding_as_it_does_the_query(kind):
    for seed in range(12 * ROUNDS):
        rng = Random(seed)
        with drawn(rng, "reads" if seed % 3 else None):
            encoding = rng.choice(["auto", *ENCODINGS])
            workspace = Workspace(encoding, Limits())
            terms, rewriter = workspace.terms, workspace.rewriter
            for unit in units(random_log(kind, seed, 1, 5)):
                assertions = workspace.assertions(workspace.read(unit))
                conjuncts = rewriter.encode(rewriter.prepare(assertions)).conjuncts
                problem = verbatim_problem(conjuncts)
                assert not problem.has_whole_arrays, seed  # Not every solver takes those.
                assert not problem.has_arrays or encoding in ("auto", "arrays"), seed
                plain = TableEncoder(terms, as_stores=seed % 2 == 1).encode(conjuncts, tables_in(conjuncts))
                assert verdict(z3.parse_smt2_string(Script(plain).text())) == unit.recorded, seed


@pytest.mark.parametrize("as_stores", [False, True])
def test_a_table_has_its_cells_and_is_free_past_them(as_stores):
    terms = TermTable()
    table, index = terms.table(terms.array("t", 2, 2), bytes([3, 0, 1])), terms.variable("i", 2)
    encoder = TableEncoder(terms, as_stores)
    for place in range(4):
        for value in range(4):
            pairs = [(index, place), (terms.select(table, index), value)]
            query = [terms.binary(ops.EQ, term, terms.const(2, number)) for term, number in pairs]
            plain = encoder.encode(query, tables_in(query))
            assert not tables_in(plain)
            assert (Oracle().decide(plain) == "sat") == (place == 3 or value == table.cells[place])
            assert any(term.op == ops.STORE for term in postorder(plain)) == as_stores


def test_printing_keeps_the_meaning_of_each_operator():
    for seed in range(100 * ROUNDS):
        case = Witnessed(seed)
        rewriter = Rewriter(case.terms, "tree")
        held = [
            case.terms.binary(ops.EQ, term, case.terms.const(term.width, case.value(term)))
            for term in case.inputs
        ]
        claim = case.truth(case.pool[-1])
        for wanted in (claim, case.terms.invert(claim)):
            conjuncts = rewriter.encode(rewriter.simplify([*held, wanted])).conjuncts
            printed = z3.parse_smt2_string(Script(conjuncts).text())
            assert verdict(printed) == Oracle().decide(conjuncts), seed


def test_arrays_of_single_bits_are_compared_as_arrays():
    terms = TermTable()
    first, second = (terms.array(name, 1, 1) for name in "ab")
    conjuncts = [
        terms.binary(ops.EQ, first, second),
        terms.cell(first, 0),
        terms.invert(terms.cell(second, 0)),
    ]
    assert verdict(z3.parse_smt2_string(Script(conjuncts).text())) == "unsat"

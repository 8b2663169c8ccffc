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
from rewriter.encode.tables import TableEncoder, tables_in
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable
from rewriter.terms.walks import postorder


def test_each_encoded_term_has_its_value_under_any_thresholds():
    for seed in range(900 * ROUNDS):
        rng = Random(seed)
        with drawn(rng):
            case = Witnessed(seed, reads=True)
            rewriter = Rewriter(case.terms, rng.choice(ENCODINGS))
            encoded = [rewriter.encoder.encode(rewriter.simplifier.simplify(term)) for term in case.pool]
            for model in (case.model, case.neighbour(), case.neighbour()):
                value = Evaluator(model).value
                cells = {(variable, 0): value(read) for variable, read in rewriter.encoder.origins.items()}
                assert list(map(Evaluator(model | cells).value, encoded)) == list(map(value, case.pool)), seed


@pytest.mark.parametrize("kind", ["buffers", "smtlib"])
def test_z3_answers_the_printed_encoding_as_it_does_the_query(kind):
    for seed in range(12 * ROUNDS):
        rng = Random(seed)
        with drawn(rng, "reads" if seed % 3 else None):
            workspace = Workspace(rng.choice(["auto", *ENCODINGS]), Limits())
            terms, rewriter = workspace.terms, workspace.rewriter
            for unit in units(random_log(kind, seed, 1, 5)):
                assertions = workspace.assertions(workspace.read(unit))
                conjuncts = rewriter.encode(rewriter.prepare(assertions)).conjuncts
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

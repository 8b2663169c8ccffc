"""Each step of rewriting keeps the values of terms, at widths up to 64 bits. It needs no solver."""

import itertools
import tracemalloc

from harness import ROUNDS, units
from witnessed import Witnessed

from memsight.engine.workspace import Workspace
from parsers.text.limits import Limits
from rewriter.pipeline import Rewriter
from rewriter.simplify.bounds import Bounds
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable
from rewriter.terms.walks import postorder

CASES = 600 * ROUNDS


def cases(reads=False, count=CASES):
    for seed in range(count):
        case = Witnessed(seed, reads=reads)
        yield seed, case, case.conjuncts(), Rewriter(case.terms, ["auto", "chain", "tree"][seed % 3])


def test_simplifying_keeps_each_value_and_each_range_holds():
    for reads in (False, True):
        for seed, case, assertions, rewriter in cases(reads):
            terms = [term for term in postorder(assertions + case.pool) if term.args and not term.index_width]
            for model in (case.model, case.neighbour(), case.neighbour()):
                value = Evaluator(model).value
                for term in terms:
                    simple = rewriter.simplifier.simplify(term)
                    assert (value(simple), simple.width) == (value(term), term.width), seed
                    assert simple.range.holds(value(term)), seed


def test_bounds_hold_in_a_model():
    for seed, case, assertions, rewriter in cases():
        conjuncts = rewriter.simplify(assertions)
        bounds = Bounds(rewriter.simplifier, rewriter.functions, conjuncts)
        for term in postorder(conjuncts):
            assert term.index_width or bounds.range(term).holds(case.value(term)), seed
        assert not bounds.contradictory, seed


def test_narrowing_keeps_the_models():
    narrowed_some = 0
    for seed, case, assertions, rewriter in cases(reads=True):
        narrowed = rewriter.prepare(assertions)
        narrowed_some += narrowed != rewriter.simplify(assertions)
        for model in [case.model] + [case.neighbour() for _ in range(4)]:
            evaluator = Evaluator(model)
            assert evaluator.satisfies(narrowed) == evaluator.satisfies(assertions), seed
    assert narrowed_some > CASES // 20


def test_an_encoding_has_the_models_of_the_query_and_no_others():
    others = 0
    for seed, case, assertions, rewriter in cases(reads=True, count=CASES // 2):
        prepare = rewriter.prepare if seed % 2 else rewriter.simplify
        rewritten = rewriter.encode(prepare(assertions))
        origins = rewriter.encoder.origins
        found = {(variable, 0): case.value(read) for variable, read in origins.items()}
        found |= {key: value for key, value in case.model.items() if key[0].op == ops.VAR}
        assert Evaluator(found | case.model).satisfies(rewritten.conjuncts), seed
        for placeholder in [variable for variable, read in origins.items() if read.args[1].op != ops.CONST]:
            changed = found | {(placeholder, 0): found[placeholder, 0] ^ 1}
            if Evaluator(changed).satisfies(rewritten.conjuncts):
                others += 1
                assert Evaluator(rewritten.model(changed)).satisfies(assertions), seed
    assert others > CASES // 100


def test_bounds_that_contradict_each_other_narrow_to_false():
    terms = TermTable()
    index = terms.variable("i", 32)
    read = terms.binary(ops.EQ, terms.const(8, 1), terms.select(terms.array("a"), index))
    below, above = (
        terms.binary(ops.ULT, *pair) for pair in itertools.permutations([index, terms.const(32, 9)])
    )
    assert Rewriter(terms, "auto").prepare([below, above, read]) == [terms.const(1, 0)]


def test_a_bound_on_a_byte_takes_under_2_kb():
    count = 3000
    bounds = " ".join(f"(Ult (Read w8 {at} a) {100 + at % 20})" for at in range(count))
    (unit,) = units(f"array a[{count}] : w32 -> w8 = symbolic (query [{bounds}] false)")
    workspace = Workspace("auto", Limits())
    workspace.read(units("(query [] false)")[0])  # The reader's modules are not counted.
    tracemalloc.start()
    try:
        conjuncts = workspace.rewriter.simplify(workspace.read(unit).constraints)
        domains = workspace.rewriter.functions.domains(conjuncts)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [domain.bit_count() for domain in domains.values()] == [100 + at % 20 for at in range(count)]
    assert peak < 2000 * count

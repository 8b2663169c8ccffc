"""The memory, the encodings of a load, and the traps of rewriting."""

import pytest
import z3
from harness import DATA, answers, results
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import to_z3, verdict

from memsight import rewrite_text
from rewriter.encode import ENCODINGS
from rewriter.pipeline import Rewriter
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.walks import postorder
from rewriter.thresholds import THRESHOLDS

# An index is (variable, mask, offset), so it wraps around, leaves the table, and aliases others.
indices = st.tuples(st.sampled_from("ij"), st.sampled_from([0, 0, 1, 3, 6, 10, 31, 511]), st.integers(-2, 9))
values = st.one_of(st.integers(0, 2), st.sampled_from("uv"))


@pytest.mark.parametrize("encoding", ENCODINGS)
@settings(max_examples=40)
@given(
    cells=st.binary(max_size=12).map(lambda cells: bytes(cell % 3 for cell in cells)),
    writes=st.lists(st.tuples(indices, values), max_size=9),
    reads=st.lists(st.tuples(st.integers(0, 9), indices), min_size=1, max_size=3),
)
def test_a_load_equals_a_select_under_every_assignment(encoding, cells, writes, reads):
    terms = TermTable()

    def index(name, mask, offset):
        masked = terms.binary(ops.AND, terms.variable(name, 9), terms.const(9, mask))
        return terms.binary(ops.ADD, masked, terms.const(9, offset))

    versions = [terms.table(terms.array("a", 9, 4), cells)]
    for address, value in writes:
        stored = terms.variable(value, 4) if isinstance(value, str) else terms.const(4, value)
        versions.append(terms.store(versions[-1], index(*address), stored))
    rewriter = Rewriter(terms, encoding)
    for version, address in reads:
        read = terms.select(versions[version % len(versions)], index(*address))
        loaded = rewriter.encoder.encode(rewriter.simplifier.simplify(read))
        origins = [to_z3(p) == to_z3(origin) for p, origin in rewriter.encoder.origins.items()]
        assert verdict(to_z3(read) != to_z3(loaded), z3.And(origins)) == "unsat"
        assert encoding == "arrays" or not any(term.index_width for term in postorder([loaded]))


def test_versions_share_records_and_a_write_drops_the_one_it_hides():
    terms = TermTable()
    rewriter = Rewriter(terms, "tree")
    s, memories = rewriter.simplifier, rewriter.loads.versions
    i, j, v = [s.simplify(terms.variable(name, width)) for name, width in (("i", 32), ("j", 32), ("v", 8))]
    older = s.store(s.store(s.simplify(terms.array("a")), i, v), j, v)
    newer = s.store(older, i, s.const(8, 1))
    before, after = memories.replay(s, older).candidates(j), memories.replay(s, newer).candidates(j)
    assert [(r.address, r.time) for r in before] == [(i, 1), (j, 2)]
    assert [(r.address, r.time) for r in after] == [(j, 2), (i, 3)]
    assert after[0] is before[1]


def test_a_load_sees_no_write_at_another_offset_from_its_own_base():
    terms = TermTable()
    base, other = terms.variable("base", 32), terms.variable("other", 32)
    array = terms.store(terms.array("a"), other, terms.const(8, 0))
    for offset in range(2 * THRESHOLDS.eager_records):
        address = terms.binary(ops.ADD, base, terms.const(32, offset))
        array = terms.store(array, address, terms.variable(f"v{offset}", 8))
    assert Rewriter(terms, "tree").simplifier.simplify(terms.select(array, base)) is terms.variable("v0", 8)


X = "array x[8] : w32 -> w8 = symbolic\narray big[5000] : w32 -> w8 = symbolic\n"
BYTE, I, J = "(ZExt w32 (Read w8 0 x))", "(ReadLSB w32 0 x)", "(ReadLSB w32 4 x)"  # noqa: E741


def choices(text, encoding):
    return rewrite_text(text, encoding=encoding)[0].count("(ite ")


@pytest.mark.parametrize("encoding", ["chain", "tree"])
def test_only_what_an_index_can_reach_is_encoded(encoding):
    cells = " ".join(str(index % 251) for index in range(5000))
    table = f"{X}array t[5000] : w32 -> w8 = [{cells}]\n"
    goal = "(Eq (Read w8 7 x) (Read w8 {} {}))"
    strided = goal.format(f"(Mul w32 4 (And w32 3 {BYTE}))", f"[(Add w32 1 (Mul w32 2 {BYTE}))=0] @ t")
    assert choices(f"{table}(query [] {strided})", encoding) == 3
    assert choices(f"{table}(query [(Ule 900 {I}) (Ult {I} 904)] {goal.format(I, 't')})", encoding) == 3
    runs = f"{X}array t[256] : w32 -> w8 = [{'1 ' * 128}{'2 ' * 128}]\n"
    assert choices(f"{runs}(query [] {goal.format(BYTE, 't')})", encoding) == 1


def test_a_table_that_arrives_as_stores_is_recovered():
    stores = ", ".join(f"{index}={index % 2}" for index in range(256))
    (answer,) = answers(f"{X}(query [] (Ult (Read w8 {BYTE} [{stores}] @ big) 2))")
    assert (answer.result, answer.stages) == ("unsat", {"rewriting": 1})


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_bounds_and_implicit_writes_do_not_outlive_their_query(encoding):
    table = f"{X}array t[4] : w32 -> w8 = [1 2 3 4]\narray u[4] : w32 -> w8 = [1 2 3 4]\n"
    queries = {
        f"[(Ult {I} 4)] (Ult (Read w8 {I} t) 5)": "unsat",
        f"[] (Ult (Read w8 {I} t) 5)": "sat",
        f"[(Ult {I} 2)] (Ult (Read w8 {I} t) 3)": "unsat",
        f"[(Eq {I} {J})] (Eq (Read w8 {I} [0=0] @ t) (Read w8 {J} [0=0, 1=2] @ t))": "unsat",
        f"[] (Eq (Read w8 {I} t) (Read w8 {I} u))": "sat",
        f"[(Eq {I} {J})] (Eq (Read w8 (Or w32 512 {I}) big) (Read w8 (Or w32 512 {J}) big))": "unsat",
        f"[(Ult (ZExt w32 (Read w8 {I} t)) 1) (Ult {I} 4)] false": "unsat",
    }
    text = table + "\n".join(f"(query {query})" for query in queries)
    for shortcuts in ("all", "none"):  # Under `auto`, a solver of the query as read would hide a fault.
        assert results(text, encoding=encoding, shortcuts=shortcuts, solver="z3") == list(queries.values())


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_load_goes_through_a_constant_array_and_a_choice_of_arrays(encoding):
    terms = TermTable()
    index, choice, value = terms.variable("i", 9), terms.variable("p", 1), terms.variable("v", 4)
    read = terms.select(terms.ite(choice, terms.fill(9, value), terms.array("a", 9, 4)), index)
    rewriter = Rewriter(terms, encoding)
    loaded = rewriter.encoder.encode(rewriter.simplifier.simplify(read))
    origins = [to_z3(p) == to_z3(origin) for p, origin in rewriter.encoder.origins.items()]
    assert verdict(to_z3(read) != to_z3(loaded), z3.And(origins)) == "unsat"


def test_auto_leaves_the_reads_among_the_writes_of_an_array_that_it_leaves():
    (script,) = rewrite_text((DATA / "programs" / "overwritten-buffer.kquery").read_text())
    assert script.count("(select ") > 150 > script.count("(ite ")


def test_auto_leaves_to_the_solver_what_would_grow_too_large():
    pairs = int(THRESHOLDS.most_read_pairs**0.5) + 2
    reads = " ".join(f"(Eq {k} (Read w8 (Add w32 {k} {I}) big))" for k in range(pairs))
    many = f"{X}(query [{reads} (Ult {I} 4000)] (Eq 0 (Read w8 {J} big)) [] [x big])"
    version = "big"
    for k in range(int(THRESHOLDS.nested_load_choices**0.5) + THRESHOLDS.eager_records):
        version = f"[(Add w32 {k} {I})=(Read w8 {J} U{k}:[{J}={k % 9}] @ {version})] @ U{k}"
        version = version.replace(f"[{J}=", f"[(Xor w32 {k} {J})=", 1)
    nested = f"{X}(query [] (Eq 77 (Read w8 (Xor w32 1 {I}) {version})))"
    for text in (many, nested):
        assert "(select " in rewrite_text(text)[0]
        assert results(text, shortcuts="none") == ["sat"]
    assert "Array" not in rewrite_text(many, encoding="tree")[0]
    model = answers(many, shortcuts="none")[0].model
    start = int.from_bytes(bytes(model["x"][:4]), "little")
    assert model["big"][start : start + pairs] == list(range(pairs))

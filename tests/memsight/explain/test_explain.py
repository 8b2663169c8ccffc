import re

import pytest
from harness import DATA, answers, results, run, shared_files, units

from memsight.explain.array_report import describe
from memsight.options import Options
from parsers.excerpt import excerpt

BYTE = "(ZExt w32 (Read w8 {} in))".format
DECLARATIONS = """\
array in[4] : w32 -> w8 = symbolic
array big[100000] : w32 -> w8 = symbolic
array t[8] : w32 -> w8 = [3 1 4 0 5 9 2 6]
array u[4] : w32 -> w8 = [9 9 8 8]
"""
LOOKUP = f"(Read w8 (And w32 7 {BYTE(0)}) t)"
FACTORS = "(ZExt w128 (ReadLSB w64 0 big)) (ZExt w128 (ReadLSB w64 8 big))"
HARD = f"(query [] (Not (Eq {18446744073709551557 * 13835058055282163729} (Mul w128 {FACTORS}))))\n"


def uses(constraints, encoding="tree"):
    (unit,) = units(f"{DECLARATIONS}(query [{constraints}] false)")
    return {use.name: use for use in describe(unit, Options(encoding=encoding))}


@pytest.mark.parametrize(("encoding", "nodes"), [("tree", 7), ("chain", 7), ("arrays", 0)])
def test_a_table(encoding, nodes):
    found = uses(f"(Eq {LOOKUP} (Read w8 1 in))", encoding)
    table, inputs = found["t"], found["in"]
    assert (table.size, table.constant, table.depth, table.low, table.high) == (8, True, 0, 0, 7)
    assert (table.encoding, table.ite_nodes) == (encoding, nodes)
    assert (inputs.size, inputs.constant, inputs.symbolic_loads) == (4, False, 0)
    assert inputs.encoding == ("arrays" if encoding == "arrays" else "direct")
    assert list(found) == ["t", "in"]


def test_each_array_is_billed_for_its_own_nodes():
    found = uses(f"(Eq (Read w8 (And w32 3 (ZExt w32 {LOOKUP})) u) (Read w8 1 in))")
    assert (found["t"].ite_nodes, found["u"].ite_nodes) == (7, 1)


def test_writes_over_a_wide_array_and_the_querys_bounds():
    index = "(ReadLSB w32 0 in)"
    found = uses(f"(Ult {index} 5000) (Eq (Read w8 1 in) (Read w8 {index} [{BYTE(1)}=1, {BYTE(2)}=2] @ big))")
    big = found["big"]
    assert (big.depth, big.low, big.high, big.ite_nodes) == (2, 0, 4999, 2)
    assert big.encoding == "tree + implicit writes"


def test_the_slowest_come_first_and_a_bad_query_costs_only_itself():
    easy = f"(query [] (Eq {LOOKUP} (Read w8 1 in)))\n"
    # The limit must leave a busy machine time to load the grammar that explains the error.
    done = run("explain", "-", "--top=2", "--timeout=2", stdin=f"{DECLARATIONS}{easy}{HARD}(query [] (Foo))")
    assert done.returncode == 2 and done.stderr.startswith("<stdin>:7:")
    assert re.findall(r"query (\d): (\w+)", done.stdout) == [("1", "unknown"), ("0", "sat")]
    assert re.search(r"\n  t +constant +8 +0 +1 of 1 +0\.\.7 +tree +7\n", done.stdout)


def test_one_query_before_and_after(tmp_path):
    query = f"(query [] (Eq {LOOKUP} (Read w8 1 in)))\n"
    saved = tmp_path / "bug.kquery"
    done = run("explain", "-", "--query=1", "--save", saved, stdin=DECLARATIONS + HARD + query)
    before, _, after = done.stdout.partition("After rewriting")
    assert done.returncode == 0 and query in before
    assert after.count("(Select ") == 7 and " t)" not in after
    assert "array big" not in saved.read_text() and saved.read_text().endswith(query)
    assert results(saved.read_text()) == ["sat"]


@pytest.mark.parametrize(
    "path",
    [
        DATA / "semantics" / "redeclared-arrays.kquery",
        DATA / "reports" / "klee-653-constant-index-reads.smt2",
        *shared_files("cases/logs/odd-names.*", "cases/logs/bomb.*"),
    ],
)
def test_an_excerpt_has_its_querys_answer(path):
    text = path.read_text()
    assert [results(excerpt(unit)) for unit in units(text)] == [[answer.result] for answer in answers(text)]


def test_a_bad_query_is_saved_as_it_is_but_not_shown_so(tmp_path):
    done = run("explain", "-", "--query=0", "--save", tmp_path / "bug", stdin="(query [] (\x1b[2J 1))")
    assert done.returncode == 2 and "\x1b" not in done.stdout + done.stderr
    assert (tmp_path / "bug").read_text().endswith("(query [] (\x1b[2J 1))\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["q", "--query=1"], "no query 1; its queries are 0 to 0"),
        (["q", "--save=x"], "need --query"),
        (["q", "--query=0", "--save=./q"], "which is the input"),
        (["q", "--top=0"], "positive"),
        (["absent"], "absent: No such file"),
        (["absent", "--query=0"], "absent: No such file"),
    ],
)
def test_refusals(tmp_path, arguments, cause):
    (tmp_path / "q").write_text("(query [] false)")
    done = run("explain", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr
    assert (tmp_path / "q").read_text() == "(query [] false)"

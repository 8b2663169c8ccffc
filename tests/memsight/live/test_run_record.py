"""`memsight.json` and the summary, with the driver in KLEE's place."""

import json
import re
import sys
from contextlib import nullcontext

import pytest
from harness import results
from planting import with_unsound_rule
from serving import descendants, is_alive, serving, until
from shim_driver import SAT, TIMED_OUT, UNSAT, launch
from stp_formulas import apply, array, const, hard_constraints, word

from backends import registry

A = array("a_0")
X, Y = word(A, 4), word(A, 4, 4)
CONTRADICTION = [apply("ult", X, Y), apply("ult", Y, X)]
ISTATS = "events: Qv Qiv Qtime\nfl=src/scan.c\nfn=lex\n" + "".join(
    f"{line} {line} 1 0 {line * 100_000}\n" for line in range(1, 5)
)


def record_of(folder):
    return json.loads((folder / "memsight.json").read_text())


def test_the_record_and_the_summary_tell_of_the_run(klee, tmp_path):
    out, first = tmp_path / "out", registry.resolve("auto")[0]
    with launch(klee, f"--output-dir={out}", "--shortcuts=none") as driver:
        assert [driver.ask(query).status for query in (CONTRADICTION, CONTRADICTION[:1])] == [UNSAT, SAT]
        (out / "run.istats").write_text(ISTATS)
        status, said = driver.end()
    record = record_of(out)
    assert (status, record["status"], record["format"], record["queries"]) == (0, 0, 1, 2)
    assert record["results"] == {"sat": 1, "unsat": 1, "unknown": 0} and record["unfinished"] is None
    assert record["seconds"]["run"] > record["seconds"]["queries"] > record["seconds"]["recording"] == 0
    assert sum(record["seconds_by"].values()) == pytest.approx(record["seconds"]["queries"], rel=0.1)
    assert {"reading", "rewriting", "checking", "socket"} <= record["seconds_by"].keys()
    assert sum(share["queries"] for share in record["solvers"].values()) == 2
    assert record["by_clock"] or (record["solver"] == first and f"solvers: {first} 2 in" in said)
    assert record["solver_peak_mb"] > 5 and f"peak memory: {record['solver_peak_mb']} MB" in said
    assert "lines: scan.c:4 in lex 0.40 s, scan.c:3 in lex 0.30 s, scan.c:2 in lex 0.20 s\n" in said


def test_auto_hands_a_query_to_another_solver_and_a_named_one_stays_alone(klee, tmp_path, monkeypatch):
    if not registry.locate("yices"):
        pytest.skip("yices is not installed")
    broken = "import backends.yices; backends.yices.Yices.check = lambda *_: 1 / 0"
    (tmp_path / "sitecustomize.py").write_text(broken)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for solver, expected in [("auto", UNSAT), ("yices", TIMED_OUT)]:
        with launch(klee, "--shortcuts=none", f"--solver={solver}") as driver:
            assert driver.branch(CONTRADICTION).status == expected
            assert bool(re.search("solvers: (bitwuzla|stp|z3) 1 in", driver.end()[1])) == (solver == "auto")


def test_a_query_that_never_ends_is_named_and_weighed(klee, tmp_path):
    with launch(klee, f"--output-dir={tmp_path / 'out'}", "--timeout=0.7") as driver:
        assert driver.branch(hard_constraints()).status == TIMED_OUT
        driver.end()
    assert record_of(tmp_path / "out")["solver_peak_mb"] > 5


def test_a_query_past_the_memory_cap_costs_that_query_alone(klee, tmp_path):
    greedy = tmp_path / "greedy"
    greedy.write_text(f"#!{sys.executable}\nbytearray(300 << 20)\nopen({str(tmp_path / 'got')!r}, 'w')\n")
    greedy.chmod(0o755)
    for cap, gets_it in [(200, False), (900, True)]:
        with launch(klee, f"--solver-memory={cap}", f"--solver={greedy}", "--shortcuts=none") as driver:
            assert [driver.branch(CONTRADICTION).status, driver.ask([]).status] == [TIMED_OUT, SAT]
            assert "query 0 has no answer" in driver.end()[1] and (tmp_path / "got").exists() == gets_it


def test_the_memory_cap_holds_for_all_the_solvers_processes_together(klee, tmp_path):
    greedy = tmp_path / "greedy"
    script = "import os, time; os.fork(); held = b'x' * (120 << 20); time.sleep(60)"
    greedy.write_text(f"#!{sys.executable}\n{script}\n")
    greedy.chmod(0o755)
    with launch(klee, "--solver-memory=200", f"--solver={greedy}", "--shortcuts=none") as driver:
        driver.start(CONTRADICTION)
        # KLEE, the witness, the daemon, the worker, its solver's process, and the greedy two.
        family = until(lambda: len(found := descendants(driver.process.pid)) == 7 and found)
        until(lambda: not all(map(is_alive, family)))
        driver.process.terminate()
        said = driver.process.stderr.read()
        driver.process.stderr.close()
    assert int(re.search(r"peak memory: (\d+) MB", said)[1]) > 200 and "past --solver-memory" in said


@pytest.mark.parametrize("shared", [False, True], ids=["private server", "shared server"])
def test_verify_catches_an_unsound_rule_and_klee_gets_a_failure(klee, tmp_path, monkeypatch, shared):
    monkeypatch.setenv("PYTHONPATH", with_unsound_rule(tmp_path)["PYTHONPATH"])
    out, differ = tmp_path / "out", [apply("eq", apply("xor", X, Y), const(32, 5))]
    if not shared:
        with launch(klee) as driver:
            assert driver.ask(differ).status == UNSAT  # The fault is there.
            driver.end()
    with (
        serving("--verify-with=z3") if shared else nullcontext() as server,
        launch(klee, f"--output-dir={out}", f"--server={server.path}" if shared else "--verify") as driver,
    ):
        assert [driver.branch(query).status for query in (differ, CONTRADICTION)] == [TIMED_OUT, UNSAT]
        status, said = driver.end()
    (saved,) = out.glob("disputed-*.kquery")
    assert status == 1 and f"the query is saved as {saved}" in said and results(saved.read_text()) == ["sat"]
    assert "verify: 1 verified, 1 disputed, 0 not finished" in said
    assert record_of(out)["results"] == {"sat": 0, "unsat": 1, "unknown": 1}


def test_a_disputed_query_that_klee_needs_gets_the_second_solvers_model(klee, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", with_unsound_rule(tmp_path)["PYTHONPATH"])
    out, differ = tmp_path / "out", [apply("eq", apply("xor", X, Y), const(32, 5))]
    with launch(klee, f"--output-dir={out}", "--verify") as driver:
        (cells,) = driver.ask(differ, wanted=[A]).model
        assert driver.ask(CONTRADICTION).status == UNSAT
        status, said = driver.end()
    assert [x ^ y for x, y in zip(cells[:4], cells[4:], strict=True)] == [5, 0, 0, 0]
    assert status == 1 and f"saved as {next(out.glob('disputed-*'))}" in said and "1 disputed" in said


@pytest.mark.parametrize("fault", ["1 / 0", "__import__('os').abort()"])
def test_a_needed_query_that_our_own_code_fails_on_goes_to_a_solver_as_it_is(
    klee, tmp_path, monkeypatch, fault
):
    (tmp_path / "sitecustomize.py").write_text(
        "from rewriter.simplify.rules import RULES\nfrom rewriter.terms import ops\n"
        f"RULES[ops.XOR].insert(0, lambda *_: {fault})"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    differ = apply("eq", apply("xor", X, Y), const(32, 5))
    with launch(klee) as driver:
        assert driver.branch([differ]).status == TIMED_OUT
        assert driver.ask([differ, apply("eq", X, const(32, 1))], wanted=[A]).model == [
            [1, 0, 0, 0, 4, 0, 0, 0]
        ]
        assert driver.ask([differ], apply("not", apply("eq", X, Y))).status == UNSAT
        assert driver.end()[0] == 0


def test_verifying_is_not_counted_against_the_querys_time(klee):
    with launch(klee, "--timeout=0.4", "--verify-with=sleep 60", "--verify-timeout=0.6") as driver:
        assert driver.branch([apply("ult", X, X)]).status == UNSAT
        assert "verify: 0 verified, 0 disputed, 1 not finished" in driver.end()[1]

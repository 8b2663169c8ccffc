"""`--verify-background`, with the driver in KLEE's place."""

import json
import os
import signal
from contextlib import nullcontext
from struct import pack

import psutil
import pytest
from harness import MEMSIGHT, results, run, units
from planting import with_unsound_rule
from serving import descendants, is_alive, serving, until
from shim_driver import SAT, UNSAT, Driver, launch
from stp_formulas import apply, array, const, word

from memsight.live import spool
from memsight.live.report import Report
from memsight.live.verifying import claims
from memsight.server import shim_protocol

A = array("a_0")
X, Y = word(A, 4), word(A, 4, 4)
CONTRADICTION = [apply("ult", X, Y), apply("ult", Y, X)]
DIFFER = apply("eq", apply("xor", X, Y), const(32, 5))
STUCK = "--verify-with=sleep 60"


def found(folder):
    """Confirmed, disputed, unfinished and unchecked."""
    return list(json.loads((folder / "memsight.json").read_text())["verification"].values())


def sleepers(driver):
    def is_sleep(pid):
        try:
            return psutil.Process(pid).name() == "sleep"
        except psutil.Error:
            return False

    return list(filter(is_sleep, descendants(driver.process.pid)))


@pytest.mark.parametrize("shared", [False, True], ids=["private server", "shared server"])
def test_a_wrong_unsat_is_saved_and_fails_the_run(klee, tmp_path, monkeypatch, shared):
    monkeypatch.setenv("PYTHONPATH", with_unsound_rule(tmp_path)["PYTHONPATH"])
    out = tmp_path / "out"
    options = [f"--output-dir={out}", "--verify-budget=60", "--verify-with=z3", "--record", tmp_path / "log"]
    with (
        serving() if shared else nullcontext() as server,
        launch(klee, *options, *([f"--server={server.path}"] if shared else [])) as driver,
    ):
        asked = ([DIFFER], CONTRADICTION, CONTRADICTION[:1])
        assert [driver.branch(query).status for query in asked] == [UNSAT, UNSAT, SAT]
        status, said = driver.end()
    (saved,) = out.glob("disputed-*.kquery")
    assert status == 1 and "query 0 is disputed" in said and f"saved as {saved}" in said
    assert results(saved.read_text()) == ["sat"] and found(out) == [1, 1, 0, 0]
    assert "verify: 1 verified, 1 disputed, 0 not finished, 0 not checked, of 2 unsat" in said
    assert len(units((tmp_path / "log").read_text())) == 3


def test_a_true_unsat_that_names_too_few_roots_is_disputed(klee, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "from memsight.engine.session import Session\nSession.core = lambda self: [0]"
    )
    if not shim_protocol.__file__.endswith(".py"):
        pytest.skip("compiled code cannot be patched")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with launch(klee, f"--output-dir={tmp_path / 'out'}", "--verify-budget=60") as driver:
        assert driver.ask(CONTRADICTION).status == UNSAT
        assert driver.end()[0] == 1 and found(tmp_path / "out") == [0, 1, 0, 0]


def test_a_solver_that_never_answers_confirms_nothing_and_ends_with_the_budget(klee, tmp_path):
    with launch(klee, f"--output-dir={tmp_path / 'out'}", "--verify-budget=1", STUCK) as driver:
        assert driver.ask(CONTRADICTION).status == UNSAT
        assert driver.end()[0] == 0 and found(tmp_path / "out") in ([0, 0, 1, 0], [0, 0, 0, 1])


def test_ctrl_c_ends_the_wait_and_leaves_no_process(klee, tmp_path):
    out = tmp_path / "out"
    with launch(klee, f"--output-dir={out}", "--verify-budget=600", "--verify-timeout=600", STUCK) as driver:
        assert driver.ask(CONTRADICTION).status == UNSAT
        driver.process.stdin.close()
        until(lambda: (out / "memsight.json").exists() and found(out) == [0, 0, 1, 0] and sleepers(driver))
        family = descendants(driver.process.pid)
        driver.process.send_signal(signal.SIGINT)
        assert driver.process.wait(20) == 0 and "1 not finished" in driver.process.stderr.read()
        driver.process.stderr.close()
    until(lambda: not any(map(is_alive, family)))


def test_the_verifiers_death_harms_nothing_and_confirms_nothing(klee, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os\nfrom memsight.live.verifying.claims import Claims\nClaims.read = lambda *_: os._exit(9)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with launch(klee, f"--output-dir={tmp_path / 'out'}", "--verify-budget=60") as driver:
        assert driver.ask(CONTRADICTION).status == UNSAT
        assert "verifying is cut short" in driver.process.stderr.readline()
        assert driver.ask([*CONTRADICTION, DIFFER]).status == UNSAT
        assert driver.end()[0] == 0 and found(tmp_path / "out") == [0, 0, 0, 2]


def test_a_spool_that_cannot_grow_harms_nothing(klee):
    run("klee", "--klee", klee, "a.bc")  # This builds the shim, which is a large file.
    script = 'ulimit -f 8; exec "$@" --verify-background a.bc'
    with Driver(["bash", "-c", script, "bash", *MEMSIGHT, "klee", "--klee", klee]) as driver:
        assert all(driver.ask([apply("eq", X, const(32, value))]).status == SAT for value in range(120))
        assert driver.ask(CONTRADICTION).status == UNSAT
        status, said = driver.end()
    assert status == 0 and said.count("verifying is cut short") == 1 and "1 not checked, of 1 unsat" in said


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--verify", "--verify-background"], "give one kind"),
        (["--verify-budget=0"], "verify-budget must be a positive number"),
        (["--verify-background", "--verify-with=absent"], "was not found"),
    ],
)
def test_options_that_cannot_work_are_refused(klee, options, cause):
    done = run("klee", "--klee", klee, *options, "a.bc")
    assert done.returncode == 2 and cause in done.stderr


def unsat_entries(query, negations=0):
    """Its goal is a constant under that many `not`s."""
    nodes = [(1 << 8, 1, 0, 0), *((1 << 8 | 2, at, 0, 0) for at in range(negations))]
    request = pack("<5I", 0, 1, 0, len(nodes), 1) + b"".join(pack("<4I", *node) for node in nodes)
    request += pack("<I", negations)
    return [spool.Entry(query, False, 0, 0, request), spool.Entry(query, True, 1, 0, b"")]


def test_the_shallowest_claims_go_first_and_of_those_the_newest():
    waiting = claims.Claims(Report(), longest_limit=10)
    for query, negations in enumerate([2, 0, 5, 2]):
        for entry in unsat_entries(query, negations):
            waiting.read(entry)
    assert [claim.query for claim in waiting.next_round()] == [1, 3, 0, 2]


def test_hard_claims_wait_for_easy_ones_and_old_ones_are_dropped(monkeypatch):
    monkeypatch.setattr(claims, "WINDOW", 5)
    report = Report()
    waiting = claims.Claims(report, longest_limit=1.5)
    for query in range(10):
        for entry in unsat_entries(query):
            waiting.read(entry)
    hard, *easy = waiting.next_round()
    assert {claim.query for claim in (hard, *easy)} == {7, 8, 9}
    waiting.settle(hard, "unfinished")
    assert hard not in waiting.next_round() and report.unfinished == 1
    for claim in easy:
        waiting.settle(claim, "confirmed")
    assert waiting.next_round() == [hard] and hard.limit == 1.5
    waiting.settle(hard, "confirmed")
    assert not waiting and (report.confirmed, report.unfinished) == (3, 0)


def test_what_has_been_read_of_a_spool_takes_no_disk(tmp_path):
    size = 3 * spool.CHUNK
    (tmp_path / "spool").write_bytes(spool.ENTRY.pack(0, 0, 0, 0, size) + b"x" * size)
    with open(tmp_path / "spool", "r+b") as file:
        reader = spool.Spool(file.fileno())
        reader.finish()
        assert [entry.body for batch in reader.batches() for entry in batch] == [b"x" * size]
        os.close(reader.descriptors[1])
    assert (tmp_path / "spool").stat().st_blocks * 512 < spool.CHUNK

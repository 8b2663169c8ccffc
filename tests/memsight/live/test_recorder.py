"""`--record`, with the driver in KLEE's place."""

import gzip
import lzma
import os
import signal
from random import Random

import pytest
from harness import MEMSIGHT, answers, run, units
from serving import children, until
from shim_driver import SAT, TIMED_OUT, UNSAT, Driver, launch
from stp_formulas import Generator, apply, array, const, hard_constraints, word

A = array("a_0")


def is_value(value):
    return [apply("eq", word(A, 2), const(16, value))]


@pytest.mark.parametrize(
    ("name", "read", "options"),
    [("log", bytes, []), ("log.gz", gzip.decompress, ["--plain-fork"]), ("log.xz", lzma.decompress, [])],
)
def test_the_log_gives_the_answers_of_the_run(klee, tmp_path, name, read, options):
    log, generator = tmp_path / name, Generator(Random(name))
    log.write_text("an older, longer log\n" * 10_000)
    with launch(klee, "--record", log, *options) as driver:
        results = [{SAT: "sat", UNSAT: "unsat"}[driver.ask(*generator.query()).status] for _ in range(25)]
        assert f"recording {log} added" in driver.end()[1]
    replayed = answers(read(log.read_bytes()).decode())
    assert [answer.result for answer in replayed] == [answer.recorded for answer in replayed] == results


def test_a_query_is_logged_before_its_answer_and_once_even_if_it_is_resent(klee, tmp_path):
    log = tmp_path / "log"
    with launch(klee, "--record", log, "--timeout=0.5") as driver:
        assert driver.ask(is_value(1)).status == SAT
        (worker,) = [worker for child in children(driver.process.pid) for worker in children(child)]
        os.kill(worker, signal.SIGKILL)
        driver.start_branch(hard_constraints())
        until(lambda: "# Query 1" in log.read_text())
        assert driver.result().status == TIMED_OUT and driver.ask(is_value(2)).status == SAT
        assert "resent after the loss of a worker: 1" in driver.end()[1]
    assert [unit.recorded for unit in units(log.read_text())] == ["sat", None, "sat"]


@pytest.mark.parametrize("name", ["memsight-queries.kquery", "own.kquery.gz"])
def test_the_log_can_go_into_klees_folder(klee, tmp_path, name):
    out = tmp_path / "out"
    option = f"--record={out / name}" if name.startswith("own") else "--record-in-output"
    with launch(klee, f"--output-dir={out}", option) as driver:
        assert driver.ask(is_value(1)).status == SAT
        driver.end()
    assert (out / name).exists() and "1 agree with the log" in run("solve", "--check", out).stderr


def test_no_log_is_touched_if_klee_refuses_to_start(klee, tmp_path):
    (tmp_path / "old").write_text("kept")
    for name in ("old", "new"):
        done = run("klee", "--klee", klee, f"--output-dir={tmp_path}", "--record", tmp_path / name, "a.bc")
        assert (done.returncode, done.stderr) == (1, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


def test_a_path_that_cannot_be_written_is_refused_at_once(klee, tmp_path):
    done = run("klee", "--klee", klee, "--record", tmp_path / "absent" / "log", "a.bc")
    assert done.returncode == 2 and "absent/log: No such file" in done.stderr


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('exec "$@" --record /dev/full a.bc', "No space left on device"),
        ('exec "$@" --record >(exit) a.bc', "Broken pipe"),
        ('ulimit -f 8; exec "$@" --record /dev/null a.bc', "it would pass `ulimit -f`"),
    ],
)
def test_no_failure_of_recording_harms_the_run(klee, script, cause):
    run("klee", "--klee", klee, "a.bc")  # This builds the shim, which is a large file.
    with Driver(["bash", "-c", script, "bash", *MEMSIGHT, "klee", "--klee", klee]) as driver:
        assert all(driver.ask(is_value(value)).status == SAT for value in range(120))
        status, said = driver.end()
    assert status == 0 and said.count(f"the log is cut short: {cause}; the run goes on") == 1


def test_a_reader_that_stalls_does_not_hold_klee_up(klee, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    lookup = apply("read", array("t_1", bytes(range(200)) * 200), word(A, 4))
    with launch(klee, "--record", tmp_path / "pipe") as driver:
        for value in range(3):
            assert driver.ask([*is_value(value), apply("ule", lookup, const(8, 255))]).status == SAT
        driver.process.stdin.close()
        assert "the log is still being written" in driver.process.stderr.readline()
        driver.process.send_signal(signal.SIGINT)
        assert "the log is cut short" in driver.process.stderr.read() and driver.process.wait(20) == 0
        driver.process.stderr.close()
    os.close(reader)

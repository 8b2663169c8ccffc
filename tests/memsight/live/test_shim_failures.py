"""No failure may look like an answer, and KLEE is told of one only where it can take it."""

import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest
from serving import Server, busy_worker, children, is_alive, serving, socket_path, until
from shim_driver import MODES, SAT, TIMED_OUT, UNSAT, Driver
from stp_formulas import FALSE, apply, array, const, hard_constraints, word

A = array("a_0")
NO_FACTORS = apply("not", *hard_constraints())  # as a goal
EASY = [apply("eq", word(A, 1), const(8, 1))]
FORKED = MODES[1:]


@pytest.fixture(scope="module")
def server():
    with serving() as running:
        yield running


def goes_on(driver, value):
    return driver.ask([apply("eq", word(A, 1), const(8, value))], wanted=[A]).model == [[value] + [0] * 7]


@pytest.mark.parametrize("mode", FORKED)
def test_klees_time_limit_ends_one_query_and_cancels_it(sanitized, server, mode):
    with Driver(sanitized, server.path, mode) as driver:
        assert goes_on(driver, 1)
        driver.start_branch(hard_constraints(), seconds=3)
        worker = busy_worker(server.pid)
        assert driver.result().status == TIMED_OUT
        until(lambda: not is_alive(worker))
        assert goes_on(driver, 2)
    record = driver.record()
    assert record["results"]["sat"] == 2 and record["failures"] == {"timed out": 1}
    assert record["slowest"][0]["index"] == 1 and record["unfinished"] is None


@pytest.mark.parametrize("mode", FORKED)
def test_a_long_query_is_announced_at_growing_intervals_and_cut_off_at_max_time(sanitized, server, mode):
    times = {"long_query_ms": 150, "max_time_ms": 700, "grace_ms": 100, "limit_is_mark": True}
    with Driver(sanitized, server.path, mode, **times) as driver:
        assert driver.ask([], NO_FACTORS, seconds=100).status == TIMED_OUT
        assert goes_on(driver, 1)
        said = driver.end()[1]
    assert 1 <= said.count("query 0 has run for") <= 3 and "query 0 is cut off" in said
    assert driver.record()["unfinished"]["index"] == 0 and driver.record()["failures"] == {"cut off": 1}


@pytest.mark.parametrize("seconds", [100, 0], ids=["a model of the path", "no limit"])
def test_a_query_that_klee_needs_is_not_cut_off(sanitized, server, seconds):
    with Driver(sanitized, server.path, max_time_ms=1, grace_ms=1) as driver:
        query = (hard_constraints(), FALSE) if seconds else ([], NO_FACTORS)
        driver.start(*query, seconds=seconds)
        assert "it cannot do without query 0" in driver.process.stderr.readline()
        driver.process.kill()
        driver.end()
    assert driver.record()["failures"] == {"unfinished": 1}


@pytest.mark.parametrize("mode", MODES)
def test_the_servers_time_limit_holds_only_where_klee_can_take_a_failure(sanitized, mode):
    x, y = word(A, 4), word(A, 4, 4)
    with serving("--timeout=0.000001") as server, Driver(sanitized, server.path, mode) as driver:
        if mode in FORKED:
            assert driver.branch(hard_constraints()).status == TIMED_OUT
        assert driver.ask([apply("ult", x, y)], apply("ule", x, y)).status == UNSAT  # as at a switch
        assert driver.ask(EASY, wanted=[A], seconds=100).model[0][0] == 1  # as for a test


@pytest.mark.parametrize("mode", MODES)
def test_klee_stops_if_a_query_that_it_needs_has_no_answer(sanitized, mode, tmp_path):
    command = [*sanitized, f"--output-dir={tmp_path}/out"]
    with serving("--solver", "false") as server, Driver(command, server.path, mode) as driver:
        assert goes_on(driver, 1)
        (tmp_path / "out" / "test000001.ktest").touch()
        driver.start([], NO_FACTORS)
        assert driver.process.stdout.readline().split()[:1] in ([], ["2"])  # A real child's status.
        status, said = driver.end()
    assert status == 1 and "query 1 has no answer" in said and "tests written so far (1) are kept" in said


@pytest.mark.parametrize("mode", MODES)
def test_after_a_workers_crash_the_shim_resends(sanitized, server, mode):
    until(lambda: not children(server.pid))
    with Driver(sanitized, server.path, mode) as driver:
        for value in range(1, 7):
            assert goes_on(driver, value)
            if value % 2:
                continue
            (worker,) = until(lambda: len(found := children(server.pid)) == 1 and found)
            os.kill(worker, signal.SIGSTOP)  # so that it dies during the query
            driver.start([apply("eq", word(A, 1), const(8, 100 + value))], wanted=[A])
            os.kill(worker, signal.SIGSEGV)
            os.kill(worker, signal.SIGCONT)
            assert driver.result().model[0][0] == 100 + value
    assert driver.record()["resends"] == 3


def test_a_plain_fork_keeps_its_worker_and_survives_its_childs_death(sanitized, server):
    until(lambda: not children(server.pid))
    with Driver(sanitized, server.path, "plain") as driver:
        assert goes_on(driver, 1)
        workers = children(server.pid)
        assert goes_on(driver, 2) and goes_on(driver, 3) and children(server.pid) == workers
        driver.start_branch(hard_constraints())
        busy_worker(server.pid)
        os.kill(children(driver.process.pid)[0], signal.SIGKILL)
        assert driver.result().status == -signal.SIGKILL
        assert goes_on(driver, 4)


def test_a_list_of_nodes_past_the_servers_limit_is_started_anew(sanitized):
    with serving("--max-size", "300") as server, Driver(sanitized, server.path) as driver:
        assert all(goes_on(driver, value) for value in range(30))
        assert driver.branch([apply("eq", word(A, 8), const(64, 1))]).status == TIMED_OUT
        assert "--max-size" in driver.end()[1]


def test_a_query_that_always_fails_ends_only_its_path(sanitized):
    with serving("--solver", "false") as server, Driver(sanitized, server.path) as driver:
        assert driver.branch(hard_constraints()).status == TIMED_OUT
        assert goes_on(driver, 1)
        status, said = driver.end()
    assert status == 0 and "query 0 has no answer" in said


@pytest.mark.parametrize("mode", FORKED)
def test_one_ctrl_c_reaches_klee_once_and_cuts_the_query_off(sanitized, server, mode):
    until(lambda: not children(server.pid))
    with Driver(sanitized, server.path, mode, grace_ms=100) as driver:
        driver.start([], NO_FACTORS, seconds=100)
        busy_worker(server.pid)
        os.killpg(driver.process.pid, signal.SIGINT)
        assert driver.result().status == TIMED_OUT and driver.line("interrupts") == "1"
        assert "query 0 is cut off" in driver.end()[1]


def test_a_server_that_comes_back_is_used_again(sanitized):
    with serving() as first, Driver(sanitized, first.path) as driver:
        assert goes_on(driver, 1)
        first.stop()
        driver.start([])
        with Server(first.path):
            assert driver.result().status == SAT and goes_on(driver, 2)


@pytest.mark.parametrize("mode", MODES)
def test_a_server_that_stays_away_stops_klee_with_a_message(sanitized, mode):
    with serving() as server, Driver(sanitized, server.path, mode, patience_ms=100) as driver:
        assert goes_on(driver, 1)
        server.stop()
        if mode == "plain":  # KLEE stops at this status, unless it was told to ignore failures.
            assert driver.branch(EASY).status == 2
        driver.start([])
        status, said = driver.end()
    assert status == 1 and f"the server at {server.path} has been away for 0.1 s" in said


@contextmanager
def mock_server(reply, version=2, delay=0):
    def serve():
        while True:
            try:
                connection = listener.accept()[0]
            except OSError:
                return
            with connection, suppress(ConnectionError):
                connection.recv(1 << 16)  # The greeting, and the request for details.
                connection.sendall(b"\x7fMSW" + struct.pack("<IIII", version, 0, 4, 4))
                if connection.recv(1 << 16):
                    time.sleep(delay)
                    connection.sendall(reply)

    with socket_path() as path, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()
        thread = threading.Thread(target=serve)
        thread.start()
        yield path
        listener.shutdown(socket.SHUT_RDWR)
        thread.join()


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        struct.pack("<II", 13, 0) + b"\0\0\0",
        struct.pack("<II", 7, 0) + b"\0\0\0",
        struct.pack("<II", 13, 0) + struct.pack("<IIB", 999, 2, 1),
        struct.pack("<II", 5, 1) + b"x",
        struct.pack("<II", 4, 4),
        struct.pack("<II", 4, 9),
        struct.pack("<II", 0, 1),
        b"\xff" * 40,
    ],
    ids=["none", "cut", "ragged", "no array", "ragged roots", "text", "no status", "empty", "huge"],
)
def test_a_damaged_reply_is_no_answer(sanitized, reply):
    with mock_server(reply) as path, Driver(sanitized, path) as driver:
        assert driver.branch(EASY).status == TIMED_OUT
        assert "query 0 has no answer" in driver.end()[1]


def test_the_tries_of_a_query_share_its_time_limit(sanitized):
    with mock_server(b"", delay=0.6) as path, Driver(sanitized, path) as driver:
        assert driver.branch(EASY, seconds=1).status == TIMED_OUT
    assert driver.record()["failures"] == {"timed out": 1}


def test_a_server_of_another_version_is_not_used(sanitized):
    with (
        mock_server(struct.pack("<II", 4, 1), version=1) as path,
        Driver(sanitized, path, patience_ms=0) as driver,
    ):
        driver.start([])
        status, said = driver.end()
    assert status == 1 and "version 1 of the shim's protocol, not 2" in said


STRANGER = """
import os, socket
os.setuid(65534)
listener = socket.socket(socket.AF_UNIX)
listener.bind("")
listener.listen()
print(listener.getsockname()[1:].decode(), flush=True)
print(listener.accept()[0].recv(100))
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can listen as another user")
def test_another_users_listener_is_sent_nothing(sanitized):
    with subprocess.Popen([sys.executable, "-c", STRANGER], stdout=subprocess.PIPE, text=True) as stranger:
        with Driver(sanitized, "@" + stranger.stdout.readline().strip()) as driver:
            status, said = driver.end()
        assert stranger.stdout.read() == "b''\n"
    assert status == 1 and "another user (uid 65534) listens" in said

import json
import os
import signal
import socket
import stat
import subprocess
from contextlib import ExitStack
from pathlib import Path
from random import Random

import pytest
from harness import program, run
from serving import (
    SEMIPRIME,
    Server,
    busy_worker,
    children,
    descendants,
    finish,
    is_alive,
    serving,
    socket_path,
    until,
)

from memsight.server.daemon import LINGERING

SMTLIB = "(declare-const x (_ BitVec 8))(assert (= (bvadd x #x01) #x03))(check-sat)(get-value (x))\n"
HARD = (
    "array f[8] : w32 -> w8 = symbolic\n"
    f"(query [(Eq {SEMIPRIME} (Mul w64 (ZExt w64 (ReadLSB w32 0 f)) (ZExt w64 (ReadLSB w32 4 f))))] false)\n"
)


def easy(value=7):
    return f"array a[1] : w32 -> w8 = symbolic\n(query [(Eq {value} (Read w8 0 a))] false [] [a])\n"


def models(records):
    return [record["model"] for record in records]


def is_well(server):
    return models(server.ask(easy())) == [{"a": [7]}]


@pytest.fixture(scope="module")
def server():
    with serving("--max-size", "100000") as running:
        yield running


def test_only_the_owner_can_open_the_socket(server):
    assert stat.S_IMODE(os.stat(server.path).st_mode) == 0o600


def test_both_languages_are_answered_after_the_input_ends(server):
    assert models(server.ask(easy(1) + easy(2))) == [{"a": [1]}, {"a": [2]}]
    assert models(server.ask(SMTLIB)) == [{"x": 2}]
    assert server.ask("") == []


def test_socat_is_a_client(server):
    command = [program("socat"), "-t", "60", "-", f"UNIX-CONNECT:{server.path}"]
    done = subprocess.run(command, input=easy().encode(), capture_output=True, check=True)
    assert json.loads(done.stdout)["model"] == {"a": [7]}


def test_eight_clients_converse_at_once_each_with_its_own_warm_worker(server):
    until(lambda: not children(server.pid))
    with ExitStack() as stack:
        clients = [stack.enter_context(server.connect()) for _ in range(8)]
        replies = [stack.enter_context(client.makefile("rb")) for client in clients]
        workers = []
        for turn in range(3):
            for number, client in enumerate(clients):
                client.sendall(easy(8 * turn + number).encode())
            for number, reply in enumerate(replies):
                record = json.loads(reply.readline())
                assert (record["index"], record["model"]) == (turn, {"a": [8 * turn + number]})
            workers.append([children(handler) for handler in children(server.pid)])
        assert len(workers[0]) == 8 and all(workers[0]) and workers[0] == workers[2]


def test_a_full_close_cancels_the_query_but_the_end_of_input_does_not(server):
    with server.connect() as client:
        client.sendall(HARD.encode())
        client.shutdown(socket.SHUT_WR)
        worker = busy_worker(server.pid)
        assert is_well(server) and is_alive(worker)
    until(lambda: not is_alive(worker) and not children(server.pid))


def test_a_crashed_worker_costs_one_query(server):
    until(lambda: not children(server.pid))
    with server.connect() as client:
        client.sendall((HARD + easy()).encode())
        busy_worker(server.pid)
        (supervisor,) = children(server.pid)
        os.kill(children(supervisor)[0], signal.SIGSEGV)  # A crashed solver would only hand the query on.
        first, second = finish(client)
    assert first["result"] == "unknown" and "crashed" in first["reason"]
    assert second["model"] == {"a": [7]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\0\0\1" + Random(0).randbytes(1 << 20), "binary data"),
        (b"GET / HTTP/1.1\r\n\r\n", "unexpected 'GET'"),
        (b"\x7fM", "unexpected"),
        (b"(query [" + b" true" * 200_000, "max-size"),
        (b"memsight/2 {}\n", "version"),
        (b"memsight/1 [\n", "JSON object"),
        (b'memsight/1 {"file": 3}\n', "must be a string"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rubbish_gets_an_error_and_harms_nobody(server, data, cause):
    record = server.ask(data)[0]
    assert cause in record.get("error", record.get("reason"))
    assert is_well(server)


def test_input_that_was_never_read_does_not_reset_the_connection():
    with serving() as server, server.connect() as client:
        client.sendall(b"memsight/2 {}\n")
        reply = client.makefile("rb").read()
        (handler,) = children(server.pid)
        os.kill(handler, signal.SIGSTOP)
        client.sendall(easy().encode())
        client.shutdown(socket.SHUT_WR)
        until(lambda: not children(server.pid))
        assert is_well(server)  # By now the daemon has closed the first connection.
        assert b"version" in reply and client.recv(1) == b""


def test_a_refused_client_is_not_reset_when_later_ones_push_it_out():
    with serving("--max-clients", "1") as server, server.connect(), server.connect() as refused:
        refused.sendall(easy().encode())
        for _ in range(LINGERING + 1):
            server.ask("")
        assert "--max-clients" in finish(refused)[0]["error"]


def test_stalled_clients_harm_nobody(server):
    with server.connect() as _silent, server.connect() as halfway, server.connect() as deaf:
        halfway.sendall(b"(query [")
        deaf.sendall(b"array z[90000] : w32 -> w8 = symbolic\n" + b"(query [] false [] [z])\n" * 20)
        assert deaf.recv(1, socket.MSG_PEEK)
        assert is_well(server)


def test_a_header_names_the_file_and_asks_for_the_check_and_the_end(server):
    log = f"# Query 0 -- Type: InitialValues\n{easy()}#   OK\n#   Solvable: false\n"
    answer, end = server.ask('memsight/1 {"file": "run.kquery", "check": true, "later": 1}\n' + log)
    assert (answer["file"], answer["line"], answer["recorded"]) == ("run.kquery", 3, "unsat")
    assert end == {"done": True}
    assert "recorded" not in server.ask(log)[0]


def test_the_options_are_those_of_solve():
    with serving("--timeout", "0.3", "--solver", "z3", "--encoding", "chain") as server:
        late, next_one = server.ask(HARD + easy())
    assert (late["result"], late["reason"]) == ("unknown", "timeout after 0.3 s")
    assert (next_one["result"], next_one["solver"], next_one["encoding"]) == ("sat", "z3", "chain")


def test_clients_past_the_limit_are_told_so():
    with serving("--max-clients", "1") as server:
        with server.connect():
            assert "--max-clients" in server.ask(easy())[0]["error"]
            refused = run("solve", "--server", server.path, stdin=easy())
            assert refused.returncode == 2 and "--max-clients" in refused.stderr
        assert is_well(server)


def test_sigterm_stops_it_cleanly_in_the_middle_of_a_query():
    with serving() as server, server.connect() as client:
        client.sendall(HARD.encode())
        busy_worker(server.pid)
        processes = descendants(server.pid)
        assert server.stop() == 0
        assert not os.path.exists(server.path) and client.recv(1) == b""
        until(lambda: not any(map(is_alive, processes)))


def test_a_live_socket_is_refused_and_a_stale_one_cleared():
    with serving() as first, first.connect() as client:
        second = run("serve", "--socket", first.path)
        assert second.returncode == 2 and "already running" in second.stderr
        client.sendall(HARD.encode())
        worker = busy_worker(first.pid)
        first.process.kill()
        until(lambda: not is_alive(worker))
        assert os.path.exists(first.path)
        with Server(first.path) as third:
            assert is_well(third)


def test_what_cannot_be_served_is_refused_at_once():
    with socket_path() as path:
        Path(path).write_text("precious")
        for arguments, cause in [
            ([path], "is not a socket"),
            ([path + "x/s"], "cannot listen at"),
            ([path + "x" * 200], "107 bytes"),
            ([path + "x", "--solver", "no-such-solver"], "was not found"),
            ([path + "x", "--max-clients", "0"], "positive"),
        ]:
            done = run("serve", "--socket", *arguments)
            assert done.returncode == 2 and cause in done.stderr
        assert Path(path).read_text() == "precious"

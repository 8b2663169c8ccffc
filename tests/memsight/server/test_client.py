import gzip
import json
import os
import socket
import subprocess

import pytest
from harness import MEMSIGHT, records, run
from serving import serving, socket_path

from memsight import UsageError
from memsight.server import sockets
from memsight.server.client import solve_files

DECLARATION = "array a[2] : w32 -> w8 = symbolic\n"
QUERY = "(query [(Eq 7 (Read w8 0 a))] false [] [a])\n"
SPARSE = (
    "(declare-const m (Array (_ BitVec 32) (_ BitVec 8)))(assert (= (select m #x00000009) #x05))"
    "(check-sat)(get-value ((select m #x00000009)))\n"
)


@pytest.fixture(scope="module")
def server():
    with serving() as running:
        yield running


def test_it_prints_what_solve_prints_by_itself(server, tmp_path):
    texts = {
        "wrong.kquery": f"# Query 0 -- Type: InitialValues\n{DECLARATION}{QUERY}#   Solvable: false\n",
        "bad.kquery": f"{DECLARATION}(query [] (Foo 1))\n(query [] false [(Read w8 1 a)])\nstray\n",
        "sparse.smt2": SPARSE,
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/solver-queries.kquery.gz").write_bytes(gzip.compress((DECLARATION + QUERY).encode()))
    arguments = ["solve", "--check", "--format", "jsonl", *texts, "out", "absent"]
    alone, served = run(*arguments, cwd=tmp_path), run(*arguments, "--server", server.path, cwd=tmp_path)
    untimed = [[record | {"seconds": None} for record in records(done)] for done in (alone, served)]
    assert len(untimed[0]) == 5 and untimed[0] == untimed[1]
    assert (served.returncode, served.stderr) == (1, alone.stderr)
    assert "m = {9: 5}" in run("solve", "--server", server.path, stdin=SPARSE).stdout


def test_an_array_of_arrays_keeps_its_indices(server):
    grid = "(declare-const g (Array (_ BitVec 8) (Array (_ BitVec 8) (_ BitVec 8))))"
    script = f"{grid}(assert (= (select (select g #x05) #x07) #x03))(check-sat)(get-model)"
    assert "g = {5: {7: 3}," in run("solve", "--server", server.path, stdin=script).stdout


def test_much_input_and_much_output_do_not_deadlock(server):
    text = "array z[3000] : w32 -> w8 = symbolic\n" + f"(query [] false [] [z]) #{'.' * 3000}\n" * 600
    done = run("solve", "--server", server.path, "--format", "jsonl", stdin=text)
    assert (done.returncode, len(records(done))) == (0, 600)


def test_standard_input_is_answered_as_it_arrives_and_a_lost_server_is_an_error():
    with serving() as server:
        command = [*MEMSIGHT, "solve", "--server", server.path, "--format", "jsonl"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(command, text=True, **pipes) as client:
            print(DECLARATION + QUERY, file=client.stdin, flush=True)
            assert json.loads(client.stdout.readline())["model"] == {"a": [7, 0]}
            server.stop()
            assert client.wait(20) == 2 and "hung up" in client.stderr.read()


def test_it_says_when_there_is_no_server_or_an_option_is_the_servers(server):
    absent = run("solve", "--server", server.path + "x", stdin=QUERY)
    assert absent.returncode == 2 and "no server answers" in absent.stderr
    misplaced = run("solve", "--server", server.path, "--timeout", "5", stdin=QUERY)
    assert misplaced.returncode == 2 and "--timeout has no effect with --server" in misplaced.stderr


@pytest.mark.parametrize("text", ["", "# cut short\n", DECLARATION])
def test_an_empty_log_passes_no_check(server, text):
    for where in ([], ["--server", server.path]):
        done = run("solve", "--check", *where, stdin=text)
        assert done.returncode == 2 and "<stdin>: it holds no query" in done.stderr
    assert run("solve", stdin=text).returncode == 0


def test_another_users_listener_is_sent_nothing(tmp_path, monkeypatch):
    (tmp_path / "q").write_text(DECLARATION + QUERY)
    monkeypatch.setattr(sockets, "user_of", lambda _: os.geteuid() + 1)
    with socket_path() as path, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()
        with pytest.raises(UsageError, match="another user"):
            next(solve_files(path, [str(tmp_path / "q")], check=False))
        with listener.accept()[0] as connection:
            assert connection.recv(1) == b""


def test_roots_listener_is_trusted(server, monkeypatch):
    monkeypatch.setattr(sockets, "user_of", lambda _: 0)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with sockets.connect(server.path) as connection:
        assert connection.getpeername() == server.path

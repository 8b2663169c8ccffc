"""Whatever fails costs one query, and is never mistaken for an answer."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import DATA, MEMSIGHT, SOLVERS, answers, events, program, records, run

from memsight.engine.session import Session
from memsight.options import Options
from memsight.workers import supervisor
from memsight.workers.supervisor import Supervisor

A = "array a[32] : w32 -> w8 = symbolic\n"
EASY = "(query [] (Ult (ReadLSB w32 0 a) (ReadLSB w32 4 a)) [] [a])\n"
HARD = (  # factors the product of two 62-bit primes
    "(query [(Ult 1 N0:(ZExt w128 (ReadLSB w64 0 a))) (Ult 1 N1:(ZExt w128 (ReadLSB w64 8 a)))]"
    f" (Eq false (Eq {4611686018427387847 * 3458764513820540933} (Mul w128 N0 N1))))\n"
)
FAKE = """import os, sys, time
script = ""
while "check-sat" not in script:
    script += sys.stdin.readline()
if "bvmul" in script:
    {}
print("unsat", flush=True)
"""


def outcomes(done):
    return [(record["result"], record.get("reason", "")) for record in records(done)]


def solve(*arguments, stdin):
    return run("solve", "--format", "jsonl", "--shortcuts", "none", *arguments, stdin=stdin)


def children(pid):
    """Living processes under `pid`."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = path.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if int(parent) == pid and state != "Z":
            found += [int(path.parent.name), *children(int(path.parent.name))]
    return found


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def until(condition):
    deadline = time.monotonic() + 20
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def cpu_ticks(pids):
    ticks = 0
    for pid in pids:
        with contextlib.suppress(OSError):  # A solver that has lost a race may be gone.
            ticks += int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11])
    return ticks


@contextlib.contextmanager
def start_on_hard_query(*arguments):
    """The command, once it has answered an easy query and is at work on the hard one."""
    command = [*MEMSIGHT, "solve", "--format", "jsonl", "--shortcuts", "none", *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            process.stdin.write(A + EASY)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["index"] == 0
            before = cpu_ticks(children(process.pid)[:2])
            process.stdin.write(HARD + EASY)
            process.stdin.flush()
            until(lambda: cpu_ticks(children(process.pid)) > before + 15)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_deadline_costs_one_query(solver):
    done = solve("--solver", solver, "--timeout", "0.5", stdin=A + EASY + HARD + EASY)
    assert outcomes(done) == [("sat", ""), ("unknown", "timeout after 0.5 s"), ("sat", "")]
    assert done.returncode == 3


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("os.abort()", "ended with no answer"), ("time.sleep(99)", "timeout"), ("print('unknown')", "answered")],
)
def test_an_outside_solver_that_fails_costs_one_query(tmp_path, fault, reason):
    (tmp_path / "fake.py").write_text(FAKE.format(fault))
    done = solve("--solver", f"{sys.executable} {tmp_path}/fake.py", "--timeout", "1", stdin=A + HARD + EASY)
    (first, why), (second, _) = outcomes(done)
    assert (first, second) == ("unknown", "unsat") and reason in why


@pytest.mark.parametrize(("number", "reason"), [(signal.SIGABRT, "crashed"), (signal.SIGKILL, "memory")])
def test_a_worker_that_dies_costs_one_query(number, reason):
    with start_on_hard_query() as process:
        os.kill(children(process.pid)[0], number)
        hard, easy = [json.loads(line) for line in process.communicate(timeout=30)[0].splitlines()]
    assert (hard["result"], easy["result"], process.returncode) == ("unknown", "sat", 3)
    assert reason in hard["reason"]


@pytest.mark.parametrize("solver", SOLVERS)
def test_running_out_of_memory_costs_one_query(solver):
    huge = "(query [] (Eq (ZExt w8192 (Read w8 0 a)) (Mul w8192 (ReadLSB w8192 0 a) (ReadMSB w8192 9 a))))\n"
    done = solve("--solver", solver, "--max-memory", "400", "--timeout", "60", stdin=A + huge + EASY)
    (first, reason), (second, _) = outcomes(done)
    assert (first, second) == ("unknown", "sat") and "timeout" not in reason


def test_a_worker_that_has_lost_its_alarm_is_killed(monkeypatch):
    monkeypatch.setattr(supervisor, "GRACE", 0.1)
    before = set(children(os.getpid()))
    with Supervisor(Options(timeout=1)) as pool:
        assert [answer.result for answer in pool.run(events(A + EASY))] == ["sat"]
        worker = next(pid for pid in children(os.getpid()) if pid not in before)
        os.kill(worker, signal.SIGSTOP)
        assert [answer.reason for answer in pool.run(events(A + EASY * 2))] == ["timeout after 1 s", None]


@pytest.mark.parametrize("outside", [False, True])
def test_nothing_outlives_a_killed_parent(outside):
    with start_on_hard_query(*(["--solver", f"{program('z3')} -in"] if outside else [])) as process:
        family = until(lambda: len(children(process.pid)) >= 2 + outside and children(process.pid))
        process.kill()
    until(lambda: not any(map(alive, family)))


def test_answers_are_out_while_a_later_query_is_still_being_solved(tmp_path):
    (tmp_path / "log").write_text(A + EASY + HARD)
    with subprocess.Popen([*MEMSIGHT, "solve", tmp_path / "log"], stdout=subprocess.PIPE) as process:
        assert b"query 0: sat" in process.stdout.readline()
        process.kill()


def test_ctrl_c_is_quiet():
    with start_on_hard_query() as process:
        worker = children(process.pid)[0]
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read(), alive(worker)) == (130, "", False)


def test_a_model_that_fails_its_check_is_withheld(monkeypatch):
    monkeypatch.setattr("backends.base.Backend.value", lambda self, term: 0)
    (answer,) = answers(f"{A}(query [] (Ule (ReadLSB w32 0 a) (ReadLSB w32 4 a)) [] [a])", shortcuts="none")
    assert (answer.result, answer.model) == ("unknown", None) and "fails the query" in answer.reason


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_session_that_is_dropped_between_queries_answers_alike(solver, monkeypatch):
    monkeypatch.setattr("rewriter.thresholds.THRESHOLDS.session_terms", 0)
    session, workspaces = Session(Options(solver=solver, shortcuts="none")), []
    for unit in events((DATA / "semantics" / "nested-reads.kquery").read_text()):
        session.tidy()
        workspaces.append(session.workspace)
        assert session.answer(unit).result == unit.recorded
    session.close()
    assert len(set(workspaces)) == len(workspaces) > 1


@pytest.mark.parametrize(
    ("option", "limit", "query"),
    [
        ("max-size", 300, f"(query [] {' ' * 400}true)\n"),
        ("max-size", 300, f"(query [] {' ' * 200_000}true)\n"),
        ("max-size", 300, "array b[999] : w32 -> w8 = symbolic\n(query [] false [] [b])\n"),
        ("max-depth", 20, f"(query [] {'(Not ' * 30}(Extract 0 (Read w8 0 a)){')' * 30})\n"),
        ("max-width", 64, HARD),
        ("max-terms", 200, "(query [] (Eq 1 (Read w8 (ZExt w32 (Read w8 0 a)) a)))\n"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_query_past_a_limit_is_refused_by_name(option, limit, query):
    done = solve(f"--{option}", limit, stdin=A + query + EASY)
    (first, reason), (second, _) = outcomes(done)
    assert (first, second, done.returncode) == ("error", "sat", 2)
    assert f"past the limit of {limit}; raise it with --{option}" in reason


@pytest.mark.parametrize("command", [["solve"], ["solve", "--format", "jsonl"], ["rewrite"]])
@pytest.mark.parametrize("copies", [1, 500])
def test_a_full_disk_is_an_error(command, copies):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*MEMSIGHT, *command], input=A + EASY * copies, stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr) == (
        2,
        "memsight: cannot write the output: No space left on device\n",
    )


def test_a_write_that_only_partly_fits_is_an_error_even_unbuffered(tmp_path):
    with open(tmp_path / "out", "w") as out:
        done = subprocess.run(
            [*MEMSIGHT, "rewrite"],
            input=(A + EASY).encode(),
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        )
    assert done.returncode == 2 and b"cannot write the output" in done.stderr


def test_a_closed_pipe_is_quiet(tmp_path):
    (tmp_path / "log").write_text(A + EASY * 5000)
    pipe = subprocess.PIPE
    with subprocess.Popen([*MEMSIGHT, "solve", tmp_path / "log"], stdout=pipe, stderr=pipe) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (141, b"")

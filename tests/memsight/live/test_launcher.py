"""`memsight klee` with no KLEE: the driver stands in for it, linked to an STP that only aborts."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import MEMSIGHT, program, run
from serving import children, descendants, is_alive, serving, until
from shim_driver import SAT, TIMED_OUT, Driver
from stp_formulas import hard_constraints

from memsight.live import attach, build
from memsight.live.command_line import CommandLine


def compile_c(path, text, *flags):
    subprocess.run(
        [program("cc"), "-x", "c", "-", "-x", "none", *flags, "-o", path], input=text.encode(), check=True
    )
    return path


@pytest.fixture(scope="module")
def libstp(tmp_path_factory):
    text = "".join(
        f"void {name}(void) {{ __builtin_trap(); }}\n" for name in [*attach.shim_functions(), "vc_new"]
    )
    return compile_c(tmp_path_factory.mktemp("stp") / "libstp.so", text, "-shared", "-fPIC")


@pytest.fixture(scope="module")
def klee(compile_driver, libstp):
    return compile_driver("-O0", libstp, name="klee")


def launch(klee, *options, **keywords):
    return Driver([*MEMSIGHT, "klee", "--klee", klee, *options, "program.bc"], **keywords)


def child_named(pid, name):
    return next(child for child in children(pid) if Path(f"/proc/{child}/comm").read_text().strip() == name)


def test_it_answers_records_sums_up_and_leaves_nothing(klee, tmp_path_factory, tmp_path, monkeypatch):
    temporary = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(temporary))
    with launch(klee, "--timeout=0.2", "--record", tmp_path / "log") as driver:
        assert [driver.ask([]).status, driver.ask(hard_constraints()).status] == [SAT, TIMED_OUT]
        assert driver.ask([]).status == SAT
        processes = descendants(driver.process.pid)
        status, said = driver.end()
    totals, slowest = said.splitlines()
    assert (
        status == 0
        and totals.startswith("memsight: 3 queries took")
        and totals.endswith("2 sat, 1 timed out")
    )
    assert slowest.startswith("memsight: slowest: query 1 (timed out) 0.")
    assert (tmp_path / "log").read_text().count("# Query") == 3 and not list(temporary.iterdir())
    until(lambda: not any(map(is_alive, processes)))


@pytest.mark.parametrize(
    "more", [{}, {b"LD_PRELOAD": b"libm.so.6"}, {b"LD_PRELOAD": b"", b"LC_CTYPE": b"C"}], ids=str
)
def test_the_environment_is_the_users_own(klee, cache, more):
    user = {b"A": b"1", **more, b"PATH": os.environb[b"PATH"], b"XDG_CACHE_HOME": bytes(cache)}
    with launch(klee, environment=user | {b"_": MEMSIGHT[0].encode()}) as driver:
        expected = [b"=".join(item) for item in (user | {b"_": bytes(klee)}).items()]
        assert driver.line("environment").encode().split(b"\t")[:-1] == expected
        raw = Path(f"/proc/{child_named(driver.process.pid, 'klee')}/environ").read_bytes()
        assert [entry for entry in raw.split(b"\0") if entry] == expected
        driver.end()


def test_each_way_of_sending_one_sigint_reaches_klee_once(klee):
    with launch(klee) as driver:
        pid = driver.process.pid
        assert driver.ask([]).status == SAT
        for count, senders in enumerate([[os.killpg], [os.kill], [os.kill, os.killpg], [os.killpg]], 1):
            for send in senders:
                send(pid, signal.SIGINT)
            until(lambda count=count: driver.line("interrupts") == str(count))
            os.kill(pid, signal.SIGCHLD)
            until(lambda: "ShdPnd:\t0000000000000000" in Path(f"/proc/{pid}/status").read_text())
            assert driver.ask([]).status == SAT and driver.line("interrupts") == str(count)
        assert driver.end()[0] == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_it(klee, number, tmp_path_factory, monkeypatch):
    temporary = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(temporary))
    with launch(klee) as driver:
        assert driver.ask([]).status == SAT
        processes = descendants(driver.process.pid)
        driver.process.send_signal(number)
        until(lambda: not any(map(is_alive, processes)))
        assert driver.end()[0] == -number and not list(temporary.iterdir())


def test_a_private_server_that_dies_is_started_again(klee):
    with launch(klee) as driver:
        assert driver.ask([]).status == SAT
        (server,) = [child for child in children(driver.process.pid) if children(child)]
        (worker,) = children(server)
        os.kill(server, signal.SIGKILL)
        until(lambda: not is_alive(worker))
        assert driver.ask([]).status == SAT
        assert "resent after the loss of a worker: 1" in driver.end()[1]


def test_a_closed_standard_stream_does_no_harm(klee):
    with Driver(["sh", "-c", '"$@" 2>&-', "sh", *MEMSIGHT, "klee", "--klee", klee, "a.bc"]) as driver:
        assert driver.ask([]).status == SAT


def test_a_shared_server_and_the_plain_fork(klee):
    with serving() as server, launch(klee, "--server", server.path, "--plain-fork") as driver:
        assert driver.ask([])[:2] == (SAT, True) and children(server.pid)
        driver.end()


def test_klee_gets_the_users_arguments_and_gives_its_status(libstp, tmp_path):
    text = """#include <stdio.h>
        int vc_query(void);
        int main(int n, char **words) { while (*++words) puts(*words); return n ? 42 : vc_query(); }"""
    klee = compile_c(tmp_path / "klee", text, libstp)
    theirs = ["--max-memory=9", "--search", "dfs", "a b.bc", "--timeout", "$(x)", "--help"]
    done = run("klee", theirs[0], "--encoding", "tree", *theirs[1:3], f"--klee={klee}", *theirs[3:])
    assert (done.returncode, done.stdout.splitlines(), done.stderr) == (42, theirs, "")
    unforked = ["--klee", klee, "--use-forked-solver=false", "a.bc"]
    assert run("klee", *unforked).stdout.split() == unforked[2:]
    assert run("klee", "--timeout=1", *unforked).stdout.split() == ["--use-forked-solver=true", "a.bc"]


def test_the_program_is_told_from_an_options_value(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("lib.bc", "program", "seed"):
        Path(name).write_bytes(b"KTEST" if name == "seed" else b"BC\xc0\xde")
    words = ["--link-llvm-lib", "lib.bc", "-seed-file", "seed", "--ours", "--optimize", "program", "--ours"]
    line = CommandLine(words, (), ("--ours",))
    assert (line.ours, line.program) == (["--ours"], ["program", "--ours"])


def test_it_says_why_it_cannot_attach_and_what_to_do(klee, libstp, tmp_path):
    static = compile_c(tmp_path / "static", "int vc_query(void) { return 0; } int main() {}", "-rdynamic")
    newer = compile_c(
        tmp_path / "newer", "int vc_query(), vc_new(); int main() { vc_query(), vc_new(); }", libstp
    )
    (tmp_path / "script").write_text("#!/bin/sh\n")
    (tmp_path / "script").chmod(0o755)
    (tmp_path / "flags").write_text("-solver-backend z3")
    for arguments, cause, advice in [
        ([tmp_path / "absent"], "is not a program", "--klee"),
        ([tmp_path / "script"], "a script", "--klee"),
        ([static], "does not link STP dynamically", "rebuild KLEE"),
        ([newer], "(vc_new)", "use KLEE 3.2"),
        ([klee, "--solver-backend=z3"], "--solver-backend=z3", "drop that option"),
        ([klee, f"@{tmp_path}/flags"], "--solver-backend=z3", "drop that option"),
        ([klee, "--server", tmp_path / "s"], "no server answers", "memsight serve"),
        ([klee, "--server=s", "--solver=z3"], "--solver has no effect", "memsight serve"),
        ([klee, "--record"], "would overwrite program.bc", "name of the log"),
    ]:
        done = run("klee", "--klee", *arguments, "program.bc", cwd=tmp_path)
        assert done.returncode == 2 and cause in done.stderr and advice in done.stderr


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"PATH": ""}, "install gcc or clang"),
        ({"CC": "no-cc"}, "CC is no-cc"),
        ({"CC": "false"}, "could not build"),
    ],
    ids=["no compiler", "a wrong CC", "a failing one"],
)
def test_a_compiler_is_needed_only_once(klee, tmp_path, variables, message):
    without = {name: value for name, value in os.environ.items() if name != "CC"} | variables
    done = run("klee", "--klee", klee, "a.bc", env=without | {"XDG_CACHE_HOME": str(tmp_path)})
    assert done.returncode == 2 and message in done.stderr
    build.shim_library(str(tmp_path))
    assert run("klee", "--klee", klee, "a.bc", env=without).returncode == 0


def test_without_a_cache_it_builds_for_the_one_run(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null/cache")
    monkeypatch.setenv("CFLAGS", "-O0")
    library = Path(build.shim_library(str(tmp_path)))
    exported = subprocess.run(
        [program("nm"), "-D", "--defined-only", library], capture_output=True, text=True
    )
    assert library.parent == tmp_path and len(attach.shim_functions()) == 57
    assert set(exported.stdout.split()[2::3]) - {"fork", "_exit", "waitpid"} == attach.shim_functions()

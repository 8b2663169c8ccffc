"""`memsight klee` with no KLEE: the driver stands in for it, linked to an STP that only aborts."""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from harness import MEMSIGHT, program, run
from serving import children, descendants, is_alive, serving, socket_path, until
from shim_driver import SAT, TIMED_OUT, Driver, compile_c, launch
from stp_formulas import apply, array, const, hard_constraints, word

from memsight.live.attaching import attach, build
from memsight.live.attaching.command_line import CommandLine

MARK = "--max-solver-time=1000000s"


def child_named(pid, name):
    return next(child for child in children(pid) if Path(f"/proc/{child}/comm").read_text().strip() == name)


def test_it_answers_records_sums_up_and_leaves_nothing(klee, tmp_path_factory, tmp_path, monkeypatch):
    temporary = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(temporary))
    with launch(klee, "--timeout=0.2", "--record", tmp_path / "log") as driver:
        assert [driver.ask([]).status, driver.branch(hard_constraints()).status] == [SAT, TIMED_OUT]
        assert driver.ask([]).status == SAT
        processes = descendants(driver.process.pid)
        status, said = driver.end()
    totals, slowest, *_ = said.splitlines()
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


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL)]
)
def test_nothing_outlives_it_but_the_run_record(klee, send, number, tmp_path, monkeypatch):
    temporary, record = tmp_path / "temporary", tmp_path / "out" / "memsight.json"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with launch(klee, f"--output-dir={record.parent}", "--record-in-output") as driver:
        until(record.exists)  # On a busy machine KLEE can be ready before its launcher is.
        assert driver.ask([]).status == SAT
        if send is os.killpg:  # Then only the record that is written as the run goes can be there.
            until(lambda: json.loads(record.read_text())["queries"])
        processes = descendants(driver.process.pid)
        send(driver.process.pid, number)
        until(lambda: not any(map(is_alive, processes)))
        assert driver.end()[0] == -number and not list(temporary.iterdir())
    found = json.loads(record.read_text())
    assert found["results"]["sat"] == 1 and found["status"] == (-number if number == signal.SIGTERM else None)


@pytest.mark.parametrize("has_watchdog", [False, True])
def test_klee_does_not_outlive_a_launcher_that_is_killed_while_klee_loads(libstp, tmp_path, has_watchdog):
    """A library's constructor runs before the shim's. With --watchdog, KLEE first forks."""
    text = """#include <stdio.h>
        #include <unistd.h>
        void load(void) { printf("%d\\n", getpid()), fflush(stdout), getchar(); }
        __attribute__((constructor)) static void start(void) { if (!WATCHDOG) load(); }"""
    slow = compile_c(tmp_path / "libslow.so", text, "-shared", "-fPIC", f"-DWATCHDOG={has_watchdog:d}")
    text = """int vc_query(), vc_createValidityChecker(), fork(), pause(), load();
        int main(int n) {
          if (WATCHDOG && !fork()) load(), vc_createValidityChecker();
          return n ? pause() : vc_query();
        }"""
    flags = ["-Wl,--no-as-needed", slow, libstp, f"-DWATCHDOG={has_watchdog:d}"]
    with launch(compile_c(tmp_path / "klee", text, *flags), "--plain-fork") as driver:
        pid, started = int(driver.process.stdout.readline()), child_named(driver.process.pid, "klee")
        driver.process.kill()
        driver.process.wait()
        until(lambda: not has_watchdog or not is_alive(started))
        driver.say("go on")
        try:
            until(lambda: not is_alive(pid))
        finally:
            if is_alive(pid):
                os.kill(pid, signal.SIGKILL)
        driver.end()


def test_a_klee_that_fails_before_it_makes_its_solver_leaves_a_record_too(libstp, tmp_path):
    text = 'int vc_query(), mkdir(); int main(int n) { return n ? mkdir("out", 0700) + 3 : vc_query(); }'
    done = run("klee", "--klee", compile_c(tmp_path / "klee", text, libstp), "a.bc", cwd=tmp_path)
    assert done.stderr == "" and json.loads((tmp_path / "out" / "memsight.json").read_text())["status"] == 3


@pytest.mark.parametrize("victim", ["a.bc", "inner"])
def test_the_log_never_replaces_the_program_or_its_options(klee, victim, tmp_path):
    contents = {"a.bc": "bitcode", "outer": "@inner", "inner": "a.bc"}
    for name, text in contents.items():
        (tmp_path / name).write_text(text)
    done = run("klee", "--klee", klee, "--record", victim, "@outer", cwd=tmp_path)
    assert done.returncode == 2 and "which is the input" in done.stderr
    assert (tmp_path / victim).read_text() == contents[victim]


def test_a_private_server_that_dies_is_started_again(klee):
    with launch(klee) as driver:
        assert driver.ask([]).status == SAT
        (server,) = [child for child in children(driver.process.pid) if children(child)]
        (worker,) = children(server)
        os.kill(server, signal.SIGKILL)
        until(lambda: not is_alive(worker))
        assert driver.ask([]).status == SAT
        assert "resent after the loss of a worker: 1" in driver.end()[1]


def test_it_starts_with_its_output_closed_and_klee_finds_it_so(libstp, tmp_path):
    text = "int vc_query(void), dup(int); int main(int n) { return !n ? vc_query() : dup(1) < 0 ? 7 : 8; }"
    command = [*MEMSIGHT, "klee", "--klee", compile_c(tmp_path / "klee", text, libstp), "a.bc"]
    assert subprocess.run(["sh", "-c", '"$@" >&-', "sh", *command]).returncode == 7


def test_a_closed_standard_error_does_no_harm(klee):
    with Driver(["sh", "-c", '"$@" 2>&-', "sh", *MEMSIGHT, "klee", "--klee", klee, "a.bc"]) as driver:
        assert driver.ask([]).status == SAT


def test_a_shared_server_and_the_plain_fork(klee):
    with serving() as server, launch(klee, "--server", server.path, "--plain-fork") as driver:
        assert driver.ask([])[:2] == (SAT, True) and children(server.pid)
        driver.end()


def test_a_full_server_is_waited_for_only_with_server_wait(klee):
    with serving("--max-clients", "1") as server, server.connect() as occupant:
        for options in ([], ["--server-wait=0.2"]):
            done = run("klee", "--klee", klee, "--server", server.path, *options, "a.bc")
            assert done.returncode == 2 and "--max-clients" in done.stderr
        with launch(klee, "--server", server.path, "--server-wait=20") as driver:
            with pytest.raises(subprocess.TimeoutExpired):
                driver.process.wait(1)
            occupant.close()
            assert driver.ask([]).status == SAT and driver.end()[0] == 0


def test_a_full_disk_leaves_no_draft_of_the_record(klee, tmp_path):
    out = tmp_path / "out"
    with launch(klee, f"--output-dir={out}") as driver:
        assert driver.ask([]).status == SAT
        resource.prlimit(driver.process.pid, resource.RLIMIT_FSIZE, (10, 10))
        assert "cannot write memsight.json" in driver.end()[1]
    assert not (out / "memsight.json.new").exists()


@pytest.mark.parametrize("module", ["memsight.cli", "memsight.commands.smt", "kleaver_compat.cli"])
def test_ctrl_c_during_a_commands_imports_prints_nothing(module):
    script = f"""import os, sys
sys.addaudithook(lambda event, of: event == "import" and of[0] == "contextlib" and os.kill(os.getpid(), 2))
import {module}"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")


def test_klee_gets_the_users_arguments_and_gives_its_status(libstp, tmp_path):
    text = """#include <stdio.h>
        int vc_query(void);
        int main(int n, char **words) { while (*++words) puts(*words); return n ? 42 : vc_query(); }"""
    klee = compile_c(tmp_path / "klee", text, libstp)
    theirs = ["--max-memory=9", "--search", "dfs", "a b.bc", "--timeout", "$(x)", "--help"]
    done = run("klee", theirs[0], "--encoding", "tree", *theirs[1:3], f"--klee={klee}", *theirs[3:])
    assert (done.returncode, done.stdout.splitlines(), done.stderr) == (42, [MARK, *theirs], "")
    unforked = ["--klee", klee, "--use-forked-solver=false", "a.bc"]
    assert run("klee", *unforked).stdout.split() == unforked[2:]
    assert run("klee", "--timeout=1", *unforked).stdout.split() == [MARK, "--use-forked-solver=true", "a.bc"]
    limited = ["--klee", klee, "-max-solver-time", "3s", "a.bc"]
    assert run("klee", *limited).stdout.split() == limited[2:]
    assert run("klee", "--verify", *unforked).stdout.split() == unforked[2:]
    for none in (["--max-solver-time=0"], ["-max-solver-time", "0s"], ["--max-solver-time=0.0"]):
        assert run("klee", "--klee", klee, *none, "a.bc").stdout.split() == [MARK, "a.bc"]
    (tmp_path / "all").write_text(f"--klee {klee} --max-solver-time=0\n--encoding tree 'a b.bc' --timeout")
    assert run("klee", f"@{tmp_path}/all", "x").stdout.splitlines() == [MARK, "a b.bc", "--timeout", "x"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_argument_file_is_read_as_llvm_reads_it(tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    Path("outer").write_text("--ours\r\n@inner @outer @absent", encoding)
    Path("inner").write_text(r"""-a="b c" -d='e\'f' -g=h\ é "" '-i'"=#" """, encoding)
    line = CommandLine(["@outer", "a.bc"], (), ("--ours",))
    assert line.ours == ["--ours"]
    assert line.for_klee() == ["-a=b c", "-d=e'f", "-g=h é", "-i=#", "@outer", "@absent", "a.bc"]


def test_more_arguments_than_a_command_holds_go_back_into_a_file():
    words = [f"--seed-file=it's a \\ {'x' * 1000}"] * (os.sysconf("SC_ARG_MAX") // 1000) + ["a.bc"]
    (file,) = CommandLine(words, (), ()).for_klee()
    again = CommandLine([file], (), ())
    os.close(int(os.path.basename(file)))
    assert again.options + again.program == words


def test_few_descriptors_are_refused_before_klee_starts_and_a_soft_limit_is_klees_alone(klee, tmp_path):
    command = [*MEMSIGHT, "klee", "--klee", klee, f"--output-dir={tmp_path}/out", "--shortcuts=none", "a.bc"]
    with Driver(["sh", "-c", 'ulimit -n 16; exec "$@"', "sh", *command]) as driver:
        status, said = driver.end()
    assert status == 2 and "`ulimit -n` allows 16" in said and not (tmp_path / "out").exists()
    with Driver(["sh", "-c", 'ulimit -Sn 16; exec "$@"', "sh", *command]) as driver:
        assert driver.ask([apply("ult", word(array("a"), 4), const(32, 9))]).status == SAT
        assert resource.prlimit(child_named(driver.process.pid, "klee"), resource.RLIMIT_NOFILE)[0] == 16
        driver.end()


def test_klee_is_ended_if_the_launcher_fails_after_starting_it(klee, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, memsight.live.running.servers as servers\n"
        "servers.PrivateServer.start = lambda _: os.open('/absent', os.O_RDONLY)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with launch(klee) as driver:
        assert driver.process.wait(20) == 2
        with pytest.raises(ProcessLookupError):
            os.killpg(driver.process.pid, 0)
        driver.end()


def test_only_a_limit_that_the_user_has_set_refuses_a_query(klee):
    wide = word(array("a"), 1)
    wide = wide._replace(op="sext", width=70_000, args=(wide,), value=None)
    query = [apply("eq", wide, wide)]
    with serving() as server:
        for options in ([], ["--server", server.path]):
            with launch(klee, *options) as driver:
                assert driver.branch(query).status == SAT
                driver.end()
    for option in ("--max-width", "--max-terms"):
        with launch(klee, option, "2") as driver:
            assert driver.branch(query).status == TIMED_OUT and option in driver.end()[1]


def test_a_server_of_the_first_protocol_is_refused_by_name(klee):
    with socket_path() as path, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()
        with launch(klee, "--server", path) as driver, listener.accept()[0] as connection:
            connection.sendall(b"\x7fMSW\1\0\0\0\0\0\0\0")
            status, said = driver.end()
    assert status == 2 and "version 1 of the shim's protocol, not 2" in said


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
        ([static], "neither STP nor Z3 dynamically", "rebuild KLEE"),
        ([newer], "(vc_new)", "use KLEE 3.2"),
        ([klee, "--solver-backend=z3"], "--solver-backend=z3", "drop that option"),
        ([klee, f"@{tmp_path}/flags"], "--solver-backend=z3", "drop that option"),
        ([klee, "--server", tmp_path / "s"], "no server answers", "memsight serve"),
        ([klee, "--server=s", "--solver=z3"], "--solver has no effect", "memsight serve"),
        ([klee, "--server=s", "--solver-memory=500"], "--solver-memory has no effect", "--max-memory"),
        ([klee, "--solver-memory=5"], "solver-memory must be", "100 or more"),
        ([klee, "--verify-with=absent"], "was not found", "none of auto"),
        ([klee, "--record=a", "--record-in-output"], "both name the log", "give one"),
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
    build.shim_library()
    assert run("klee", "--klee", klee, "a.bc", env=without).returncode == 0


def test_without_a_cache_it_builds_for_the_one_run(klee):
    with launch(klee, environment=os.environ | {"XDG_CACHE_HOME": "/dev/null/c", "CFLAGS": "-O0"}) as driver:
        assert driver.ask([]).status == SAT
        driver.end()


def test_the_shim_exports_nothing_that_a_program_could_take_for_its_own():
    command = [program("nm"), "-D", "--defined-only", build.shim_library()]
    assert subprocess.run(command, capture_output=True, check=True).stdout == b""
    assert len(attach.shim_functions("stp")) == 57


@pytest.mark.parametrize(
    ("text", "seconds"), [("5", 5), ("1.5", 1.5), ("1h2min3s", 3723), ("250ms", 0.25), ("soon", None)]
)
def test_klees_spans_of_time_are_read(text, seconds):
    assert CommandLine([f"--max-time={text}", "a.bc"], (), ()).seconds("max-time") == seconds


def test_a_crosscheck_with_stp_is_said_to_be_no_check(klee):
    done = run("klee", "--klee", klee, "--debug-crosscheck-core-solver=stp", "a.bc")
    assert "compares MemSight with itself" in done.stderr


def test_solvers_says_whether_it_can_attach_and_finds_klees_libstp(klee, libstp, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "libstp.so").write_bytes(libstp.read_bytes())
    text = 'int vc_query(void), puts(); int main(int n) { return n ? puts("KLEE 3.2 (x)") : vc_query(); }'
    folder = tmp_path / "deep"
    hidden = compile_c(tmp_path / "klee", text, f"-L{folder}", "-lstp", f"-Wl,-rpath,{folder}")
    assert (
        f"3.2        {hidden}  (`memsight klee` attaches through STP)"
        in run("solvers", "--klee", hidden).stdout
    )
    assert "neither STP nor Z3" in run("solvers", "--klee", program("true")).stdout
    (tmp_path / "ldd").symlink_to(program("ldd"))
    script = "from backends.stp_location import find_libstp; print(find_libstp())"
    found = subprocess.check_output([sys.executable, "-c", script], env={"PATH": str(tmp_path)}, text=True)
    assert found == f"{folder}/libstp.so\n"

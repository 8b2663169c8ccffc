"""These need KLEE and its clang on the PATH. `python -m bench proof` makes longer runs."""

import json
import os
import pty
import signal
import subprocess

import pytest
from harness import MEMSIGHT, program, run, units
from planting import with_unsound_rule
from serving import SEMIPRIME, busy_worker, children, serving, until

from bench.suite.lab import Lab
from bench.suite.proof import TRACE, explore, prove
from memsight import UsageError

TO_SERVER = "--shortcuts=split,cache"  # The kernel in the shim would settle the query by itself.
KEEP_CHAIN = "--use-independent-solver=true"
SHORT_RUNS = {
    "bomb": 0, "merged": 0, "oddnames": 0, "hashtab": 330, "histogram": 420, "stackvm": 1500, "crc": 45900,
    "tokenizer": 7500,
}  # fmt: skip
HARD = f"""#include <klee/klee.h>
int main(void) {{
  unsigned x[3];
  klee_make_symbolic(x, sizeof x, "x");
  if (x[2] == 5 && (unsigned long)x[0] * x[1] == {SEMIPRIME}ul) return 1;
  return 0;
}}"""
# Everything that KLEE lowers before STP sees it.
LOWERED = """#include <klee/klee.h>
int main(void) {
  struct { signed char x, n; unsigned char y; } s;
  klee_make_symbolic(&s, sizeof s, "s");
  int x = s.x, n = s.n & 31, hits = 0;
  if ((x >> n) == -3) hits++;
  if ((1u << n) * 12 > ((unsigned)x >> n)) hits++;
  if (x * -37 + (x >> 2) < s.y % 7 - x / 3) hits++;
  if ((x < 0) ^ (s.y > 9)) hits += 100 / (s.y - 20);
  if ((((__int128)x << 70) + s.y) >> 71 == -2) hits++;
  return hits;
}"""
EXCLUSIVE_OR = """#include <klee/klee.h>
int main(void) {
  unsigned x[2];
  klee_make_symbolic(x, sizeof x, "x");
  if ((x[0] ^ x[1]) == 5) return 1;
  return 0;
}"""
# Its queries hold the addresses of its objects.
POINTERS = """#include <klee/klee.h>
#include <stdlib.h>
int main(void) {
  unsigned char in[2];
  char *rows[4];
  for (int i = 0; i < 4; i++) rows[i] = calloc(16, 1);
  klee_make_symbolic(in, sizeof in, "in");
  unsigned long copy;
  klee_make_symbolic(&copy, sizeof copy, "copy");
  if (copy == (unsigned long)rows[0]) return 2;
  return rows[in[0] & 3][in[1] & 31];
}"""
# KLEE does not look at a failure in any of these, and no error can happen.
UNHANDLED = """#include <klee/klee.h>
#include <stdlib.h>
int main(void) {
  unsigned char x[2];
  klee_make_symbolic(x, sizeof x, "x");
  klee_assume(x[0] * x[1] > 9);
  switch (x[0] * x[0] & 3) {
    case 2: abort();
    case 3: abort();
    case 1: return klee_get_value_i32(x[1]);
  }
  return 0;
}"""
# At the halt, KLEE is asking whether the argument of an external call has only one value.
UNIQUE = f"""#include <klee/klee.h>
int putchar(int);
int main(void) {{
  unsigned x[2];
  klee_make_symbolic(x, sizeof x, "x");
  return putchar((unsigned long)x[0] * x[1] == {SEMIPRIME}ul);
}}"""
LARGE_INPUT = """#include <klee/klee.h>
unsigned char x[1 << 20];
int main(void) {
  klee_make_symbolic(x, sizeof x, "x");
  return x[7];
}"""


def new_lab(folder, backend=None):
    try:
        return Lab(folder, MEMSIGHT[0], backend=backend)
    except UsageError as error:
        pytest.skip(str(error))


@pytest.fixture
def lab(tmp_path):
    """On KLEE's own choice of back end."""
    return new_lab(tmp_path)


@pytest.fixture(params=["stp", "z3", "direct"])
def each_lab(tmp_path, request):
    """Through each of the shim's front ends."""
    if request.param == "direct":
        return new_lab(tmp_path)
    lab = new_lab(tmp_path, request.param)
    lab.ours.append(KEEP_CHAIN)
    return lab


def compiled(lab, text):
    (lab.folder / "program.c").write_text(text)
    return lab.compile(lab.folder / "program.c")


def models(output):
    return {path.name: path.read_bytes() for path in output.glob("*.ktest")}


@pytest.mark.parametrize("name", SHORT_RUNS)
def test_the_same_trace_and_errors_as_stock_with_valid_models_and_confirmed_unsats(lab, name):
    proof = prove(lab, lab.compile(name), SHORT_RUNS[name])
    assert proof.holds() and proof.ours.tests > 1
    assert bool(proof.ours.errors) == (name == "bomb")


@pytest.mark.parametrize("name", ["bomb", "oddnames", "stackvm", "tokenizer"])
def test_the_same_holds_through_z3(tmp_path, name):
    lab = new_lab(tmp_path, "z3")
    assert prove(lab, lab.compile(name), SHORT_RUNS[name]).holds()


@pytest.mark.parametrize(
    "options",
    [
        ["--use-forked-solver=false"],
        ["--plain-fork", "--solver-optimize-divides"],
        ["--max-solver-time=30s", "--solver=z3"],
        ["--solver-backend=z3", "--verify"],
    ],
    ids=" ".join,
)
def test_each_mode_and_each_lowering(tmp_path, options):
    on_z3 = options[0] == "--solver-backend=z3"
    lab = new_lab(tmp_path, "z3" if on_z3 else "stp")
    proof = prove(lab, compiled(lab, LOWERED), 0, options[on_z3:])
    assert proof.holds() and "unsat" in proof.recorded and "divide by zero" in proof.ours.errors[0][1]


def test_without_klees_caches_the_run_is_the_same_too(lab):
    bitcode, bare = lab.compile("oddnames"), ["--use-cex-cache=false", "--use-independent-solver=false"]
    runs = [explore(lab, [*start, *bare], bitcode, 0) for start in (lab.stock, lab.ours)]
    assert runs[0] == runs[1]


def test_the_same_command_gives_the_same_models_recorded_or_not(lab):
    bitcode, found = lab.compile("stackvm"), []
    for options in ([], [], [f"--record={lab.folder}/log"]):
        lab.run([*lab.ours, *options], bitcode, 4000)
        found.append(models(lab.output))
    assert len(found[0]) > 50 and found[0] == found[1] == found[2]
    checked = run("solve", "--check", "--quiet", lab.folder / "log")
    assert checked.returncode == 0 and "0 differ, 0 not compared" in checked.stderr


def test_models_that_depend_on_addresses_repeat_too(lab):
    if subprocess.run([program("setarch"), "-R", "true"], capture_output=True).returncode:
        pytest.skip("address randomization cannot be turned off here")
    bitcode, found = compiled(lab, POINTERS), []
    for _ in range(2):
        lab.run(lab.ours, bitcode)
        found.append(models(lab.output))
    assert len(found[0]) > 4 and found[0] == found[1]


def test_stp_finds_each_written_cvc_file_satisfiable(tmp_path):
    lab = new_lab(tmp_path, "stp")
    lab.run([*lab.ours, "--write-cvcs"], lab.compile("oddnames"))
    verdicts = [subprocess.check_output([program("stp"), path]) for path in lab.output.glob("*.cvc")]
    assert verdicts == [b"Invalid.\n"] * 3


def test_a_timeout_ends_only_its_path(each_lab):
    lab = each_lab
    said = lab.run([*lab.ours, "--max-solver-time=1s"], compiled(lab, HARD)).errors
    assert "Query timed out (fork)" in said and "completed paths = 1" in said and "1 timed out" in said


def test_max_time_cuts_a_query_off_and_klee_writes_its_tests(each_lab):
    lab = each_lab
    command = [*lab.ours, "--max-time=1s", "--record-in-output"]
    said = lab.run(command, compiled(lab, HARD), cutoff=20).errors
    record = json.loads((lab.output / "memsight.json").read_text())
    index = record["unfinished"]["index"]
    assert f"query {index} was cut off" in said and "costliest lines: program.c:5 in main" in said
    assert len(models(lab.output)) == 2 and record["results"]["unsat"] == 0
    assert not list(lab.output.glob("*.err"))
    assert units((lab.output / "memsight-queries.kquery").read_text())[index].recorded is None


@pytest.mark.parametrize("limit", ["--timeout=0.000001", "--max-terms=2"])
def test_a_failure_that_klee_would_ignore_is_no_bug(each_lab, limit):
    lab = each_lab
    command = lab.command([*lab.ours, limit, TO_SERVER], compiled(lab, UNHANDLED))
    done = subprocess.run(command, capture_output=True, text=True)
    assert not list(lab.output.glob("*.err"))
    if "timeout" in limit:
        assert done.returncode == 0 and len(models(lab.output)) == 2
    else:
        assert done.returncode == 1 and "KLEE cannot do without one, so it stops" in done.stderr


@pytest.mark.parametrize("text", [HARD, UNIQUE], ids=["a branch", "an external call"])
def test_reaching_max_time_is_no_error(each_lab, text):
    lab = each_lab
    options = ["--max-time=1s", "--exit-on-error", "--max-solver-time=0"]
    assert "1 cut off" in lab.run([*lab.ours, *options], compiled(lab, text), cutoff=20).errors
    assert not list(lab.output.glob("*.err")) and list(lab.output.glob("*.early")) and models(lab.output)
    record = json.loads((lab.output / "memsight.json").read_text())
    assert (record["status"], record["errors"], record["slowest"][0]["may_fail"]) == (0, 0, True)


@pytest.mark.parametrize("option", ["--verify", "--timeout=30"])
def test_an_input_of_a_megabyte_runs_unforked(tmp_path, option):
    new_lab(tmp_path, "z3"), new_lab(tmp_path, "stp")  # Or it is skipped.
    lab = new_lab(tmp_path)
    options = [option, "--use-forked-solver=false", "--use-independent-solver=false"]
    lab.run([*lab.ours, *options], compiled(lab, LARGE_INPUT))
    assert len(models(lab.output)) == 1


def test_klees_crosscheck_reaches_the_real_z3(each_lab, monkeypatch):
    lab = each_lab
    new_lab(lab.folder, "z3")  # Or it is skipped.
    command, bitcode = (
        [*lab.ours, TO_SERVER, "--debug-crosscheck-core-solver=z3"],
        compiled(lab, EXCLUSIVE_OR),
    )
    lab.run(command, bitcode)
    monkeypatch.setenv("PYTHONPATH", with_unsound_rule(lab.folder)["PYTHONPATH"])
    said = subprocess.run(lab.command(command, bitcode), capture_output=True, text=True).stderr
    if "Asserts: OFF" in subprocess.check_output([lab.stock[0], "--version"], text=True):
        pytest.skip("this KLEE checks nothing, since it was built without assertions")
    assert "invalid solver result" in said


def test_a_wrong_unsat_is_disputed_in_the_background(each_lab):
    lab = each_lab
    command = lab.command([*lab.ours, TO_SERVER, "--verify-budget=60"], compiled(lab, EXCLUSIVE_OR))
    done = subprocess.run(command, capture_output=True, text=True, env=with_unsound_rule(lab.folder))
    assert done.returncode == 1 and "verify: 0 verified, 1 disputed" in done.stderr
    assert len(list(lab.output.glob("disputed-*.kquery"))) == 1


def test_no_line_is_billed_for_the_wait_for_verify(lab):
    bitcode = compiled(lab, EXCLUSIVE_OR.replace("(x[0] ^ x[1]) == 5", "x[0] < x[1] && x[1] < x[0]"))
    lab.run([*lab.ours, "--verify-with=sleep 60", "--verify-timeout=1"], bitcode)
    record = json.loads((lab.output / "memsight.json").read_text())
    rest = record["seconds"]["run"] - record["seconds_by"]["verifying"]
    assert record["verification"]["unfinished"] == 1 and not record["lines_include_verifying"]
    assert 0 < sum(line["seconds"] for line in record["lines"]) < rest > record["slowest"][0]["seconds"]


def test_where_klee_bills_that_wait_itself_the_reports_say_so(lab):
    bitcode = compiled(lab, EXCLUSIVE_OR.replace("(x[0] ^ x[1]) == 5", "x[0] < x[1] && x[1] < x[0]"))
    said = lab.run([*lab.ours, KEEP_CHAIN, "--verify"], bitcode).errors
    assert "costliest lines, with the wait for --verify" in said
    assert "solving and the wait for --verify took" in run("explain", lab.output).stdout


def test_the_program_sees_stock_klees_environment(lab, monkeypatch):
    monkeypatch.delenv("_", raising=False)  # It names what a shell started, and none starts these.
    text = "int puts(const char *); int main(int n, char **words, char **all) { while (*all) puts(*all++); }"
    bitcode = compiled(lab, text)
    stock, ours = [lab.run(start, bitcode).output for start in (lab.stock, lab.ours)]
    assert "PATH=" in stock and stock == ours


def start_long_run(lab, *options, **keywords):
    command = lab.command([*lab.ours, *options], lab.compile("stackvm"))
    launcher = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **keywords)
    until(lambda: len(models(lab.output)) > 20)
    return launcher


@pytest.mark.parametrize(
    "options",
    [[], [KEEP_CHAIN], [KEEP_CHAIN, "--plain-fork"], [KEEP_CHAIN, "--use-forked-solver=false"]],
    ids=" ".join,
)
def test_one_ctrl_c_at_a_terminal_halts_klee_and_keeps_its_tests(lab, options):
    keyboard, terminal = pty.openpty()
    name = os.ttyname(terminal)
    launcher = start_long_run(
        lab, *options, start_new_session=True, preexec_fn=lambda: os.open(name, os.O_RDWR)
    )
    os.write(keyboard, b"\x03")
    said = launcher.communicate(timeout=20)[1]
    os.close(keyboard), os.close(terminal)
    assert launcher.returncode == 0 and "halting execution" in said and "exiting" not in said
    assert f"generated tests = {len(models(lab.output))}\n" in said and "slowest" in said


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_one_ctrl_c_cuts_off_a_query_that_would_never_end(each_lab, number):
    lab = each_lab
    with subprocess.Popen(
        lab.command(lab.ours, compiled(lab, HARD)), stderr=subprocess.PIPE, text=True
    ) as launcher:
        busy_worker(launcher.pid)
        launcher.send_signal(number)
        assert "1 cut off" in launcher.stderr.read() and launcher.wait(20) == 0
    assert len(models(lab.output)) == 2


def test_a_second_ctrl_c_ends_a_query_that_cannot_be_cut_off(tmp_path):
    lab = new_lab(tmp_path, "stp")
    command = lab.command([*lab.ours, "--use-forked-solver=false"], compiled(lab, HARD))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as launcher:
        busy_worker(launcher.pid)
        launcher.send_signal(signal.SIGINT)
        assert any("ctrl-c detected" in line for line in launcher.stderr)
        launcher.send_signal(signal.SIGINT)
        assert "1 unfinished" in launcher.stderr.read() and launcher.wait(20) == 1
    assert json.loads((lab.output / "memsight.json").read_text())["unfinished"]["seconds"] > 0.2


def test_eight_klees_share_a_server_and_outlive_their_workers(lab):
    bitcode = lab.compile("stackvm")
    expected = explore(lab, lab.ours, bitcode, 6000).trace
    with serving() as server:
        command = lab.command([*lab.ours, "--server", server.path, TRACE], bitcode, 6000)
        outputs = [lab.folder / f"out{number}" for number in range(8)]
        commands = [[*command[:-2], f"--output-dir={output}", command[-1]] for output in outputs]
        launchers = []
        for command, output in zip(commands, outputs, strict=True):
            launchers.append(
                subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=os.setpgrp)
            )
            until(lambda output=output: models(output))
            os.killpg(launchers[-1].pid, signal.SIGSTOP)  # It waits in mid-run until all eight are there.
        workers = children(server.pid)
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
        for launcher in launchers:
            os.killpg(launcher.pid, signal.SIGCONT)
        said = [launcher.communicate(timeout=30)[1] for launcher in launchers]
    assert len(workers) == 8
    assert all("resent after the loss of a worker: 1" in text for text in said)
    assert all((output / "instructions.txt").read_bytes().splitlines() == expected for output in outputs)

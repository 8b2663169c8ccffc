"""Bugs and losses, from the folders of the real KLEE."""

import json
import subprocess

import pytest
from bitcode import compiled
from harness import program, run

from memsight.explain import findings

# Each case of the switch is on a line of its own, which ends with what KLEE meets there.
EVERYTHING = """#include <assert.h>
#include <stdlib.h>
#include <string.h>
int absent(void); int forever(int n) { return forever(n + 1); }
int check(int n) __asm__("_ZN6parser5checkEi");
int check(int n) { return 9 / n; } // bug div
int main(void) {
  unsigned char in[2], small[4], large[256] = {0};
  klee_make_symbolic(in, sizeof in, "in");
  switch (in[0]) {
  case 0: memcpy(small, large, in[0] + 5); break; // bug ptr
  case 1: assert(in[1] != 7); break; // bug assert
  case 2: return check(in[1]);
  case 3: klee_report_error("", 0, "unexpected token", "user.err"); // bug user
  case 4: klee_report_error("", 0, "two\\nlines", "mine"); // bug mine
  case 5: return ((int (*)(void))(16l + large[0]))(); // bug exec
  case 6: return !malloc(in[1]); // loss size
  case 7: return in[1] * 0.5f > 3; // loss float
  case 8: __asm__ volatile("test %0, %0" : : "r"(in[1])); break; // loss assembly
  case 9: return absent(); // loss external
  case 10: klee_assume(in[0] != 10); break; // loss driver
  case 11: return __builtin_bitreverse8(in[1]); // loss unsupported
  case 12: return forever(0);
  }
}"""
HARD = """int main(void) {
  unsigned long x[2];
  klee_make_symbolic(x, sizeof x, "x");
  if ((x[0] >> 32) * (x[1] >> 32) == 3037000493ul * 2860486313ul) return 1;
  return 0;
}"""


def marked(word):
    """The kinds and lines of EVERYTHING, which follows one line of `#include`."""
    lines = enumerate(EVERYTHING.splitlines(), 2)
    return {(text.split()[-1], line) for line, text in lines if f"// {word} " in text}


def stock(folder, *arguments):
    subprocess.run([program("klee"), f"--output-dir={folder}", *arguments], capture_output=True, check=True)
    return findings.read(folder)


def places(found):
    return {(each["kind"], each["line"]) for each in found}


@pytest.mark.parametrize("options", [[], ["--libc=uclibc", "--posix-runtime", "--emit-all-errors"]], ids=str)
def test_each_kind_is_told_apart_and_blamed_on_the_users_line(tmp_path, options):
    bitcode = compiled(tmp_path, "all", EVERYTHING)
    bugs, losses = stock(tmp_path / "out", "--max-stack-frames=50", *options, bitcode)
    assert places(bugs) == marked("bug") and len(bugs) == len(marked("bug"))
    assert places(losses) == marked("loss") | {("stack", 0)}
    assert {bug["function"] for bug in bugs} == {"main", "parser::check(int)"}
    assert all((tmp_path / "out" / bug["test"]).exists() and 0 <= bug["seconds"] < 60 for bug in bugs)
    by_kind = {bug["kind"]: bug for bug in bugs}
    assert by_kind["ptr"]["stack"][0]["function"] == "memcpy" and by_kind["mine"]["message"] == "two\nlines"


def test_with_no_tests_the_messages_tell(tmp_path):
    bugs, losses = stock(tmp_path / "out", "--write-no-tests", compiled(tmp_path, "all", EVERYTHING))
    assert places(losses) == marked("loss") | {("stack", 0)}
    assert len(bugs) == len(marked("bug"))


def test_the_record_the_summary_and_the_advice_have_them(tmp_path):
    said = run("klee", f"--output-dir={tmp_path / 'out'}", compiled(tmp_path, "all", EVERYTHING)).stderr
    record = json.loads((tmp_path / "out" / "memsight.json").read_text())
    assert places(record["bugs"]) == marked("bug") and places(record["losses"]) > marked("loss")
    assert said.count("memsight: bug: ") == 6 and "bug: 1 more in memsight.json" in said
    assert f"advice: for the size loss: {findings.REMEDIES['size']}" in said


def test_a_timeout_is_a_loss_and_on_a_seeds_path_it_is_the_seeds(tmp_path):
    bitcode, limit = compiled(tmp_path, "hard", HARD), "--max-solver-time=1s"
    bugs, losses = stock(tmp_path / "plain", limit, bitcode)
    assert (bugs, places(losses)) == ([], {("timeout", 5)})
    seed = f"--seed-file={tmp_path / 'plain' / 'test000001.ktest'}"
    assert places(stock(tmp_path / "seeded", limit, seed, bitcode).losses) == {("seed", 5)}
    other = compiled(tmp_path, "all", EVERYTHING)
    assert places(stock(tmp_path / "misfit", seed, other).losses) == {("seed", 10)}


def test_the_memory_cap_and_a_report_that_is_not_yet_written(tmp_path):
    (tmp_path / "messages.txt").write_text("KLEE: ERROR: a.c:1: abort failure\n")
    (tmp_path / "test000001.abort.err").touch()
    (tmp_path / "test000002.solver.err").write_text("Error: Query timed out (fork).\nStack: \n\t#0")
    (tmp_path / "warnings.txt").write_text(
        "KLEE: WARNING ONCE: skipping fork (memory cap exceeded)\n"
        "KLEE: WARNING: killing 40 states (over memory cap: 2101MB)\n"
    )
    bugs, (loss,) = findings.read(tmp_path)
    assert (bugs, loss["kind"], loss["paths"]) == ([], "memory", 41)
    assert findings.read(tmp_path / "absent") == ([], [])

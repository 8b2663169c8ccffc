"""The shim in the place of KLEE's chain of solvers. These need KLEE and its clang on the PATH."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import MEMSIGHT, ROOT, program, run
from serving import serving
from shim_runs import record, with_changed_shim

from bench.suite.lab import Lab
from bench.suite.proof import explore
from memsight import UsageError

CASES = ROOT / "tests/data/live"
CROSSCHECK = "--debug-crosscheck-core-solver=z3"
UNCHECKED = ["--check-overshift=false", "--check-div-zero=false"]
# Each program ends by making its input `path` name the path, so a test that drives another fails its replay.
PRELUDE = """#include <klee/klee.h>
static int end(int taken) {
  int path;
  klee_make_symbolic(&path, sizeof path, "path");
  klee_assume(path == taken);
  return 0;
}
"""
MEMORY_PATHS = 12  # The second branch can be taken only after the first.
MEMORY = """
static const unsigned char table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
int main(void) {
  unsigned char in[4], other[4], cells[8] = {7, 7, 1};
  klee_make_symbolic(in, sizeof in, "in");
  klee_make_symbolic(other, sizeof other, "const_arr1");
  klee_prefer_cex(other, other[3] == 'x');
  int taken = 0;
  if (table[in[0] & 7] > 3) taken |= 1;
  cells[in[1] & 7] = table[in[0] & 7];
  if (cells[in[2] & 7] == 4) taken |= 2;
  other[in[3] & 1] = cells[2];
  if (other[0] == 9) taken |= 4;
  if (other[in[1] & 1] < other[2]) taken |= 8;
  klee_assume(in[2] == klee_get_value_i32(in[2]));
  return end(taken);
}"""
EMPTY_INPUT = """
int main(void) {
  char x, none[0];
  klee_make_symbolic(&x, 1, "x");
  klee_make_symbolic(none, 0, "none");
  return x == 3 ? end(1) : end(2);
}"""
# The child is a second KLEE, which asks its own questions and tells by its status what it found.
FORK = """
int fork(void), wait(int *), kill(int, int), getpid(void);
int main(void) {
  unsigned char x;
  klee_make_symbolic(&x, 1, "x");
  klee_assume(x > 9);
  int status, is_parent = fork();
  klee_assume((unsigned char)(x * 3) == (is_parent ? 33 : 36));
  if (!is_parent) kill(getpid(), klee_get_value_i32(x) == 12 ? 9 : 10);
  wait(&status);
  if (status != 9 || x != 11) klee_abort();
  return 0;
}"""
# KLEE's solvers take such a shift to give 0, whatever the sign.
OVERSHIFT = """
int main(void) {
  signed char in[2];
  klee_make_symbolic(in, sizeof in, "in");
  if (in[0] < 0 && in[1] > 31 && (in[0] >> in[1] | in[0] << in[1] | (unsigned)in[0] >> in[1])) klee_abort();
  return 0;
}"""
DIVISIONS = ("udiv", "sdiv", "urem", "srem")
SHIFTS = ("shl", "lshr", "ashr")
COMPARISONS = ("eq", "ne", "ult", "ule", "slt", "sle")  # KLEE turns the others into these.
OTHERS = ("add", "sub", "mul", "and", "or", "xor", "not", *SHIFTS, *COMPARISONS)


def operators(width, names):
    """LLVM's text of a program that branches on each operator. Few input bits keep Z3 quick."""
    bits = f"i{width}"
    cases = {name: f"%{name} = {name} {bits} %a, %b" for name in names}
    cases |= {name: f"%{name} = {name} {bits} %a, %odd" for name in DIVISIONS}
    cases |= {name: f"%{name} = {name} {bits} %a, %small" for name in SHIFTS}
    cases["mul"] = f"%mul = mul {bits} %a, %small"
    cases["not"] = f"%not = xor {bits} %a, -1"
    for name in COMPARISONS:
        cases[name] = f"%is_{name} = icmp {name} {bits} %a, %b\n"
        cases[name] += f"%{name} = select i1 %is_{name}, {bits} %a, {bits} %odd"
    # KLEE's own builders cannot shift a formula.
    cases = {name: cases[name] for name in names if width > 1 or name not in SHIFTS}
    widen = "trunc" if width < 3 else "sext"
    blocks = [
        f"""case_{name}: {code}
        %below_{name} = icmp {"ne" if width == 1 else "slt"} {bits} %{name}, {-(1 << width - 1) // 3}
        br i1 %below_{name}, label %low_{name}, label %high_{name}
        low_{name}: call void @stay()
        br label %end
        high_{name}: %same_{name} = icmp eq {bits} %{name}, %b
        br i1 %same_{name}, label %equal_{name}, label %end
        equal_{name}: call void @stay()
        br label %end"""
        for name, code in cases.items()
    ]
    ends = ["entry", *(f"{end}_{name}" for name in cases for end in ("low", "high", "equal"))]
    targets = " ".join(f"i8 {at}, label %case_{name}" for at, name in enumerate(cases))
    newline = "\n"
    return f"""
    declare void @klee_make_symbolic(i8*, i64, i8*)
    declare void @klee_assume(i64)
    @name = constant [2 x i8] c"x\\00"
    define void @stay() {{ ret void }} ; A call keeps KLEE from turning a branch into a select.
    define i8 @input() {{
      %cell = alloca i8
      call void @klee_make_symbolic(i8* %cell, i64 1, i8* bitcast([2 x i8]* @name to i8*))
      %value = load i8, i8* %cell
      ret i8 %value
    }}
    define {bits} @operand() {{
      %byte = call i8 @input()
      %few = trunc i8 %byte to i3
      %value = {widen} i3 %few to {bits}
      ret {bits} %value
    }}
    define i32 @main() {{
    entry:
      %case = call i8 @input()
      %path = call i8 @input()
      %first = call {bits} @operand()
      %b = call {bits} @operand()
      %a = mul {bits} %first, {1 << max(width - 3, 0) | 1}
      %odd = or {bits} %b, 1
      %small = and {bits} %b, {min(width - 1, 3)}
      switch i8 %case, label %end [{targets}]
    {newline.join(blocks)}
    end:
      %taken = phi i8 {", ".join(f"[{at}, %{name}]" for at, name in enumerate(ends))}
      %is_named = icmp eq i8 %path, %taken
      %assumed = zext i1 %is_named to i64
      call void @klee_assume(i64 %assumed)
      ret i32 0
    }}"""


@pytest.fixture
def lab(tmp_path):
    try:
        Lab(tmp_path, MEMSIGHT[0], backend="z3")  # for the crosscheck
        return Lab(tmp_path, MEMSIGHT[0])
    except UsageError as error:
        pytest.skip(str(error))


def compiled(lab, text):
    path = lab.folder / ("program.ll" if "declare" in text else "program.c")
    path.write_text(text if "declare" in text else PRELUDE + text)
    return lab.compile(path)


def assert_tests_drive_their_paths(lab, bitcode):
    """On the processor, with no solver or evaluator of KLEE's or ours."""
    libraries, native = Path(lab.stock[0]).resolve().parents[1] / "lib", lab.folder / "native"
    link = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lkleeRuntest"]
    subprocess.run([lab.clang, "-w", bitcode, *link, "-o", native], check=True)
    tests = list(lab.output.glob("*.ktest"))
    assert len(tests) > 5 and not list(lab.output.glob("*.err"))
    for test in tests:
        subprocess.run([native], env={"KTEST_FILE": str(test)}, check=True)


@pytest.mark.parametrize("width", [1, 13, 64, 128, 136])
def test_each_operator_is_explored_as_on_stock_and_z3_confirms_each_answer(lab, width):
    bitcode = compiled(lab, operators(width, DIVISIONS + OTHERS if width == 13 else OTHERS))
    stock = explore(lab, [*lab.quick_stock, *UNCHECKED], bitcode, 0)
    assert explore(lab, [*lab.ours, *UNCHECKED, CROSSCHECK], bitcode, 0) == stock
    assert record(lab)["chain"]["queries"] > stock.tests > 20
    assert_tests_drive_their_paths(lab, bitcode)


@pytest.mark.parametrize("width", [64, 128])
def test_wide_divisions_which_would_take_z3_minutes(lab, width):
    bitcode = compiled(lab, operators(width, DIVISIONS))
    lab.run([*lab.ours, *UNCHECKED], bitcode)
    assert_tests_drive_their_paths(lab, bitcode)


@pytest.mark.parametrize(
    "option", [CROSSCHECK, "--optimize-array=all", "--solver-backend=z3", "--verify", "--write-cvcs"]
)
def test_tables_and_symbolic_writes(lab, option):
    bitcode, log = compiled(lab, MEMORY), lab.folder / "log"
    lab.run([*lab.ours, option, f"--record={log}"], bitcode)
    assert record(lab)["chain"]["queries"] > MEMORY_PATHS and not list(lab.output.glob("*.err"))
    preferred = [b"x\0\0\0\4path" in test.read_bytes() for test in lab.output.glob("*.ktest")]
    assert preferred == [True] * MEMORY_PATHS
    assert_tests_drive_their_paths(lab, bitcode)
    checked = run("solve", "--check", "--quiet", log)
    assert checked.returncode == 0 and "0 differ, 0 not compared" in checked.stderr


def test_seeds_lead_to_their_paths(lab):
    bitcode = compiled(lab, MEMORY)
    lab.run(lab.stock, bitcode)
    seeds = shutil.copytree(lab.output, lab.folder / "seeds")
    lab.run([*lab.ours, CROSSCHECK, f"--seed-dir={seeds}", "--only-replay-seeds"], bitcode)
    assert len(list(lab.output.glob("*.ktest"))) == MEMORY_PATHS
    assert_tests_drive_their_paths(lab, bitcode)


@pytest.mark.parametrize("may_fail", [True, False])
def test_a_path_with_no_model_shows_no_bug(lab, may_fail):
    text = (CASES / "path-without-model.c").read_text()
    lab.run(lab.stock, compiled(lab, f"#define SEED 1\n{text}"))
    seed = shutil.copy(lab.output / "test000001.ktest", lab.folder)
    bitcode = compiled(lab, text if may_fail else text.replace("if (x == 200)", "klee_assume(x == 6);"))
    command = lab.command([*lab.ours, f"--seed-file={seed}"], bitcode)
    done = subprocess.run(command, capture_output=True, text=True)
    assert "no input takes the current path" in done.stderr and not list(lab.output.glob("*.abort.err"))
    assert (done.returncode, "KLEE: done" in done.stderr) == (0 if may_fail else 1, may_fail)


@pytest.mark.parametrize(
    ("size", "least"),
    [("in * 64u + 15", 15), ("in * 24u", 24), ("in", 1), ("in > 999 ? in * 3u : 1 << 30", 3000)],
)
def test_an_allocation_gets_the_least_size_above_0(lab, size, least):
    text = f"""void *malloc(unsigned long);
    int main(void) {{
      unsigned short in;
      klee_make_symbolic(&in, sizeof in, "in");
      unsigned size = {size};
      if (malloc(size)) size == {least} ? klee_silent_exit(0) : klee_abort();
    }}"""
    said = lab.run(lab.ours, compiled(lab, text)).errors
    assert "concretized symbolic size" in said and not list(lab.output.glob("*.abort.err"))


def test_the_error_behind_an_overwritten_input_is_found(lab):
    said = lab.run(lab.ours, lab.compile(ROOT / "tests/data/programs/overwritten-buffer.c")).errors
    assert "overwritten-buffer.c:17: found" in said


def test_an_image_gets_one_block(lab):
    said = lab.run(lab.ours, lab.compile(CASES / "image-size.c")).errors
    assert ", 79) at " in said


def test_klees_log_has_a_query_that_timed_out(lab):
    options = ["--timeout=0.3", "--use-query-log=all:kquery", "--min-query-time-to-log=100s"]
    said = lab.run([*lab.ours, *options], lab.compile(CASES / "timeout-in-log.c")).errors
    log = (lab.output / "all-queries.kquery").read_text()
    assert log.count("# Query ") == log.count("Failure reason: SOLVER TIMEOUT") == 1
    assert "SAT solver: unknown" not in said


def test_klee_dumps_its_queries_to_stp(lab):
    assert "STP query:" in lab.run([*lab.ours, "--debug-dump-stp-queries"], compiled(lab, EMPTY_INPUT)).errors


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("*constraints;\n  KleeExpr *goal;", "*constraints;\n  KleeExpr *more, *goal;"),
        ("*begin, *end, *room;", "*room, *begin, *end;"),
        ("KleeArray *root;\n      KleeUpdate *head;", "KleeUpdate *head;\n      KleeArray *root;"),
        ("KleeExpr *index, *value;", "KleeExpr *value, *index;"),
        ("uint32_t size, domain, range;", "uint32_t domain, size, range;"),
    ],
)
def test_klee_keeps_its_chain_if_a_layout_is_not_ours(lab, right, wrong):
    """We cannot change KLEE's layouts, so this changes the shim's."""
    changed = with_changed_shim(lab, "direct/klee.h", right, wrong)
    bitcode = compiled(lab, MEMORY)
    assert "are not laid out as in KLEE 3.2" in lab.run(changed, bitcode).errors
    assert len(list(lab.output.glob("*.ktest"))) == MEMORY_PATHS
    assert_tests_drive_their_paths(lab, bitcode)


def test_an_input_of_no_bytes(lab):
    bitcode = compiled(lab, EMPTY_INPUT)
    assert explore(lab, [*lab.ours, CROSSCHECK], bitcode, 0) == explore(lab, lab.stock, bitcode, 0)


def test_a_program_that_forks_klee(lab):
    said = lab.run(lab.ours, compiled(lab, FORK)).errors
    assert "done: completed paths = 1\n" in said and not list(lab.output.glob("*.err"))


def test_a_shift_past_the_width_means_what_it_does_to_klees_solvers(lab):
    lab.run([*lab.ours, *UNCHECKED, CROSSCHECK], compiled(lab, OVERSHIFT))
    assert len(list(lab.output.glob("*.ktest"))) == 3 and not list(lab.output.glob("*.err"))


@pytest.mark.parametrize(
    ("name", "instructions", "options"),
    [("bomb", 0, []), ("merged", 0, ["--use-merge"]), ("stackvm", 1500, []), ("tokenizer", 7500, [])],
)
def test_the_same_exploration_as_stock(lab, name, instructions, options):
    bitcode = lab.compile(name)
    stock = explore(lab, [*lab.quick_stock, *options], bitcode, instructions)
    assert explore(lab, [*lab.ours, *options], bitcode, instructions) == stock
    assert record(lab)["chain"]["queries"] > 0


def test_a_stripped_klee_keeps_its_chain(lab):
    stripped, bitcode = lab.folder / "klee", lab.compile("bomb")
    subprocess.run([program("strip"), lab.stock[0], "-o", stripped], check=True)
    stock = explore(lab, lab.stock, bitcode, 0)
    assert explore(lab, [lab.memsight, "klee", f"--klee={stripped}"], bitcode, 0) == stock
    assert record(lab)["chain"] is None and record(lab)["changed_options"] == ["--max-solver-time=1000000s"]


@pytest.mark.parametrize(
    ("given", "keeps_chain"),
    [
        ("--use-forked-solver=true", False),
        ("--use-independent-solver=true", True),
        ("--use-cex-cache=false", True),
        ("--debug-dump-stp-queries", True),
        ("--use-query-log=solver:kquery", True),
    ],
)
def test_the_users_options_stay(lab, given, keeps_chain):
    lab.run([*lab.ours, given, "--max-solver-time=9s"], lab.compile("bomb"))
    words = (lab.output / "info").read_text().splitlines()[0].split()
    assert {given, "--max-solver-time=9s"} <= set(words)
    assert record(lab)["changed_options"] == [] and (record(lab)["chain"] is None) == keeps_chain


def test_under_the_sanitizers_and_past_the_memory_budget(lab):
    runtime = subprocess.check_output([program("cc"), "-print-file-name=libasan.so"], text=True).strip()
    if "/" not in runtime:
        pytest.skip("this compiler has no shared ASan")
    flags = "-O0 -g -UNDEBUG -fsanitize=address,undefined -fno-sanitize-recover=all -DTINY_BUDGETS"
    variables = {
        "CFLAGS": flags,
        "XDG_CACHE_HOME": lab.folder,
        "LD_PRELOAD": runtime,
        "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0",
    }
    sanitized = ["env", *(f"{name}={value}" for name, value in variables.items()), *lab.ours, *UNCHECKED]
    with serving() as server:
        for text in (MEMORY, operators(128, OTHERS)):
            bitcode = compiled(lab, text)
            expected = explore(lab, [*lab.ours, *UNCHECKED], bitcode, 0)
            asked = record(lab)["queries"]
            assert explore(lab, [*sanitized, "--server", server.path], bitcode, 0) == expected
            assert record(lab)["chain"] and record(lab)["queries"] > asked
            assert_tests_drive_their_paths(lab, bitcode)

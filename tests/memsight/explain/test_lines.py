"""`memsight explain klee-out-N`."""

import hashlib
import json
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from bitcode import compiled
from harness import MEMSIGHT, program, run
from klee_statistics import write_statistics
from serving import cpu_seconds, descendants, is_alive, until

SOURCE = "int f(void) {\n\treturn  t[i];\n}\nint main(void) { \x1b[2J }\n"
# The row after `calls=` repeats what the callee's rows hold.
STATISTICS = """\
version: 1
positions: instr line
events: I Qtime Qv Qiv
fl=a.c
fn=main
1 4 1 250000 1 0
cfn=f
calls=1 7 1
1 4 9 3000000 3 2
2 4 1 0 0 0
fn=f
7 2 4 2000000 2 1
8 2 4 1000000 1 1
"""
LINES = [
    {"file": "a.c", "line": 2, "function": "f", "seconds": 3.0, "queries": 5},
    {"file": "a.c", "line": 4, "function": "main", "seconds": 0.25, "queries": 1},
]
EASY = "array n[16] : w32 -> w8 = symbolic\n(query [] (Ult (Read w8 0 n) 9))\n"
FACTORS = "(ZExt w128 (ReadLSB w64 0 n)) (ZExt w128 (ReadLSB w64 8 n))"
ENDLESS = f"{EASY}(query [] (Not (Eq {18446744073709551557 * 13835058055282163729} (Mul w128 {FACTORS}))))\n"


@pytest.fixture
def out(tmp_path):
    folder = tmp_path / "klee-out-0"
    folder.mkdir()
    (folder / "run.istats").write_text(STATISTICS)
    (folder / "test000001.kquery").write_text(EASY)
    (tmp_path / "a.c").write_text(SOURCE)
    return folder


@pytest.mark.parametrize("line_end", ["\n", "   \n", "\r\n"])
def test_lines_as_json(out, line_end):
    (out / "run.istats").write_bytes(STATISTICS.replace("0\n", f"0{line_end}").encode())
    report = json.loads(run("explain", out, "--format", "json").stdout)
    assert (report["lines"], report["read"], report["queries"]) == (LINES, [f"{out}/run.istats"], [])


def test_lines_with_their_text_and_no_word_of_the_tests(out):
    done = run("explain", out)
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 0 and rows[0] == f"Read {out}/run.istats: the solver took 3.25 s for 6 queries."
    assert rows[4] == "3.00 s 92% 5 a.c:2 f return t[i];" and "3.00 s 92% 5 f a.c" in rows
    assert "no query log here" in done.stdout and "test000001" not in done.stdout
    assert "\x1b" not in done.stdout


def test_a_source_that_has_changed_is_not_quoted(out):
    checksum = hashlib.md5(SOURCE.encode()).hexdigest()
    (out / "assembly.ll").write_text(
        f'!DIFile(filename: "a.c", directory: "/gone", checksumkind: CSK_MD5, checksum: "{checksum}")'
    )
    assert "t[i]" in run("explain", out).stdout
    (out.parent / "a.c").write_text(f"// a new line\n{SOURCE}")
    shown = run("explain", out).stdout
    assert "a.c:2" in shown and "int f" not in shown


def test_the_arrays_follow_where_there_is_a_log(out):
    (out / "solver-queries.kquery").write_text(EASY)
    shown = run("explain", out).stdout
    assert (
        shown.index("a.c:2")
        < shown.index(f"queries of {out}/solver-queries.kquery")
        < shown.index("symbolic")
    )
    (query,) = json.loads(run("explain", out, "--format=json").stdout)["queries"]
    assert (query["result"], query["arrays"][0]["name"]) == ("sat", "n")


def test_without_statistics_it_says_what_it_read_instead(out):
    (out / "run.istats").write_text("")
    done = run("explain", out)
    assert "run.istats: it is empty" in done.stderr and "not the run's queries" in done.stdout
    (out / "test000001.kquery").unlink()
    done = run("explain", out)
    assert done.returncode == 2 and "nor is there a query log" in done.stderr


def test_rows_that_do_not_match_their_header_are_not_taken_for_an_idle_solver(out):
    (out / "run.istats").write_text(STATISTICS.replace("events: I", "events: Forks I"))
    assert "do not match" in run("explain", out).stderr


def test_a_query_that_never_ends_is_reported_at_its_limit(out):
    assert "(default: 10)" in run("explain", "--help").stdout.partition("\n  --timeout")[2].splitlines()[0]
    (out / "solver-queries.kquery").write_text(ENDLESS)
    done = run("explain", out, "--timeout=0.3")
    assert done.returncode == 3 and "query 1: unknown" in done.stdout


def test_ctrl_c_ends_it_with_what_is_known(out):
    (out / "solver-queries.kquery").write_text(ENDLESS)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*MEMSIGHT, "explain", out, "--timeout=100"], **pipes) as process:
        until(lambda: sum(map(cpu_seconds, descendants(process.pid))) > 1)
        workers = descendants(process.pid)
        process.send_signal(signal.SIGINT)
        shown, said = process.communicate(timeout=20)
    assert (process.returncode, said) == (130, "interrupted after 1 queries\n")
    assert "a.c:2" in shown and "query 0: sat" in shown
    until(lambda: not any(map(is_alive, workers)))


PROGRAM = """static int is_square_root(unsigned x) {
  if (x * x == 0x10000001u) return 1;
  return 0;
}
int main(void) { unsigned x; klee_make_symbolic(&x, sizeof x, "x"); return is_square_root(x); }
"""


@pytest.mark.parametrize("debug", [True, False])
def test_a_real_run_adds_up_to_klees_own_time(tmp_path, debug):
    bitcode = compiled(tmp_path, "root", PROGRAM)
    if not debug:
        subprocess.run([program("opt"), "--strip-debug", bitcode, "-o", bitcode], check=True)
    subprocess.run(["klee", bitcode], check=True, capture_output=True)
    out = tmp_path / "klee-last"
    lines = json.loads(run("explain", out, "--format=json").stdout)["lines"]
    with closing(sqlite3.connect(out / "run.stats")) as statistics:
        (microseconds,) = statistics.execute("SELECT max(QueryTime) FROM stats").fetchone()
    assert sum(line["seconds"] for line in lines) == pytest.approx(microseconds / 1e6)
    assert (lines[0]["function"], lines[0]["line"]) == ("is_square_root", 3 if debug else 0)
    assert ("x * x == " if debug else "compile the program with -g") in run("explain", out).stdout


def halt(out, last_row, before, tests=4):
    """Line 2 is a branch, and `last_row` is on line 3. `before` is the last but one of run.stats."""
    (out / "run.istats").write_text(
        f"events: I Q Qiv Qtime\nfl=a.c\nfn=f\n1 2 4 4 4 5000000\n2 3 {last_row}\n"
    )
    (out / "messages.txt").write_text("KLEE: halting execution, dumping remaining states\n")
    for number in range(tests):
        (out / f"test{number:06}.early").write_text("Execution halting.\n")
    with closing(sqlite3.connect(out / "run.stats")) as table, table:
        table.execute("CREATE TABLE stats (Instructions, Queries, SolverQueries, QueryTime)")
        table.executemany("INSERT INTO stats VALUES (?, ?, ?, ?)", [before, (100, 20, 10, 8_000_000)])


@pytest.mark.parametrize(
    ("last_row", "before", "expected"),
    [
        ("9 4 4 3000000", (100, 16, 6, 5_000_000), [(2, 5, 4), (0, 3, 4)]),
        ("9 13 6 3000000", (100, 16, 6, 6_000_000), [(2, 5, 4), (0, 2, 4), (3, 1, 2)]),
        ("9 4 4 3000000", (60, 11, 5, 4_500_000), [(2, 5, 4), (0, 3, 4)]),
        ("9 15 6 3000000", (60, 11, 5, 4_500_000), [(2, 5, 4), (3, 3, 6)]),
    ],
    ids=["no queries of its own", "a branch", "between two rows", "left open"],
)
def test_the_tests_of_a_halt_are_not_billed_to_the_last_line(out, last_row, before, expected):
    halt(out, last_row, before)
    lines = json.loads(run("explain", out, "--format=json").stdout)["lines"]
    assert [(line["line"], line["seconds"], line["queries"]) for line in lines] == expected


SPINNING = """int main(void) {
  unsigned char x[4], sum = 0;
  klee_make_symbolic(x, sizeof x, "x");
  for (int i = 0; i < 3; i++) if (x[i] < x[i + 1]) sum++;
  for (;;) sum++;
}
"""


@pytest.mark.parametrize("limit", ["--max-time=1s", "--max-instructions=3000"])
def test_a_real_halt_has_a_row_of_its_own(tmp_path, limit):
    bitcode = compiled(tmp_path, "spin", SPINNING)
    command = ["klee", limit, "--search=bfs", "--use-cex-cache=false", "--use-forked-solver=false", bitcode]
    subprocess.run(command, check=True, capture_output=True)
    lines = json.loads(run("explain", tmp_path / "klee-last", "--format=json").stdout)["lines"]
    assert len(lines) == 2
    assert {line["function"]: line["queries"] for line in lines}["(tests written at the halt)"] == 8


@pytest.mark.parametrize(
    ("seconds", "chain", "info", "head", "is_negligible"),
    [
        (100, 3.25, "Finished: ", "100.00 s, of which solving 3.25 s (3.2%).", True),
        (100, 3.25, "", "100.00 s, of which solving 3.25 s (3.2%).", False),
        (
            100,
            43.25,
            "Finished: ",
            "100.00 s, of which solving 3.25 s (3.2%), KLEE's caches 40.00 s",
            False,
        ),
        (10, 3.25, "Finished: ", "10.00 s, of which solving 3.25 s (32%).", False),
    ],
)
def test_it_starts_from_the_whole_run(out, seconds, chain, info, head, is_negligible):
    write_statistics(out, [(0, 0, 0, 0, 0), (seconds, 9, 9, 3.25, chain)])
    (out / "info").write_text(info)
    shown = run("explain", out).stdout
    assert shown.startswith(f"The run took {head}") and ("too small a share" in shown) == is_negligible
    assert f"3.00 s {'3.0%' if seconds == 100 else '30%'} 5 a.c:2" in " ".join(shown.split())


def test_the_run_record_tells_solving_from_verifying(out):
    record = {
        "status": 0,
        "seconds": {"run": 9, "exploring": 8, "queries": 3},
        "seconds_by": {"verifying": 2},
    }
    (out / "memsight.json").write_text(json.dumps(record))
    whole = json.loads(run("explain", out, "--format=json").stdout)["run"]
    assert (whole["seconds"], whole["solving"], whole["verifying"]) == (9, 1, 2)
    (out / "memsight.json").write_text("{")
    assert json.loads(run("explain", out, "--format=json").stdout)["run"] is None

"""`solve` and `rewrite`, as a user runs them."""

import json
import os
import pty
import subprocess
import sys

import pytest
from harness import DATA, MEMSIGHT, answers, program, records, results, run

from rewriter.encode import ENCODINGS

A = "array a[2] : w32 -> w8 = symbolic\n"
SAT = "(query [(Eq 258 (ReadLSB w16 0 a))] false [] [a])\n"
REPORTS = DATA / "reports"
SEMANTICS = sorted(DATA.glob("semantics/*"))


def test_a_json_record_has_the_promised_fields():
    text = f"{A}{SAT}(query [(Eq 258 N0:(ReadLSB w16 0 a))] false [N0])\n(query [] true)\n(query [] (Oops))\n"
    done = run("solve", "--format", "jsonl", "--solver", "z3", "--encoding", "tree", stdin=text)
    model, value, valid, bad = records(done)
    assert set(model.pop("seconds")) == {"parse", "rewrite", "solve", "check"}
    assert model == {
        "file": "<stdin>", "index": 0, "line": 2, "result": "sat", "model": {"a": [2, 1]}, "value": None,
        "solver": "z3", "encoding": "tree",
    }  # fmt: skip
    assert (value["value"], valid["result"], valid["model"], bad["result"]) == (258, "unsat", None, "error")
    assert done.stderr == bad["reason"] + "\n" and bad["reason"].startswith("<stdin>:5:12: ")
    assert done.returncode == 2


def test_text_has_a_line_a_query_and_a_summary():
    done = run("solve", stdin=A + SAT * 2)
    assert [line.split(" in ")[0] for line in done.stdout.splitlines()] == [
        "<stdin>:2: query 0: sat",
        "<stdin>:3: query 1: sat",
    ]
    assert (
        done.stdout.endswith("a = [2, 1]\n") and "2 queries" in done.stderr and "time: parse" in done.stderr
    )


def test_check_reports_a_difference_first_and_suspects_merged_reads():
    text = f"{A}{SAT}#   Solvable: false\n(query [] (Oops))\n"
    done = run("solve", "--check", stdin=text)
    assert done.returncode == 1 and "--pc-multibyte-reads=false" in done.stderr
    plain = run("solve", "--check", stdin="(query [] true)\n#   Is Valid: false\n")
    assert plain.returncode == 1 and "multibyte" not in plain.stderr
    assert records(run("solve", "--format", "jsonl", stdin=text))[0]["result"] == "sat"


def test_a_missing_file_loses_no_other(tmp_path):
    done = run("solve", "--format", "jsonl", tmp_path / "absent", "-", tmp_path, stdin=A + SAT)
    assert (done.returncode, len(records(done))) == (2, 1)
    assert "absent: No such file" in done.stderr and "--use-query-log" in done.stderr


@pytest.mark.parametrize(
    "arguments", ["solve --timeout -1", "solve --jobs 0", "solve --shortcuts x", "frob", ""]
)
def test_bad_usage(arguments):
    done = run(*arguments.split())
    assert done.returncode == 2 and done.stderr and not done.stdout


def test_jobs_keep_the_order():
    def listed(*arguments):
        done = run("solve", "--check", "--format", "jsonl", *SEMANTICS, *arguments)
        assert done.returncode == 0
        return [(record["file"], record["index"], record["result"]) for record in records(done)]

    assert listed("--jobs", 3) == listed() != []


@pytest.mark.parametrize("query", [A + SAT, "(declare-const p Bool)(assert p)(check-sat)\n"])
def test_standard_input_is_answered_as_it_arrives(query):
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*MEMSIGHT, "solve", "--format", "jsonl"], stdin=pipe, stdout=pipe, text=True
    ) as process:
        process.stdin.write(query)
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["result"] == "sat"


def test_a_terminal_gets_a_progress_bar(tmp_path):
    (tmp_path / "log").write_text(A + SAT * 20_000)
    terminal, screen = pty.openpty()
    with subprocess.Popen([*MEMSIGHT, "solve", "-q", tmp_path / "log"], stderr=screen, env={"TERM": "xterm"}):
        shown = b""
        while b"time:" not in shown:
            shown += os.read(terminal, 4096)
    os.close(terminal)
    os.close(screen)
    assert b"] " in shown and b"% " in shown and b"   \r20000 queries in" in shown


def test_a_users_own_modules_do_not_get_in_the_way(tmp_path):
    (tmp_path / "parsers").mkdir()
    (tmp_path / "parsers" / "__init__.py").write_text("raise SystemExit('the wrong parsers')")
    assert run("solve", stdin=A + SAT, cwd=tmp_path).returncode == 0
    module = subprocess.run(
        [sys.executable, "-m", "memsight", "solve"], input=A + SAT, text=True, cwd=tmp_path
    )
    assert module.returncode == 0


def test_the_right_results_in_the_reports_headers():
    expected = {
        "1170-update-order": ["unsat", "unsat", "unsat", {"sel": [2]}],
        "1523-long-update-list": ["unsat"],
        "170-shared-subterms": [{}],
        "218-ashr-past-width": ["unsat"],
        "375-array-redeclared": [{"pos": [2]}, {"pos": [0, 4]}],
        "62-untyped-concat-operand": ["unsat", {"port": [52, 18]}],
        "653-constant-index-reads": [{"hdr": [13, 3]}],
        "836-constant-table": [{"at": [44, 1]}],
        "97-contradictory-constraints": ["unsat", "unsat", {}],
    }
    for stem, right in expected.items():
        (path,) = REPORTS.glob(f"klee-{stem}.*")
        assert [a.model if a.result == "sat" else a.result for a in answers(path.read_text())] == right
    (names,) = answers((REPORTS / "klee-1669-similar-array-names.kquery").read_text())
    assert list(names.model.values()) == [[n] for n in range(1, 8)]
    for to in ("smt2", "kquery"):
        assert len(run("rewrite", "--to", to, REPORTS / "klee-170-shared-subterms.kquery").stdout) < 6000


NAMES = ["my var", "my_var", "select", "x[0]", "a|b", "N0", "?t1", "\x1b[2J", ") (exit", "assert", "w8", "é"]
ODD = "".join(f"array {name}[1] : w32 -> w8 = symbolic\n" for name in NAMES)
ODD += "(query [" + " ".join(f"(Eq {n} (Read w8 0 {name}))" for n, name in enumerate(NAMES)) + "] false []\n["
ODD += "\n".join(NAMES) + "])\n#   Solvable: true\n"
EVERYTHING = "".join(path.read_text() for path in [*SEMANTICS, *REPORTS.glob("klee-[69]*.kquery")]) + ODD


def test_names_stay_names():
    (record,) = records(run("solve", "--format", "jsonl", stdin=ODD))
    assert record["model"] == {name: [n] for n, name in enumerate(NAMES)}
    assert "\x1b" not in run("solve", stdin=ODD).stdout
    (answer,) = answers(run("rewrite", "--to", "kquery", stdin=ODD).stdout)
    assert list(answer.model.values()) == [[n] for n in range(len(NAMES))]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("command", ["z3 -in", "yices-smt2", "stp"])
def test_solvers_run_the_rewritten_stream(command, encoding):
    name, *flags = command.split()
    solver = [program(name), *flags]
    script = run("rewrite", "--encoding", encoding, stdin=EVERYTHING).stdout
    assert encoding in ("auto", "arrays") or "Array" not in script
    assert subprocess.run(solver, input=script, capture_output=True, text=True).stdout.split() == results(
        EVERYTHING
    )


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_kleaver_runs_the_rewritten_kquery(tmp_path, encoding):
    kleaver = [program("kleaver"), "--use-forked-solver=false"]
    if encoding == "arrays":  # That stage asserts that no model needs a cell past an array's end.
        kleaver.append("--use-independent-solver=false")
    text = run("rewrite", "--to", "kquery", "--encoding", encoding, stdin=EVERYTHING).stdout
    lines = subprocess.run(
        kleaver, input=text, capture_output=True, text=True, cwd=tmp_path
    ).stdout.splitlines()
    verdicts = [line.split()[2] for line in lines if line.startswith("Query")]
    assert verdicts == ["INVALID" if result == "sat" else "VALID" for result in results(EVERYTHING)]


@pytest.mark.parametrize("command", [["solve"], ["rewrite"], ["explain", "-"], ["solve", "--oops"], ["oops"]])
def test_a_full_disk_under_both_outputs_is_status_2(command):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*MEMSIGHT, *command], input=(A + SAT).encode(), stdout=full, stderr=full)
    assert done.returncode == 2


@pytest.mark.parametrize(
    "command", [["solve"], ["rewrite"], ["explain"], ["explain", "--query=0"], ["bench"]]
)
def test_a_files_name_cannot_steer_the_terminal(command):
    done = run(*command, "absent\x1b[2J")
    assert done.returncode == 2 and "absent\\x1b[2J" in done.stderr and "\x1b" not in done.stderr

import gzip
import re

import pytest
from harness import records, run
from planting import with_unsound_rule

from kleaver_compat.flags import IDLE

DECLARATIONS = "array a[2] : w32 -> w8 = symbolic\narray c[3] : w32 -> w8 = [5 6 7]\n"
FIXED = "(Eq 258 (ReadLSB w16 0 a))"
EVERY_FORM = f"""{DECLARATIONS}
(query [{FIXED}] (Eq 7 (Read w8 (ZExt w32 (Read w8 0 a)) c)))
(query [] (Eq 0 (Read w8 0 a)) [] [])
(query [] false)
(query [{FIXED}] false [(Read w8 0 a)])
(query [{FIXED}] false [(Eq 1 (Read w8 1 a))])
(query [{FIXED}] false [] [a # twice
  a])
(query [{FIXED}] (Ult (Read w8 0 a) 3) [] [a])
(query [] (w1 1))
"""
ANSWERS = """\
Query 0:\tVALID
Query 1:\tINVALID
Query 2:\tINVALID
Query 3:\tINVALID
\tExpr 0:\t2
Query 4:\tINVALID
\tExpr 0:\ttrue
Query 5:\tINVALID
\tArray 0:\ta[2, 1]
\tArray 1:\ta[2, 1]
Query 6:\tVALID (counterexample request ignored)
Query 7:\tVALID
--
total queries = 6
total query constructs = N
valid queries = 2
invalid queries = 4
query cex = 6
"""
FACTORS = "(ZExt w128 (ReadLSB w64 0 n)) (ZExt w128 (ReadLSB w64 8 n))"
SEMIPRIME = 18446744073709551557 * 13835058055282163729
HARD = f"array n[16] : w32 -> w8 = symbolic\n(query [] (Not (Eq {SEMIPRIME} (Mul w128 {FACTORS})))"


def without_constructs(text):
    return re.sub(r"constructs = \d+", "constructs = N", text)


@pytest.mark.parametrize("arguments", [[], ["-"], ["-evaluate", "-solver-backend", "z3"]])
def test_every_form_of_query(ours, arguments):
    done = ours(*arguments, stdin=EVERY_FORM)
    assert (done.returncode, without_constructs(done.stdout)) == (0, ANSWERS)


def test_the_real_kleaver_prints_those_same_lines(real):
    off = [f"--use-{name}=false" for name in ("independent-solver", "cex-cache", "branch-cache")]
    assert without_constructs(real(*off, stdin=EVERY_FORM).stdout) == ANSWERS


def test_where_kleaver_departs_from_logic(ours):
    queries = """
    (query [false] false)
    (query [] true [] [a])
    (query [] false [] [c])
    (query [] (Ne (Read w8 0 a) 1))
    (query [false] false [(Read w8 0 a)])
    (query [] false [(w8 -1) (w8 2)])"""
    assert ours(stdin=DECLARATIONS + queries).stdout.partition("--\n")[0].splitlines() == [
        "Query 0:\tVALID",
        "Query 1:\tVALID (counterexample request ignored)",
        *("Query 2:\tINVALID", "\tArray 0:\tc[5, 6, 7]"),
        "Query 3:\tINVALID",
        "Query 4:\tVALID (counterexample request ignored)",
        *("Query 5:\tINVALID", "\tExpr 0:\t255", "\tExpr 1:\t2"),
    ]


def test_names_that_kleaver_cannot_read(ours):
    text = "array my x[0][1] : w32 -> w8 = symbolic\n(query [(Eq 9 (Read w8 0 my x[0]))] false [] [my x[0]])"
    spaced = text.replace("x[0]", "x")
    assert "\tArray 0:\tmy x[0][9]\n" in ours(stdin=text).stdout
    assert "\tArray 0:\tmy x[9]\n" in ours(stdin=spaced).stdout


@pytest.mark.parametrize(
    ("action", "survivor"),
    [
        ("--evaluate", "Query 2:\tVALID"),
        ("--print-ast", "# Query 3"),
        ("--print-smtlib", ";SMTLIBv2 Query 2"),
    ],
)
def test_a_parse_error_costs_only_its_query(ours, action, survivor):
    done = ours(action, stdin="(query [] false)\n(query [] (Foo 1))\n(query [] true)\n")
    assert done.returncode == 1
    assert survivor in done.stdout.splitlines()
    assert done.stderr.startswith("<stdin>:2:11: error: ")
    assert done.stderr.endswith("<stdin>: parse failure: 1 errors.\n")


def test_empty_input_prints_nothing(ours):
    done = ours()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["absent"], "", "error: No such file or directory"),
        (["."], "", "error: Is a directory"),
        (["--bogus"], "", "Unknown command line argument"),
        (["--query-log-dir=absent"], "", "does not exist"),
        (["--solver-backend=metasmt"], "", "no metaSMT"),
        ([], "(check-sat)", "is SMT-LIB"),
        ([], b"\0\0\0\1binary", "<stdin>: error: this is binary data"),
    ],
)
def test_failures_exit_with_1(ours, arguments, stdin, cause):
    done = ours(*arguments, stdin=stdin)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_timeouts_fail_their_queries_and_are_logged(ours, tmp_path):
    flags = ["-max-solver-time", "300ms", "--use-query-log=all:kquery", "--min-query-time-to-log=1h"]
    done = ours(*flags, stdin=f"{HARD})\n{HARD} [] [n])\n(query [] (Ult (Read w8 0 n) 9))")
    assert done.returncode == 0
    assert done.stdout.splitlines()[:3] == [
        "Query 0:\tFAIL (reason: SOLVER TIMEOUT)",
        "Query 1:\t FAIL (reason: SOLVER TIMEOUT)",
        "Query 2:\tINVALID",
    ]
    log = (tmp_path / "all-queries.kquery").read_text()
    assert log.count("# Query") == log.count("#   Failure reason: SOLVER TIMEOUT") == 2


def test_the_dummy_back_end_fails_every_query(ours):
    done = ours("--solver-backend=dummy", stdin=EVERY_FORM)
    assert (done.returncode, done.stdout.count("FAIL (reason: OPERATION FAILED)")) == (0, 8)


def test_the_back_end_that_is_named_is_the_one_used(ours, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSIGHT_LIBSTP", str(tmp_path / "libstp.so"))
    missing = ours("--solver-backend=stp", stdin=f"{HARD})")
    assert missing.returncode == 1 and "stp was not found" in missing.stderr
    (tmp_path / "libstp.so").write_text("no library")
    for flags, status in (([], 1), (["--ignore-stp-failures"], 0)):
        done = ours("--solver-backend=stp", *flags, stdin=f"{HARD} [] [n])")
        assert done.returncode == status
        assert done.stdout.startswith("Query 0:\t FAIL (reason: OPERATION FAILED)")


def test_query_logs_replay_to_their_recorded_answers(ours, tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    ours(
        "--use-query-log=all:kquery,all:smt2,solver:kquery,solver:smt2",
        "--query-log-dir",
        folder,
        stdin=EVERY_FORM,
    )
    logs = sorted(folder.iterdir())
    assert [log.name for log in logs] == [
        f"{a}-queries.{b}" for a in ("all", "solver") for b in ("kquery", "smt2")
    ]
    found = records(run("solve", "--check", "--format=jsonl", *logs))
    expected = ["unsat", "sat", "sat", "sat", "sat", "unsat"] * 4
    assert [record["result"] for record in found] == [record["recorded"] for record in found] == expected


def test_a_log_may_not_replace_the_input(ours, tmp_path):
    log, packed = tmp_path / "all-queries.kquery.gz", gzip.compress(EVERY_FORM.encode())
    log.write_bytes(packed)
    logging = ["--use-query-log=all:kquery", "--compress-query-log"]
    assert ours(*logging, log.name).returncode == 1 and log.read_bytes() == packed
    log.rename(tmp_path / "other.gz")
    assert without_constructs(ours(*logging, "other.gz").stdout) == ANSWERS
    assert b"#     a = [2,1]\n" in gzip.decompress(log.read_bytes())


XOR = f"{DECLARATIONS}(query [(Eq 5 (Xor w8 (Read w8 0 a) (Read w8 1 a)))] false [] [a])\n"


@pytest.mark.parametrize(
    "flag",
    ["--debug-crosscheck-core-solver=z3", "--debug-crosscheck-core-solver=auto", "--debug-validate-solver"],
)
def test_a_cross_check_catches_an_unsound_rule(ours, tmp_path, monkeypatch, flag):
    monkeypatch.setenv("PYTHONPATH", with_unsound_rule(tmp_path)["PYTHONPATH"])
    done = ours(flag, "--ignore-stp-failures", stdin=XOR)
    assert done.returncode == 1 and done.stdout.startswith("Query 0:\t FAIL (reason: OPERATION FAILED)")
    (saved,) = tmp_path.glob("disputed-*.kquery")
    assert str(saved) in done.stderr and "0 verified, 1 disputed" in done.stderr
    assert ours(saved).stdout.startswith("Query 0:\tVALID")


def test_a_cross_check_changes_no_right_answer(ours):
    done = ours("--debug-crosscheck-core-solver=metasmt", stdin=EVERY_FORM)
    assert (done.returncode, without_constructs(done.stdout)) == (0, ANSWERS)
    assert "no solver metasmt here" in done.stderr and "3 verified, 0 disputed" in done.stderr


def test_the_default_back_end_hands_a_query_over(ours, tmp_path, monkeypatch):
    (tmp_path / "libyices.so").write_text("no library")
    monkeypatch.setenv("MEMSIGHT_LIBYICES", str(tmp_path / "libyices.so"))
    x, y = "(ReadLSB w128 0 n)", "(ReadLSB w128 16 n)"  # Too wide for the kernel, so a solver is needed.
    query = f"array n[32] : w32 -> w8 = symbolic\n(query [(Ult {x} {y}) (Ult {y} {x})] false [] [n])"
    assert ours(stdin=query).stdout.startswith("Query 0:\tVALID")
    assert "FAIL" in ours("--solver-backend=yices", stdin=query).stdout


def test_each_option_that_does_nothing_gets_one_warning(ours):
    values = {"builder": "simplify", "stp-sat-solver": "minisat", "metasmt-backend": "z3"}
    values |= {"smtlib-abbreviation-mode": "let", "smtlib-display-constants": "hex"}
    names = [*IDLE, "use-fast-cex-solver"]
    done = ours(*[f"--{name}={values.get(name, 1)}" for name in names * 2], stdin=EVERY_FORM)
    assert (done.returncode, without_constructs(done.stdout)) == (0, ANSWERS)
    assert done.stderr.splitlines() == [
        f"memsight-kleaver: warning: --{name} does nothing here" for name in names
    ]


@pytest.mark.parametrize("shift", ["Shl", "LShr", "AShr"])
def test_all_of_a_constant_shift_amount_counts(ours, shift):
    query = f"array w[8] : w32 -> w8 = symbolic (query [] (Eq 0 ({shift} w64 (ReadLSB w64 0 w) {2**32})))"
    assert ours(stdin=query).stdout.startswith("Query 0:\tVALID")

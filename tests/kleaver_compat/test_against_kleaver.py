"""Beside the real kleaver. KLEE_SOURCE names a checkout of KLEE, whose tests are read where they are."""

import lzma
import os
import random
import re
import subprocess
from pathlib import Path

import pytest
from harness import DATA, program, results, shared_files
from random_queries import random_log

from kleaver_compat.tokens import token_lines

# Without these kleaver gives the logical answer less often.
LOGICAL = ("--use-independent-solver=false", "--use-cex-cache=false", "--use-forked-solver=false")
KLEE_TESTS = [
    pytest.param(path, id=path.name)
    for path in sorted(Path(os.environ.get("KLEE_SOURCE", "/dev/null"), "test").rglob("*.kquery"))
] or [pytest.param(None, marks=pytest.mark.skip(reason="KLEE_SOURCE names no checkout of KLEE"))]
PIECES = [
    *b"array query symbolic true false def var define declare w i fp fp1 fp12 w32 i8 0x 1 -> N0 _".split(),
    *(bytes([byte]) for byte in b'()[]{},:;=@#+-.>"\\ \t\v\f\r\n\r\n\0\x7f\x80\xfe'),
]


def skeleton(output):
    """The lines without the free choices of value, or the counts."""
    output = re.sub(r"(?m)\[[0-9, ]*\]$", lambda cells: f"[{cells[0].count(',')} commas]", output)
    return re.sub(
        r"(Expr 0:\t| = )(?:(\d+)|true|false)", lambda m: m[1] + "NB"[not m[2]], output
    ).splitlines()


def verdicts(output):
    return ["sat" if word else "unsat" for word in re.findall(r"(?m)^Query \d+:\t(IN)?VALID", output)]


def first_entries(path, count):
    return "# Query ".join(lzma.decompress(path.read_bytes()).decode().split("# Query ")[: count + 1])


def test_tokens():
    assert list(token_lines(b'# "\xe9"\r\n(query w8-> -1x fp10')) == [
        '(Token "Comment" "# "\\xE9"\\x0D\\n" 7 1 0)\n',
        '(Token "LParen" "(" 1 2 0)\n',
        '(Token "KWQuery" "query" 5 2 1)\n',
        '(Token "Identifier" "w8-" 3 2 7)\n',
        '(Token "Unknown" ">" 1 2 10)\n',
        '(Token "Number" "-1x" 3 2 12)\n',
        '(Token "KWReserved" "fp10" 4 2 16)\n',
        '(Token "EndOfFile" "" 0 2 20)\n',
    ]


@pytest.mark.parametrize("end", [b"", b"# open", b"\n#\xffa\xffb", b"\r"])
def test_tokens_of_random_bytes(ours, real, end):
    data = b"".join(random.Random(end).choices(PIECES, k=20_000)) + end
    assert ours("--print-tokens", stdin=data).stdout == real("--print-tokens", stdin=data).stdout


@pytest.mark.parametrize("path", KLEE_TESTS)
def test_klees_own_tests(ours, real, path):
    assert "".join(token_lines(path.read_bytes())) == real("--print-tokens", path).stdout
    theirs, mine = real(*LOGICAL, path), ours(*LOGICAL, path)
    assert mine.returncode == theirs.returncode
    if path.name == "Evaluate2.kquery":  # KLEE marks it as an expected failure, and asks for our answer.
        assert mine.stdout == "Query 0:\tVALID\n"
    elif not theirs.returncode:
        assert skeleton(mine.stdout) == skeleton(theirs.stdout)


@pytest.mark.parametrize(
    "path", shared_files("corpus/all/*", "corpus/kquery/[dens][eix]*", "corpus/optimized/tr*")
)
def test_real_logs(ours, real, path):
    text = first_entries(path, 25)
    theirs = skeleton(real(*LOGICAL, stdin=text).stdout)
    assert len(theirs) > 25
    assert skeleton(ours(stdin=text).stdout) == theirs


@pytest.fixture(scope="module")
def mixed():
    text = random_log("kquery", 4, worlds=2)
    for name in ("multibyte-reads", "one-bit-values", "out-of-range-constant", "shifts", "update-order"):
        text += (DATA / "semantics" / f"{name}.kquery").read_text()
    expected = results(text)
    assert {*expected} == {"sat", "unsat"}
    return text, expected


def test_printed_kquery_reads_back(ours, mixed):
    printed = ours("--print-ast", stdin=mixed[0]).stdout
    assert re.findall(r"(?m)^# Query (\d+)$", printed) == [str(n + 1) for n in range(len(mixed[1]))]
    assert results(printed) == mixed[1]


def test_kleaver_reads_printed_kquery_back(ours, real, mixed):
    printed = ours("--print-ast", stdin=mixed[0]).stdout
    assert verdicts(real(*LOGICAL, stdin=printed).stdout) == mixed[1]


@pytest.mark.parametrize("solver", [["z3", "-in"], ["yices-smt2"], ["stp"]], ids=lambda words: words[0])
def test_solvers_read_printed_smtlib_back(ours, mixed, solver):
    printed = ours("--print-smtlib", stdin=mixed[0]).stdout
    assert printed.startswith(";SMTLIBv2 Query 0\n") and "(exit)\n\n;SMTLIBv2 Query 1\n" in printed
    script = printed.replace("(exit)", "(reset)")
    replies = subprocess.run([program(solver[0]), *solver[1:]], input=script, capture_output=True, text=True)
    assert re.findall(r"(?m)^(?:un)?sat$", replies.stdout) == mixed[1]

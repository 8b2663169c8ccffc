import re

import pytest
from harness import ROOT

from kleaver_compat import flags
from memsight import UsageError
from parsers.text import timespan


@pytest.mark.parametrize(
    "words",
    [
        "--solver-backend=z3 --max-solver-time=1min30s f",
        "-solver-backend z3 f -max-solver-time 90",
        "--solver-backend=stp --use-cache f --solver-backend z3 -use-forked-solver=0 --max-solver-time=90.0",
        "-solver-backend=z3 --builder simplify --max-solver-time=90000ms -- f",
    ],
)
def test_spellings(words):
    parsed = flags.parse(words.split())
    assert (parsed.backend, parsed.timeout, parsed.file, parsed.action) == ("z3", 90, "f", "evaluate")


def test_query_logs_add_up():
    parsed = flags.parse(["--use-query-log=all:kquery,all:smt2", "-use-query-log", "solver:smt2"])
    assert parsed.logs == ["all:kquery", "all:smt2", "solver:smt2"]


def test_a_response_file(tmp_path):
    (tmp_path / "options").write_text("--print-ast\n'my file'")
    parsed = flags.parse([f"@{tmp_path / 'options'}"])
    assert (parsed.action, parsed.file) == ("print-ast", "my file")


def test_a_response_file_may_name_another_and_be_utf_16(tmp_path):
    outer, inner = tmp_path / "outer", tmp_path / "inner"
    outer.write_text(f"--print-ast @{inner}")
    inner.write_text(r"'it\'s here'", encoding="utf-16")
    parsed = flags.parse([f"@{outer}"])
    assert (parsed.action, parsed.file) == ("print-ast", "it's here")
    assert parsed.response_files == [str(outer), str(inner)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--eval", "Unknown command line argument '--eval'"),
        ("---evaluate", "Unknown"),
        ("--use-cex-cache false f", "Too many positional"),
        ("--use-cex-cache=no", "invalid value for boolean"),
        ("--builder", "requires a value"),
        ("--solver-backend=cvc5", "Cannot find option named 'cvc5'"),
        ("--use-query-log=all:kquery,all", "Cannot find option named 'all'"),
        ("--evaluate=1", "does not allow a value"),
        ("--debug-z3-verbosity=x", "uint"),
        ("--max-solver-time=3.5min", "Illegal number format"),
        ("--max-solver-time=1e3", "Illegal number format"),
        ("--max-solver-time=-1", "Illegal number format"),
    ],
)
def test_refusals(words, cause):
    with pytest.raises(UsageError, match=cause):
        flags.parse(words.split())


@pytest.mark.parametrize(
    ("span", "seconds"), [("", 0), ("0s", 0), (".5", 0.5), ("1h1min1s", 3661), ("2ms3us4ns", 0.002003004)]
)
def test_time_spans(span, seconds):
    assert timespan.seconds(span) == pytest.approx(seconds)


def test_every_option_of_the_real_kleaver_is_known(real):
    offered = set(re.findall(r"^ +--([\w-]+)", real("--help").stdout, re.MULTILINE))
    assert len(offered) > 40
    assert offered - {*flags.WORKING, *flags.IDLE, *flags.ACTIONS} == {"help", "help-list", "version"}


def test_the_docs_and_the_help_name_every_option(ours):
    page = (ROOT / "docs" / "kleaver.md").read_text()
    assert [name for name in (*flags.WORKING, *flags.IDLE) if f"`--{name}" not in page] == []
    assert set(flags.IDLE) <= set(re.findall(r"--([\w-]+)", ours("-help").stdout))

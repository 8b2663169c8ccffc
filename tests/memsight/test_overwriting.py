"""No command writes over its own input."""

import os
import subprocess

import pytest
from harness import MEMSIGHT

LOG = "array a[2] : w32 -> w8 = symbolic\n" + "(query [] (Eq 1 (Read w8 0 a)))\n" * 2
LOGGING = "memsight-kleaver --use-query-log=solver:kquery --min-query-time-to-log=1s"


@pytest.fixture
def shell(tmp_path):
    """Runs a line beside one log that has many names, and checks that the log is left whole."""
    log = tmp_path / "solver-queries.kquery"
    log.write_text(LOG)
    os.link(log, tmp_path / "hard")
    (tmp_path / "soft").symlink_to(log)
    environment = os.environ | {"PATH": f"{os.path.dirname(MEMSIGHT[0])}:{os.environ['PATH']}"}

    def run(line):
        done = subprocess.run(
            line, shell=True, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
            text=True, timeout=60,
        )  # fmt: skip
        assert log.read_text() == LOG
        return done

    return run


@pytest.mark.parametrize(
    "line",
    [
        "memsight solve hard >> soft",
        "memsight solve . 1<> hard",
        "memsight solve soft 2>> hard",
        "memsight solve --server absent soft >> hard",
        "memsight rewrite --to kquery < hard >> hard",
        "memsight explain . >> hard",
        "memsight explain - --query 1 --save hard < soft",
        "memsight explain . --query 1 --save soft",
        "memsight bench . >> hard",
        "mkdir o; ln hard o/report.html; memsight bench soft --out o",
        "memsight compare hard >> soft",
        "memsight compare @hard program.bc >> soft",
        f"{LOGGING} solver-queries.kquery",
        f"{LOGGING} < soft",
        "memsight-kleaver --print-ast hard >> hard",
    ],
)
def test_it_is_refused(shell, line):
    done = shell(line)
    assert done.returncode == (1 if "kleaver" in line else 2)
    assert "which is the input" in done.stderr + done.stdout


def test_the_refusal_is_not_written_to_the_input_either(shell):
    assert shell("memsight solve hard >> hard 2>&1").returncode == 2


@pytest.mark.parametrize(
    "line",
    [
        "memsight solve . > answers 2>&1",
        "memsight solve < /dev/null > /dev/null",
        f"{LOGGING} --compress-query-log hard",
        f"{LOGGING} --print-ast hard",
    ],
)
def test_other_outputs_are_allowed(shell, line):
    assert shell(line).returncode == 0

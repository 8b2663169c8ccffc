"""`memsight compare`, on the real KLEE."""

import json
import signal
import subprocess

import pytest
from bitcode import compiled
from harness import MEMSIGHT, run
from serving import descendants, is_alive, until

ENDLESS = """int main(void) {
  unsigned char in[64], table[200] = {0};
  klee_make_symbolic(in, sizeof in, "in");
  int sum = table[in[0]];
  for (int i = 0; i < 64; i++)
    if (in[i] > 100) sum++;
  return sum;
}
"""
FIELDS = {"config", "repeat", "seconds", "instructions", "covered", "solver_seconds", "errors"}


def stored(folder):
    return json.loads((folder / "compare.json").read_text())


def test_three_configurations_a_verdict_and_a_report(tmp_path):
    bitcode = compiled(tmp_path, "endless", ENDLESS)
    (tmp_path / "mine").mkdir()
    options = ["--output-dir", "mine", "--max-time=1h", "--dump-states-on-halt=false"]
    done = run("compare", "--seconds=0.5", "--out", "out", *options, bitcode, cwd=tmp_path)
    result = stored(tmp_path / "out")
    assert done.returncode == 0 and "cannot be told from noise" in done.stdout
    assert [each["config"] for each in result["runs"]] == ["stock", "stock-best", "memsight"]
    assert all(each.keys() >= FIELDS and each["status"] == "halted" for each in result["runs"])
    assert result["runs"][0]["errors"] == 1 and result["runs"][0]["covered"] > 5
    html = (tmp_path / "out" / "report.html").read_text()
    assert html.count("<svg") == 1 and "table[in[0]]" in html and "out of bound pointer" in html
    assert not any((tmp_path / "mine").iterdir()) and not list(tmp_path.glob("klee-*"))
    again = run("compare", "--out=out", bitcode, cwd=tmp_path)
    assert again.returncode == 2 and "left as it is" in again.stderr and stored(tmp_path / "out") == result


def test_a_program_that_ends_at_once_gets_no_verdict(tmp_path):
    done = run(
        "compare", "--repeat=3", compiled(tmp_path, "empty", "int main(void) { return 0; }"), cwd=tmp_path
    )
    result = stored(tmp_path / "compare-out-0")
    assert done.returncode == 3 and "ends at once" in done.stderr
    assert (result["verdict"], len(result["runs"])) == (None, 3)


def test_a_klee_that_fails_gets_no_verdict(tmp_path):
    done = run("compare", "--no-such-flag=1", compiled(tmp_path, "endless", ENDLESS), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Unknown command line argument '--no-such-flag=1'" in done.stderr and "No verdict" in done.stderr


def test_ctrl_c_keeps_what_is_finished(tmp_path):
    bitcode = compiled(tmp_path, "endless", ENDLESS)
    command = [*MEMSIGHT, "compare", "--seconds=1", "--out=out", "--dump-states-on-halt=false", bitcode]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        until((tmp_path / "out" / "runs" / "stock-best-0").exists)
        family = descendants(process.pid)
        process.send_signal(signal.SIGINT)
        shown, said = process.communicate(timeout=20)
    assert process.returncode == 130 and b"| stock " in shown and b"No verdict" in said
    assert [each["config"] for each in stored(tmp_path / "out")["runs"]] == ["stock"]
    assert (tmp_path / "out" / "report.html").exists() and not any(map(is_alive, family))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "the program to run is missing"),
        (["--seconds=0", "p.bc"], "must be positive"),
        (["klee", "p.bc"], "without `klee` itself"),
        (["--klee=./absent", "p.bc"], "absent"),
    ],
)
def test_refusals(tmp_path, arguments, cause):
    done = run("compare", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr and not any(tmp_path.iterdir())

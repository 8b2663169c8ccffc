"""`make demo` and `make demo-klee`."""

import lzma
import os
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import MEMSIGHT, ROOT, program

EXAMPLES = ROOT / "examples"


def demo_on(tmp_path, log):
    path = tmp_path / "log.smt2.xz"
    path.write_bytes(lzma.compress(log.encode()))
    runpy.run_path(str(EXAMPLES / "demo.py"))["main"](path)


@pytest.fixture
def six_queries():
    return lzma.decompress((EXAMPLES / "crc.smt2.xz").read_bytes()).decode().partition("; Query 6 ")[0]


def test_the_demo_prints_both_times_and_their_ratio(tmp_path, capsys, six_queries):
    demo_on(tmp_path, six_queries)
    said = capsys.readouterr().out
    alone, ours = map(float, re.findall(r"([\d.]+) s +all 6 answers agree", said))
    ratio = float(re.search(r"([\d.]+) times as fast", said)[1])
    assert ratio == pytest.approx(alone / ours, rel=0.1, abs=0.1)


def test_the_demo_fails_on_an_answer_that_differs_from_the_log(tmp_path, six_queries):
    with pytest.raises(SystemExit, match="did not give the log's answers"):
        demo_on(tmp_path, six_queries.replace("Solvable: false", "Solvable: true", 1))


def demo_klee(folder, path, examples=EXAMPLES):
    command = [shutil.which("bash"), examples / "demo-klee.sh", "0.2"]
    environment = {**os.environ, "PATH": path}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=100)


@pytest.fixture
def path_with_klee():
    return f"{Path(MEMSIGHT[0]).parent}:{Path(program('klee')).parent}:{os.environ['PATH']}"


def test_without_klee_it_says_where_to_get_it(tmp_path):
    done = demo_klee(tmp_path, str(tmp_path))
    assert done.returncode == 1 and "https://klee-se.org/" in done.stderr
    assert not os.listdir(tmp_path)


def test_the_bug_is_found_and_replayed(tmp_path, path_with_klee):
    (tmp_path / "demo-out" / "found").mkdir(parents=True)  # as an earlier run leaves it
    done = demo_klee(tmp_path, path_with_klee)
    assert done.returncode == 0, done.stderr
    assert "Stock KLEE found no bug" in done.stdout
    found = re.search(r"KLEE: ERROR: (packet.c:\d+): memory error", done.stdout)[1]
    assert re.search(rf"AddressSanitizer: global-buffer-overflow.*\nWRITE.*\n.*{found}", done.stdout)
    assert os.listdir(tmp_path) == ["demo-out"]


def test_it_fails_once_the_bug_is_fixed(tmp_path, path_with_klee):
    shutil.copy(EXAMPLES / "demo-klee.sh", tmp_path)
    fixed = (EXAMPLES / "packet.c").read_text().replace("> sizeof packet->payload", "> sizeof device_name")
    (tmp_path / "packet.c").write_text(fixed)
    done = demo_klee(tmp_path, path_with_klee, tmp_path)
    assert done.returncode == 1 and "The bug was not found" in done.stderr

"""`python -m bench`."""

import shutil
import subprocess
import sys

from harness import ROOT


def bench_help(folder):
    command = [sys.executable, "-m", "bench", "--help"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_installed_memsight_is_measured_and_not_the_checkouts(tmp_path):
    (tmp_path / "bench").symlink_to(ROOT / "bench")
    (tmp_path / "memsight.py").write_text("raise SystemExit('the source was imported')")
    done = bench_help(tmp_path)
    assert (done.returncode, done.stderr) == (0, "") and "symbolic-memory" in done.stdout


def test_an_install_says_where_the_benchmarks_are(tmp_path):
    shutil.copytree(ROOT / "bench", tmp_path / "bench", ignore=shutil.ignore_patterns("suite", "programs"))
    done = bench_help(tmp_path)
    assert done.returncode == 2 and "in a checkout" in done.stderr

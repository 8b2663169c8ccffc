"""`python -m bench`."""

import subprocess
import sys


def test_the_installed_memsight_is_measured_and_not_the_current_folders(tmp_path):
    (tmp_path / "memsight.py").write_text("raise SystemExit('the source was imported')")
    done = subprocess.run(
        [sys.executable, "-m", "bench", "--help"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "") and "symbolic-memory" in done.stdout

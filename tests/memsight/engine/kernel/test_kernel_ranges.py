"""The kernel's reasoning about one gate, on more cases than Python could make."""

import subprocess
from pathlib import Path

from harness import ROOT, ROUNDS, program


def test_propagation_keeps_every_value_that_is_possible(tmp_path):
    source, checker = Path(__file__).with_name("check_ranges.c"), tmp_path / "check"
    checks = ["-fsanitize=undefined", "-fno-sanitize-recover"] if ROUNDS >= 10 else []
    kernel = ROOT / "memsight/engine/kernel"
    subprocess.run([program("cc"), *checks, f"-I{kernel}", source, "-o", checker], check=True)
    done = subprocess.run([checker, str(300_000 * ROUNDS)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

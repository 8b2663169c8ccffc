"""`python -m bench logs`."""

import re
import subprocess
import sys

from harness import MEMSIGHT, ROOT


def test_a_peer_and_a_kleaver_that_is_cut_off(tmp_path):
    kleaver = tmp_path / "kleaver"
    kleaver.write_text("#!/bin/sh\nexec sleep 60\n")
    kleaver.chmod(0o755)
    log = ROOT / "tests/data/semantics/shifts.kquery"
    options = ["--peer", MEMSIGHT[0], "--kleaver", kleaver, "--repeat=1", "--cutoff=1"]
    done = subprocess.run(
        [sys.executable, "-m", "bench", "logs", log, *options], capture_output=True, text=True
    )
    heading, _, row, total = [line.strip("| ").split("|") for line in done.stdout.splitlines()[2:]]
    cells = {name.strip(): cell.strip() for name, cell in zip(heading, row, strict=True)}
    assert cells["Log"] == "shifts" and cells["kleaver"].startswith("≥")
    assert cells["Gain on kleaver"].startswith("≥") and "Peer" in cells and total[1:] == row[1:]


def test_a_variant_gets_its_options_and_each_run_its_memory():
    command = [sys.executable, "-m", "bench", "logs", ROOT / "examples/crc.kquery.xz", "--repeat=1"]
    done = subprocess.run([*command, "--variant=--jobs 2"], capture_output=True, text=True)
    heading, _, row, _ = done.stdout.splitlines()[2:]
    assert "Gain on --jobs 2" in heading and len(re.findall(r", [1-9][0-9]+ MB", row)) == 2
    refused = subprocess.run([*command, "--variant=--nonsense"], capture_output=True, text=True)
    assert refused.returncode == 2 and "exits with 2 on crc.kquery" in refused.stderr

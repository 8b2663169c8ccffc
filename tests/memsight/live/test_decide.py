"""The shim's slicing and recall, with no KLEE and no server. check_decide.c judges them by brute force."""

import subprocess
from pathlib import Path

import pytest
from harness import ROUNDS, program

from memsight.live.attaching import build

FILES = ("direct/decide", "direct/held", "direct/notes", "direct/recall", "direct/slice")
BELOW = ("buffer", "evaluate", "map", "model", "node", "support")
SANITIZERS = ["-UNDEBUG", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def explore(folder, programs, *flags):
    """How many questions were asked, how many reached the server, and how often all was forgotten."""
    sources = [Path(__file__).with_name("check_decide.c"), *(f"{build.SOURCES}/{n}.c" for n in FILES + BELOW)]
    command = [program("cc"), *build.flags(), "-w", "-O3", *flags, f"-iquote{build.SOURCES}", *sources]
    subprocess.run([*command, "-o", folder / "check"], check=True)
    done = subprocess.run([folder / "check", "0", str(programs * ROUNDS)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return map(int, done.stdout.split())


def test_answers_are_right(tmp_path):
    questions, requests, forgettings = explore(tmp_path, 150)
    assert requests and not forgettings
    assert ROUNDS > 1 or requests < 0.75 * questions  # A longer run is for answers alone.


def test_answers_are_right_with_tiny_budgets(tmp_path):
    questions, _, forgettings = explore(tmp_path, 150, "-DTINY_BUDGETS")
    assert 150 < forgettings < questions / 10  # Not at every question, though many a path is past the budget.


@pytest.mark.parametrize("flags", [[], ["-DTINY_BUDGETS"]])
def test_under_the_sanitizers_with_assertions(tmp_path, flags):
    _, requests, _ = explore(tmp_path, 15, "-O0", *SANITIZERS, *flags)
    assert requests > 100

import subprocess
import sys
from collections import Counter
from random import Random

import pytest
from bitcode import compiled
from harness import program
from planting import with_unsound_rule

from bench.processes import Cost
from bench.suite.fuzz import trial
from bench.suite.fuzz.generator import FAMILIES, around, computations, generate


def test_a_seed_gives_one_program_and_seeds_differ():
    assert generate(7) == generate(7)
    assert len({generate(seed).text for seed in range(50)}) == 50


@pytest.mark.parametrize("family", FAMILIES, ids=lambda path: path.stem)
def test_every_computation_is_valid_c(tmp_path, family):
    (tmp_path / "klee").mkdir()
    (tmp_path / "klee" / "klee.h").write_text("void klee_make_symbolic(void *, unsigned long, const char *);")
    for number, computation in enumerate(computations(family)):
        (tmp_path / f"{number}.c").write_text(around(computation, Random(number)))
    command = [program("cc"), "-fsyntax-only", "-Werror=implicit-function-declaration", f"-I{tmp_path}"]
    subprocess.run([*command, *tmp_path.glob("*.c")], check=True)


def exploration(paths=(b"0", b"1"), errors=(), status=0, cut_off=False):
    return trial.Exploration(Cost(0.1, 0.1, status, cut_off), Counter(paths), list(errors))


@pytest.mark.parametrize(
    ("ours", "judgement"),
    [
        (exploration(paths=[b"1", b"0"]), trial.AGREED),
        (exploration(paths=[b"0"]), trial.OTHER_PATHS),
        (exploration(paths=[b"0", b"11"]), trial.OTHER_PATHS),
        (exploration(errors=["a.c:1: divide by zero"]), trial.OTHER_PATHS),
        (exploration(status=1), trial.FAILED),
        (exploration(status=-9, cut_off=True), trial.SLOW),
    ],
)
def test_judgements(ours, judgement):
    assert trial.judge(exploration(), ours) == judgement


def test_a_planted_rule_is_found_and_kept(tmp_path):
    compiled(tmp_path, "probe", "")  # It skips the test where there is no KLEE.
    seed = next(seed for seed in range(1000) if "xorshift" in generate(seed).text)
    command = [sys.executable, "-m", "bench", "fuzz", f"--seed={seed}", "--count=1", "--patience=10"]
    command.append("--flag=--shortcuts=none")  # Else the shim answers, and no rule is applied.
    sound = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (sound.returncode, sound.stdout.splitlines()[-1]) == (0, "1 programs: 1 the same paths")
    planted = subprocess.run(command, cwd=tmp_path, capture_output=True, env=with_unsound_rule(tmp_path))
    assert planted.returncode == 1 and b"FAULT, other paths" in planted.stdout
    kept = {path.name.partition(".")[2] for path in (tmp_path / "fuzz-faults").iterdir()}
    assert kept == {"c", "txt", "kquery", "stock.kquery"}

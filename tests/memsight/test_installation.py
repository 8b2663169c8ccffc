"""A slow install is never silent."""

from importlib.machinery import EXTENSION_SUFFIXES

import pytest
from harness import run

from memsight import installation
from memsight.engine import native, scheduler

IS_COMPILED = native.is_built() and not scheduler.__file__.endswith(".py")
QUERY = "(query [] true)\n"


@pytest.mark.parametrize(
    ("compiled", "cure"),
    [([], "-dev`), then install"), (["scheduler"], "C compiler"), (["_kernel"], "without -e")],
)
def test_each_missing_part_has_its_cure(tmp_path, monkeypatch, compiled, cure):
    monkeypatch.setattr(installation, "_ENGINE", str(tmp_path))
    (tmp_path / "_kernel.cpython-27-other.so").touch()
    for module in compiled:
        (tmp_path / f"{module}{EXTENSION_SUFFIXES[0]}").touch()
    assert cure in installation.slowness()
    for module in ("_kernel", "scheduler"):
        (tmp_path / f"{module}{EXTENSION_SUFFIXES[0]}").touch()
    assert installation.slowness() is None


def test_people_are_told_and_programs_are_not():
    told = run("solvers").stdout, run("solve", stdin=QUERY).stderr, run("explain", "-", stdin=QUERY).stdout
    assert [text.count("slow install") for text in told] == [not IS_COMPILED] * 3
    for done in run("solve", "--format=jsonl", stdin=QUERY), run("smt", stdin="(check-sat)"):
        assert done.stdout and "slow install" not in done.stdout + done.stderr

"""What `make` checks before it builds, and what setup.py builds."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = f"python3.{sys.version_info.minor}"
NO_ENSUREPIP = "sys.modules['ensurepip'] = None"
NO_HEADERS = "sysconfig.get_config_vars().update(installed_base='nowhere')"


def python(folder, *arguments, **variables):
    environment = {**os.environ, "MEMSIGHT_BUILD": "", **variables}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def check(folder, *faults, **variables):
    script = f"runpy.run_path({str(ROOT / 'building/prerequisites.py')!r})"
    return python(folder, "-c", "\n".join(["import runpy, sys, sysconfig", *faults, script]), **variables)


def test_all_that_is_missing_is_named_at_once(tmp_path):
    result = check(tmp_path, NO_ENSUREPIP, NO_HEADERS, CC="no-such-compiler")
    assert result.returncode == 1
    assert f"apt install {PYTHON}-venv {PYTHON}-dev build-essential\n" in result.stderr
    assert "no-such-compiler" in result.stderr
    assert "MEMSIGHT_BUILD=pure" not in result.stderr  # It would not help.


def test_the_slow_install_must_be_asked_for(tmp_path):
    result = check(tmp_path, NO_HEADERS)
    assert result.returncode == 1
    assert "MEMSIGHT_BUILD=pure" in result.stderr
    assert check(tmp_path, NO_HEADERS, CC="no-such-compiler", MEMSIGHT_BUILD="pure").returncode == 0


@pytest.fixture
def kernel(tmp_path):
    """The C files of a project that has our setup.py and a tiny kernel."""
    pytest.importorskip("setuptools", "70.1")
    if not shutil.which("cc"):
        pytest.skip("no C compiler (cc) is installed")
    shutil.copy(ROOT / "setup.py", tmp_path)
    folder = tmp_path / "memsight/engine/kernel"
    folder.mkdir(parents=True)
    for name in ("a.c", "b.c", "shared.h"):
        (folder / name).write_text(f"int {name[0]};")
    return folder


def test_the_kernel_is_compiled_again_only_after_a_change(tmp_path, kernel):
    def compiles():
        result = python(tmp_path, "setup.py", "--quiet", "build_ext")
        assert result.returncode == 0
        return "compiled 2/2: b" in result.stdout

    assert compiles() and not compiles()
    os.utime(kernel / "shared.h", (0, 2**33))
    assert compiles()


@pytest.mark.parametrize(
    ("mode", "status", "says"), [("", 0, "run slower"), ("compiled", 1, "cannot compile")]
)
def test_a_failure_to_compile_leaves_no_binary(tmp_path, kernel, mode, status, says):
    (kernel / "b.c").write_text("#error")
    result = python(tmp_path, "setup.py", "--quiet", "build_ext", MEMSIGHT_BUILD=mode)
    assert result.returncode == status and says in result.stderr and not list(tmp_path.rglob("*.so"))


def test_each_pattern_of_compiled_modules_matches_one(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("setuptools", "70.1"), "setup", lambda **_: None)
    lists = runpy.run_path(str(ROOT / "setup.py"))
    assert [pattern for pattern in lists["HOT"] + lists["COLD"] if not any(ROOT.glob(pattern))] == []

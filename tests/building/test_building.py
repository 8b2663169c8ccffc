"""What `make` checks before it builds, and what it builds again."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = f"python3.{sys.version_info.minor}"
NO_ENSUREPIP = "sys.modules['ensurepip'] = None"
NO_HEADERS = "sysconfig.get_config_vars().update(installed_base='nowhere')"
FULL_DISK = "zipfile.ZipFile.extractall = lambda *_: sys.exit('No space left')"


def python(folder, code, **variables):
    environment = {**os.environ, "MEMSIGHT_BUILD": "", **variables}
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True
    )


def prepare(folder, *faults, **variables):
    script = f"runpy.run_path({str(ROOT / 'building/environment.py')!r}, run_name='__main__')"
    return python(folder, "\n".join(["import runpy, sys, sysconfig, zipfile", *faults, script]), **variables)


def test_all_that_is_missing_is_named_at_once(tmp_path):
    result = prepare(tmp_path, NO_ENSUREPIP, NO_HEADERS, CC="no-such-compiler")
    assert result.returncode == 1
    assert f"apt install {PYTHON}-venv {PYTHON}-dev build-essential\n" in result.stderr
    assert "no-such-compiler" in result.stderr
    assert "MEMSIGHT_BUILD=pure" not in result.stderr  # It would not help.
    assert not (tmp_path / ".venv").exists()


def test_the_slow_install_must_be_asked_for(tmp_path):
    result = prepare(tmp_path, NO_HEADERS)
    assert result.returncode == 1
    assert "MEMSIGHT_BUILD=pure" in result.stderr
    assert prepare(tmp_path, NO_HEADERS, CC="no-such-compiler", MEMSIGHT_BUILD="pure").returncode == 0


def test_a_half_made_environment_is_made_again(tmp_path):
    assert "No space left" in prepare(tmp_path, FULL_DISK, MEMSIGHT_BUILD="pure").stderr
    assert prepare(tmp_path, MEMSIGHT_BUILD="pure").returncode == 0
    version = subprocess.check_output(
        [tmp_path / ".venv/bin/pip", "--version"], env={"PATH": os.defpath}, text=True
    )
    assert str(tmp_path) in version


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_only_a_unit_whose_inputs_changed_is_compiled_again(tmp_path):
    def compiled(code="int b;", flag="-O0", included="old"):
        units = f"[Unit('a', 'int a;', ()), Unit('b', {code!r}, ({flag!r},), {included!r})]"
        script = f"from building.compiler import *; compile_units(['cc'], [], {units})"
        result = python(tmp_path, script, PYTHONPATH=str(ROOT))
        assert result.returncode == 0
        return sorted(re.findall(r"compiling \d/\d: (\w)", result.stdout))

    assert compiled() == ["a", "b"]
    assert compiled() == []
    for change in [{"code": "int c;"}, {"flag": "-O1"}, {"included": "new"}]:
        compiled()
        assert compiled(**change) == ["b"]


def test_the_list_of_the_hottest_functions_has_not_gone_stale():
    paths = [
        path for package in ("memsight", "parsers", "rewriter") for path in (ROOT / package).rglob("*.py")
    ]
    defined = {
        (path.stem, name) for path in paths for name in re.findall(r"(?:def|class) (\w+)", path.read_text())
    }
    listed = re.findall(r"^CPy(?:Def|Py)_(.*)", (ROOT / "building/hottest.txt").read_text(), re.MULTILINE)
    stale = [
        symbol
        for symbol in listed
        if not any(symbol.endswith(f"___{name}") and f"{module}___" in symbol for module, name in defined)
    ]
    assert len(stale) < len(listed) / 10, stale

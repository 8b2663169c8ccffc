"""A user's own module with the name of one of our packages."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("name", ["parsers.py", "backends/__init__.py", "rewriter.py"])
def test_the_file_that_is_in_the_way_is_named(tmp_path, name):
    own = tmp_path / name
    own.parent.mkdir(exist_ok=True)
    own.write_text("MINE = 1\n")
    (tmp_path / "script.py").write_text("import memsight\nlist(memsight.solve_text('(query [] false)'))\n")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    last = done.stderr.splitlines()[-1]
    assert last.startswith("ImportError") and str(tmp_path / name.split("/")[0]) in last and "ename" in last

"""Programs that no solver finishes unless the rules see what they spell out. They need KLEE on the PATH."""

import pytest
from harness import DATA, MEMSIGHT

from bench.suite.lab import Lab
from memsight import UsageError


@pytest.mark.parametrize(("name", "paths"), [("decimal-digits", 19), ("switch-timeout", 1)])
def test_every_path_completes_with_no_error(tmp_path, name, paths):
    try:
        lab = Lab(tmp_path, MEMSIGHT[0])
    except UsageError as error:
        pytest.skip(str(error))
    end = lab.run([*lab.ours, "--timeout=5"], lab.compile(DATA / "programs" / f"{name}.c"), cutoff=60)
    assert not end.cut_off and not list(lab.output.glob("*.err"))
    assert f"done: completed paths = {paths}\n" in (lab.output / "info").read_text()

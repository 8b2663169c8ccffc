import shutil

import pytest

from bench.suite.angr_explore import PROGRAMS, compiled


@pytest.fixture(scope="session")
def angr():
    return pytest.importorskip("angr", reason="angr is not installed (it needs Python 3.12)")


@pytest.fixture(scope="session")
def build(angr, tmp_path_factory):
    """Compiles one of the benchmark's programs by name, or else the given source."""
    if shutil.which("cc") is None:
        pytest.skip("no C compiler (cc) is installed")
    folder = tmp_path_factory.mktemp("programs")

    def binary(name, source=None):
        if (folder / name).exists():
            return folder / name
        if source is None:
            return compiled(PROGRAMS / f"{name}.c", folder)
        (folder / f"{name}.c").write_text(source)
        return compiled(folder / f"{name}.c", folder)

    return binary


@pytest.fixture
def always():
    """Whether a condition holds for every input of a state, of which there must be some."""
    return lambda state, condition: (
        state.satisfiable() and not state.satisfiable(extra_constraints=[~condition])
    )

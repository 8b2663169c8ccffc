"""C programs as bitcode for the KLEE on the PATH."""

import pytest
from harness import MEMSIGHT

from bench.suite.lab import Lab
from memsight import UsageError


def compiled(folder, name, text):
    """`folder` gets NAME.c and NAME.bc. The test is skipped without KLEE and its clang."""
    try:
        lab = Lab(folder, MEMSIGHT[0])
    except UsageError as error:
        pytest.skip(str(error))
    (folder / f"{name}.c").write_text(f"#include <klee/klee.h>\n{text}")
    return lab.compile(folder / f"{name}.c")

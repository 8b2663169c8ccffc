"""import-linter cannot see C, so this holds the kernel's files free of circles."""

import re
from graphlib import TopologicalSorter

from harness import ROOT


def test_no_file_of_the_kernel_includes_itself_through_others():
    """A `.c` file and its header count as one, so a circle of calls shows too."""
    uses = {}
    for path in (ROOT / "memsight/engine/kernel").glob("*.[ch]"):
        included = set(re.findall(r'#include "(\w+)\.h"', path.read_text()))
        uses.setdefault(path.stem, set()).update(included - {path.stem})
    order = list(TopologicalSorter(uses).static_order())  # It raises CycleError, which names the files.
    assert order[-1] == "module"

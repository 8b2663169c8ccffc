"""A KLEE with no assertions shifts formulas, and builds the shift from the width that the shim gives them."""

import subprocess

from shim_driver import compile_c

from memsight.live.attaching import build

PROGRAM = """
#include "stp/stp.h"
int main(void) { return vc_getBVLength(0, vc_trueExpr(0)); }
"""


def test_a_formula_is_one_bit_wide_through_stp(tmp_path):
    sources = [f"{build.SOURCES}/{name}.c" for name in ("stp/terms", "node", "buffer", "support")]
    program = compile_c(tmp_path / "width", PROGRAM, "-D_GNU_SOURCE", f"-iquote{build.SOURCES}", *sources)
    assert subprocess.run([program]).returncode == 1

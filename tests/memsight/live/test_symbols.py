"""The shim finds KLEE's symbols by name. Here a small program looks up its own."""

import subprocess

import pytest
from harness import program
from shim_driver import compile_c

from memsight.live.attaching import build

PROGRAM = """
#include <stdio.h>
#include "direct/symbols.h"
static char table[40], longer_table[8], twice;
int main(int count, char **words) {
  KleeSymbol wanted[] = {{"table", true}, {"main", true}, {words[1], count > 2}};
  bool is_found = find_symbols(wanted, COUNT(wanted));
  bool are_right = wanted[0].address == table && wanted[0].size == 40 && wanted[1].address == main;
  printf("%d %d %d", is_found, are_right, wanted[2].address != NULL);
}
"""


def built(folder, *flags):
    (folder / "other.c").write_text("static char twice;")
    sources = [f"{build.SOURCES}/{name}.c" for name in ("direct/symbols", "redirect", "support")]
    flags = ["-D_GNU_SOURCE", f"-iquote{build.SOURCES}", *flags]
    return compile_c(folder / "program", PROGRAM, *flags, *sources, folder / "other.c", "-ldl")


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-fuse-ld=gold", "-Wl,--emit-relocs"]])
def test_a_symbol_is_found_only_by_its_own_name(tmp_path, flags):
    """With --emit-relocs, gold gives addresses to nameless symbols."""
    if "-fuse-ld=gold" in flags:
        program("ld.gold")
    path = built(tmp_path, *flags)
    assert subprocess.check_output([path, "longer_table", "required"]) == b"1 1 1"
    for missing in ("absent", "er_table", "twice", "printf"):
        assert subprocess.check_output([path, missing]) == b"1 1 0"
        assert subprocess.check_output([path, missing, "required"]) == b"0 1 0"


def test_a_stripped_program_has_none(tmp_path):
    assert subprocess.check_output([built(tmp_path, "-s"), "longer_table"]) == b"0 0 0"

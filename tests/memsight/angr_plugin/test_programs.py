"""Compiled C programs, explored on MemSight memory and checked against the processor and angr's settings."""

import ctypes
import subprocess

import pytest

from bench.suite.angr_explore import PROGRAMS, explore, returned, start


def results(states):
    return {value for state in states for value in state.solver.eval_upto(returned(state), 16)}


def paths(states):
    return {tuple(state.history.bbl_addrs) for state in states}


def assert_native_run_agrees(source, states, folder):
    """For each result of each path, an input that the solver offers gives that result on the processor."""
    subprocess.run(["cc", "-O0", "-shared", "-fPIC", "-o", folder / "native.so", source], check=True)
    for state in states:
        for value in state.solver.eval_upto(returned(state), 16):
            i, j = state.globals["arguments"]
            both = state.solver.eval(i.concat(j), extra_constraints=[returned(state) == value])
            assert run_natively(folder / "native.so", both >> 32, both & 0xFFFFFFFF) == value


def run_natively(library, i, j):
    copy = library.with_name(f"native-{i}-{j}.so")  # A new file, for fresh globals.
    if not copy.exists():
        copy.write_bytes(library.read_bytes())
    return ctypes.CDLL(str(copy)).run(ctypes.c_uint(i), ctypes.c_uint(j))


@pytest.mark.parametrize(("name", "count"), [("indices", 4), ("table", 5), ("vla", 4), ("wide", 5)])
def test_it_finds_every_result_and_the_default_does_not(build, tmp_path, name, count):
    found, default = (explore(start(build(name), setting)) for setting in ("memsight", "partial"))
    assert results(found) == set(range(count))
    assert paths(default) < paths(found)
    assert_native_run_agrees(PROGRAMS / f"{name}.c", found, tmp_path)


@pytest.mark.parametrize(
    ("name", "smaller"),
    [
        ("indices", {}),
        ("vla", {"65536": "12", "40000": "8"}),
        ("wide", {"256 * 1024": "32", "200000": "20", "1000": "10"}),
    ],
)
def test_it_finds_the_paths_of_the_full_setting_at_a_size_where_that_finishes(build, name, smaller):
    source = (PROGRAMS / f"{name}.c").read_text()
    for size, replacement in smaller.items():
        source = source.replace(size, replacement)
    found, full = (
        explore(start(build(f"small_{name}", source), setting)) for setting in ("memsight", "full")
    )
    assert paths(found) == paths(full)


def test_without_symbolic_pointers_it_is_the_default_memory(build):
    found = explore(start(build("plain"), "memsight"))
    assert results(found) == {0, 1, 2, 3}
    assert all(state.memory.overlay.contents.is_empty() for state in found)


LIBC = r"""
#include <stdlib.h>
#include <string.h>

int run(unsigned i, unsigned j)
{
    if (i > 20 || j > 20)
        return 0;
    char *text = calloc(64, 1), copy[8];
    memset(text, 'a', 24);
    strcpy(text + i, "bc");
    memset(text + 32 + i, 'z', j);
    memcpy(copy, text + j, 4);
    if (strlen(text) == 9 && copy[1] == 'c')
        return 1;
    if (memcmp(copy, "aabc", 4) == 0)
        return 2;
    if (text[40] == 'z' && text[41] == 0)
        return 3;
    return 4;
}
"""


def test_libc_summaries_follow_symbolic_pointers_and_sizes(build, tmp_path):
    binary = build("libc", LIBC)
    found = explore(start(binary, "memsight"))
    assert results(found) == {0, 1, 2, 3, 4}
    assert_native_run_agrees(binary.with_suffix(".c"), found, tmp_path)


BRANCHES = r"""
int run(unsigned i, unsigned j)
{
    char cells[16] = {0};
    int count = 0;
    for (int bit = 0; bit < 6; bit++)
        if (i >> bit & 1)
            cells[(j + bit) & 15] = 1;
    for (int at = 0; at < 4; at++)
        count += cells[at];
    return count;
}
"""


def test_veritesting_merges_paths_and_keeps_their_writes(build, tmp_path):
    binary = build("branches", BRANCHES)
    found = explore(start(binary, "memsight"), veritesting=True)
    assert len(found) < 2**6 / 4
    assert results(found) == {0, 1, 2, 3, 4}
    assert_native_run_agrees(binary.with_suffix(".c"), found, tmp_path)

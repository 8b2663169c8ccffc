"""KLEE's Z3 back end, played by a driver that is linked to the real Z3."""

import subprocess
from pathlib import Path

import pytest
import z3
from harness import program, run
from serving import SEMIPRIME

Z3 = Path(z3.__file__).parent
DRIVER = Path(__file__).with_name("z3_driver.c")


def build(folder, *macros, driver=DRIVER):
    if not (Z3 / "include" / "z3.h").exists():
        pytest.skip("this z3-solver has no headers")
    flags = ["-w", "-D_GNU_SOURCE", f"-I{Z3}/include", *(f"-D{macro}" for macro in macros)]
    libraries = [f"-L{Z3}/lib", f"-Wl,-rpath,{Z3}/lib", "-lz3", "-ldl"]
    subprocess.run([program("cc"), *flags, driver, *libraries, "-o", folder / "klee"], check=True)
    return folder / "klee"


def test_tables_limits_memory_and_the_real_z3_beside_us(tmp_path):
    klee = build(tmp_path, f"SEMIPRIME={SEMIPRIME}ul")
    done = run("klee", "--klee", klee, "--record", tmp_path / "log", "--max-solver-time=1s", "a.bc")
    *lines, others, hard = done.stdout.splitlines()[2:]
    assert lines[:4] == ["lookup 2", "lookup -1", "past the end 1", "shifted bit 7"]
    assert lines[4:] == ["level 1", "second context true"]
    assert "libz3.so" in others and hard == "hard -2" and "3 sat, 281 unsat, 1 timed out" in done.stderr
    assert "array table_1[4] : w32 -> w8 = [0 10 20 30]" in (tmp_path / "log").read_text()


def test_whole_terms_have_the_values_that_z3_gives_them(tmp_path):
    klee = build(tmp_path, driver=DRIVER.with_name("z3_values_driver.c"))
    assert run("klee", "--klee", klee, "a.bc").stdout.splitlines() == ["3240 of 3240 agree"] * 2


def test_a_static_stp_is_passed_over_with_a_note(tmp_path):
    klee = build(tmp_path, 'ALSO=return !puts("Using STP solver backend")')
    done = run("klee", "--klee", klee, "a.bc")
    assert "--solver-backend=z3" in done.stdout.split() and "so it is attached through Z3" in done.stderr
    for option, cause in [
        ("--solver-backend=stp", "drop that option"),
        ("--debug-z3-validate-models", "use --debug-assignment-validating-solver"),
    ]:
        done = run("klee", "--klee", klee, option, "a.bc")
        assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_kleef_is_refused_by_name_and_not_told_to_record_a_log(tmp_path):
    klee = build(tmp_path, 'ALSO=puts("KLEEF 3.1 (https://toolchain-labs.com/projects/kleef.html)")')
    done = run("klee", "--klee", klee, "a.bc")
    assert (done.returncode, done.stdout) == (2, "") and "it is KLEEF" in done.stderr
    assert "record a log" not in done.stderr and "it is KLEEF" in run("solvers", "--klee", klee).stdout


def test_a_function_that_the_shim_lacks_is_named_before_klee_starts(tmp_path):
    done = run("klee", "--klee", build(tmp_path, "ALSO=Z3_mk_fpa_sort_32(z3)"), "a.bc")
    assert (done.returncode, done.stdout) == (2, "") and "(Z3_mk_fpa_sort_32)" in done.stderr

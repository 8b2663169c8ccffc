"""The shim in the place of KLEE's rewriting, and with the kernel in it. These need KLEE and its clang."""

import subprocess

import pytest
from harness import MEMSIGHT, ROOT, program, run
from shim_runs import record, with_changed_shim

from bench.suite.lab import Lab
from bench.suite.proof import explore
from memsight import UsageError

SOURCE = ROOT / "tests/data/live/equalities.c"
CHECKING = ["env", "MEMSIGHT_CHECK=rewriting"]


@pytest.fixture
def lab(tmp_path):
    try:
        return Lab(tmp_path, MEMSIGHT[0])
    except UsageError as error:
        pytest.skip(str(error))


def paths(lab):
    """The constraints of each, as KLEE prints them."""
    return sorted(path.read_text() for path in lab.output.glob("test*.kquery"))


@pytest.mark.parametrize(
    "option",
    ["--search=dfs", "--rewrite-equalities=false", "--simplify-sym-indices", "--use-constant-arrays=false"],
)
def test_each_path_has_stocks_constraints(lab, option):
    bitcode, options = lab.compile(SOURCE), ["--write-kqueries", "--search=dfs", option]
    lab.run([*lab.stock, *dict.fromkeys(options)], bitcode)
    expected = paths(lab)
    for prefix in ([], CHECKING):
        lab.run([*prefix, *lab.ours, *dict.fromkeys(options)], bitcode)
        rewriting = record(lab)["rewriting"]
        assert paths(lab) == expected and len(expected) > 20
        assert rewriting["by"] == "memsight" and (rewriting["compared"] == rewriting["calls"]) == bool(prefix)


def test_klees_own_code_takes_over_if_it_differs(lab):
    """We cannot change KLEE's rewriting, so this changes ours."""
    bitcode = lab.compile(SOURCE)
    changed = with_changed_shim(lab, "direct/substitute.c", "settings.rewrites_equalities &&", "false &&")
    assert explore(lab, changed, bitcode, 0) == explore(lab, lab.stock, bitcode, 0)
    assert "its own code goes on" in lab.run(changed, bitcode).errors
    assert record(lab)["rewriting"]["by"] == "memsight, then klee"


def test_klee_rewrites_by_itself_if_it_keeps_its_chain(lab):
    lab.run([*lab.ours, "--use-cex-cache=true"], lab.compile(SOURCE))
    assert record(lab)["rewriting"] == {"by": "klee", "calls": 0, "compared": 0, "seconds": 0}


def test_what_the_kernel_settles_is_counted_recorded_and_verified(lab):
    bitcode, log = lab.compile(SOURCE), lab.folder / "log"
    lab.run([*lab.ours, f"--record={log}"], bitcode)
    queries, by_kernel = record(lab)["queries"], record(lab)["chain"]["by_kernel"]
    assert 0 < by_kernel < queries  # The wide values go to the server.
    assert f"{queries} agree" in run("solve", "--check", "--quiet", "--shortcuts=none", log).stderr
    for mode in ("--verify", "--verify-budget=60"):
        lab.run([*lab.ours, mode], bitcode)
        assert record(lab)["chain"]["by_kernel"]
        assert record(lab)["verification"]["confirmed"] == record(lab)["results"]["unsat"] > 0


def test_the_kernel_obeys_the_shortcuts(lab):
    lab.run([*lab.ours, "--shortcuts=split,cache"], lab.compile(SOURCE))
    assert record(lab)["queries"] and not record(lab)["chain"]["by_kernel"]


def test_verifying_catches_a_wrong_unsat_of_the_kernel(lab):
    bitcode = lab.compile(SOURCE)
    changed = with_changed_shim(lab, "direct/local.c", "[OP_WRITE] =", "[OP_ADD] = KERNEL_AND, [OP_WRITE] =")
    done = subprocess.run(lab.command([*changed, "--verify"], bitcode), capture_output=True, text=True)
    assert done.returncode == 1 and "but it is sat" in done.stderr and record(lab)["verification"]["disputed"]


def test_under_the_sanitizers_with_tiny_budgets(lab):
    libraries = [f"-print-file-name={name}" for name in ("libasan.so", "libstdc++.so.6")]
    runtime = [subprocess.check_output([program("cc"), option], text=True).strip() for option in libraries]
    if "/" not in runtime[0]:
        pytest.skip("this compiler has no shared ASan")
    variables = {
        "CFLAGS": "-O0 -g -UNDEBUG -fsanitize=address,undefined -fno-sanitize-recover=all -DTINY_BUDGETS",
        "XDG_CACHE_HOME": lab.folder,
        "LD_PRELOAD": " ".join(runtime),
        "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0",
    }
    sanitized = [*CHECKING, *(f"{name}={value}" for name, value in variables.items()), *lab.ours]
    bitcode = lab.compile(SOURCE)
    assert explore(lab, lab.stock, bitcode, 0) == explore(lab, sanitized, bitcode, 0)
    assert record(lab)["rewriting"]["by"] == "memsight" and record(lab)["chain"]["by_kernel"]

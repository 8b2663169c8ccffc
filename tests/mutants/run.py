"""`make mutants`: would the tests notice a slip in the code on which `unsat` rests?

Each mutant meets the quick tests of its file. One that passes them meets the same tests on more random cases.
If it fails there, it changes an answer and was missed. The rest are listed: most only lose precision.

It is our own, because it must mutate C too, and fork each run from a warm process to save its start-up.
"""

import argparse
import importlib
import os
import resource
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from mutations import mutants

ROOT = Path(__file__).resolve().parents[2]
KERNEL = "memsight/engine/kernel"
PIPELINE, METHODS = "tests/rewriter/test_pipeline.py", "tests/memsight/engine/methods"
ENCODING = f"{PIPELINE}::test_an_encoding_has_the_models_of_the_query_and_no_others"
LOADS, RULES = "tests/rewriter/encode/test_loads.py", "tests/rewriter/simplify/test_rules.py"
GATE_TESTS = ["tests/memsight/engine/kernel/test_kernel_ranges.py"]
SEARCH_TESTS = ["tests/memsight/engine/kernel/test_kernel.py"]
SEARCHES = ("graph", "problem", "reads", "propagate", "branch", "plan", "sweep")
ENCODERS = ("encoder", "tables", "tree", "chain", "runs", "translate")
PASSES = "tests/memsight/engine/passes/test_array_passes.py"
ARRAY_PASSES = ("stated_tables", "array_equality", "narrowing", "encoding")
SESSIONS = ["tests/memsight/engine/paths", "tests/memsight/engine/test_related_queries.py"]
DEFINITIONS = "tests/memsight/engine/paths/test_definitions.py"
SHIM_TESTS = ["tests/memsight/live/test_decide.py", "-k", "answers_are_right"]
TESTS = {
    "memsight/engine/paths/[a-z]*.py": SESSIONS,
    "memsight/engine/methods/byte_domains.py": SESSIONS,
    "memsight/engine/scheduler.py": ["tests/memsight/engine/test_witnessed.py", *SESSIONS],
    "memsight/engine/checker.py": ["tests/memsight/engine/test_checker.py", DEFINITIONS],
    "rewriter/simplify/simplifier.py": [PIPELINE, "tests/rewriter/analysis/test_ranges.py"],
    "rewriter/memory/stores.py": [ENCODING, LOADS],
    "rewriter/analysis/ranges.py": ["tests/rewriter/analysis/test_ranges.py"],
    "rewriter/simplify/bounds.py": [
        "tests/rewriter/simplify/test_bounds.py",
        f"{PIPELINE}::test_bounds_hold_in_a_model",
    ],
    "rewriter/simplify/narrowing.py": [PIPELINE, "-k", "narrow"],
    "rewriter/simplify/rules/[!e_]*.py": [RULES, "-k", "near_misses or each_firing"],
    "rewriter/simplify/rules/early.py": ["tests/rewriter/simplify/test_early_rules.py"],
    "rewriter/encode/loads.py": [
        ENCODING,
        LOADS,
        "-k",
        "an_encoding or goes_through",
    ],
    **{f"rewriter/encode/{name}.py": ["tests/rewriter/encode/test_encoders.py"] for name in ENCODERS},
    "rewriter/encode/integers.py": ["tests/rewriter/encode/test_integers.py"],
    "rewriter/encode/extensionality.py": [PASSES],
    "rewriter/encode/implicit_writes.py": [ENCODING, LOADS, "-k", "an_encoding or outlive or auto_leaves"],
    "memsight/engine/methods/linear_system.py": [
        f"{METHODS}/test_linear.py::test_elimination_agrees_with_brute_force"
    ],
    "memsight/engine/methods/linear.py": [f"{METHODS}/test_linear.py"],
    "memsight/engine/methods/congruences.py": [METHODS, "-k", "linear or knapsack"],
    "memsight/engine/methods/knapsack.py": [f"{METHODS}/test_knapsack.py"],
    "memsight/engine/methods/lattice.py": [f"{METHODS}/test_knapsack.py", "-k", "ball"],
    "memsight/engine/methods/equal_hashes.py": [f"{METHODS}/test_equal_hashes.py"],
    "memsight/engine/methods/identities.py": [f"{METHODS}/test_identities.py"],
    "rewriter/simplify/polynomials.py": ["tests/rewriter/simplify/test_polynomials.py"],
    "rewriter/simplify/fixed_bits.py": ["tests/rewriter/simplify/test_fixed_bits.py"],
    "memsight/engine/passes/fixed_inputs.py": ["tests/memsight/engine/passes/test_fixed_inputs.py"],
    "memsight/engine/passes/free_terms.py": ["tests/memsight/engine/passes/test_free_terms.py"],
    **{f"memsight/engine/passes/{name}.py": [PASSES] for name in ARRAY_PASSES},
    "parsers/smtlib/tables.py": ["tests/parsers/smtlib/test_smtlib.py", PASSES],
    **{f"{KERNEL}/{name}.c": GATE_TESTS for name in ("range", "forward", "backward", "domains")},
    **{f"{KERNEL}/{name}.c": SEARCH_TESTS for name in SEARCHES},
    f"{KERNEL}/order.c": ["tests/memsight/engine/kernel/test_order.py"],
    **{f"memsight/live/shim/direct/{name}.c": SHIM_TESTS for name in ("notes", "slice", "recall", "decide")},
    "memsight/live/shim/direct/local.c": ["tests/memsight/live/test_local.py"],
}
CPU_SECONDS = 10  # for each round
MEGABYTES = 2000
KILLED, MISSED, SURVIVED, INVALID = "killed", "MISSED", "survived", "invalid"


def passes(tests, rounds):
    child = os.fork()
    if child:
        return os.waitpid(child, 0)[1] == 0
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS * rounds,) * 2)
    resource.setrlimit(resource.RLIMIT_AS, (MEGABYTES << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.environ["MEMSIGHT_FUZZ"] = str(rounds)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os._exit(pytest.main(["-x", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", *tests]))


def build_kernel(sources):
    flags = ["-O1", "-fPIC", "-w", f"-I{sysconfig.get_path('include')}"]
    library = f"{KERNEL}/../_kernel{sysconfig.get_config_var('EXT_SUFFIX')}"
    if subprocess.run(["cc", "-c", *flags, *sources], capture_output=True).returncode:
        return False
    return subprocess.run(["cc", "-shared", *Path().glob("*.o"), "-o", library]).returncode == 0


def install(path, source):
    """False if it does not compile."""
    path.write_text(source)
    if path.suffix == ".c":
        return not path.is_relative_to(KERNEL) or build_kernel([path])  # The shim's tests compile it.
    Path(importlib.util.cache_from_source(path)).unlink(missing_ok=True)
    try:
        return bool(compile(source, path, "exec"))
    except SyntaxError:
        return False


def judge(path, mutant, tests, rounds):
    if not install(path, mutant.source):
        return INVALID
    if not passes(tests, 1):
        return KILLED
    return SURVIVED if rounds == 1 or passes(tests, rounds) else MISSED


def mutate(path, tests, rounds, names):
    original, counts = path.read_text(), Counter()
    chosen = [each for each in mutants(original) if any(name in f"{path}:{each.line}:" for name in names)]
    if not chosen:
        return counts
    if not passes(tests, 1):
        sys.exit(f"the tests of {path} fail with no mutant")
    for mutant in chosen:
        fate = judge(path, mutant, tests, rounds)
        counts[fate] += 1
        if fate in (MISSED, SURVIVED):
            print(f"{fate} {path}:{mutant.line}\n  - {mutant.before}\n  + {mutant.after}", flush=True)
    install(path, original)
    print(f"{path}: {dict(counts)}", flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="only the places that hold one of these, such as bounds.py:40:"
    )
    parser.add_argument("--rounds", type=int, default=4, help="how much longer a survivor is tested")
    arguments = parser.parse_args()
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sys.dont_write_bytecode = False
    for heavy in ("z3", "hypothesis"):
        importlib.import_module(heavy)
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        ignored = shutil.ignore_patterns(".*", "*.so", "__pycache__", "build", "dist")
        os.chdir(shutil.copytree(ROOT, f"{folder}/copy", ignore=ignored))
        sys.path.insert(0, os.getcwd())
        build_kernel(Path(KERNEL).glob("*.c"))
        for pattern, tests in TESTS.items():
            for path in sorted(Path().glob(pattern)) or sys.exit(f"no file matches {pattern}"):
                counts += mutate(path, tests, arguments.rounds, arguments.names or [""])
    print(f"in all: {dict(counts)}")
    return 1 if counts[MISSED] else 0


if __name__ == "__main__":
    sys.exit(main())

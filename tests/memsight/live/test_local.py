"""The kernel in the shim, with no KLEE and no server. check_local.c judges it by brute force, under ASan."""

import resource
import subprocess
from pathlib import Path
from random import Random

import pytest
from harness import ROUNDS, program
from small_thresholds import drawn

from memsight.live.attaching import build
from memsight.live.running.servers import kernel_settings
from memsight.options import IN_KERNEL, Options

FILES = ("direct/held", "direct/local", "buffer", "evaluate", "map", "model", "node", "support")
SANITIZERS = ["-O1", "-UNDEBUG", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    path = tmp_path_factory.mktemp("local") / "check"
    kernel = [source for source in build.source_files(".c") if Path(source).parent.name == "kernel"]
    sources = [Path(__file__).with_name("check_local.c"), *(f"{build.SOURCES}/{n}.c" for n in FILES), *kernel]
    # `make mutants` limits the address space, and ASan cannot start under a limit.
    is_limited = resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY
    flags = [*build.flags(), "-w", *(["-O0"] if is_limited else SANITIZERS), f"-iquote{build.SOURCES}"]
    subprocess.run([program("cc"), *flags, *sources, "-o", path], check=True)
    return path


def outcomes(checker, seeds, shortcuts="all"):
    """How many queries were sat, unsat and left to the server."""
    settings = kernel_settings(Options(shortcuts=shortcuts))
    command = [checker, str(seeds * ROUNDS), settings["kernel_methods"], settings["thresholds"]]
    done = subprocess.run(command, capture_output=True, text=True, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert done.returncode == 0, done.stdout + done.stderr
    return list(map(int, done.stdout.split()))


def test_it_settles_most_queries_rightly_with_any_methods_and_thresholds(checker):
    sat, unsat, left = outcomes(checker, 400)
    assert min(sat, unsat) > 3 * left
    for name in IN_KERNEL:
        assert outcomes(checker, 60, name)[0] > 60
    for seed in range(8):
        with drawn(Random(seed)):
            outcomes(checker, 60)

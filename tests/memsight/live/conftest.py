import subprocess
from pathlib import Path

import pytest
from harness import program
from shim_driver import compile_c

from memsight.live.attaching import attach, build

DRIVER = Path(__file__).with_name("driver.c")
SANITIZERS = ["-O1", "-g", "-UNDEBUG", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="session")
def compile_driver(tmp_path_factory):
    def compile_with(*arguments, name="driver"):
        path = tmp_path_factory.mktemp("driver") / name
        command = [
            program("cc"),
            *build.flags(),
            "-Werror",  # Here alone: a newer compiler's warning must not stop a user.
            f"-iquote{build.SOURCES}",
            DRIVER,
            *arguments,
            "-o",
            path,
            "-ldl",
        ]
        subprocess.run(command, check=True)
        return path

    return compile_with


@pytest.fixture(scope="session")
def sanitized(compile_driver):
    """The command of a driver with the shim in it, under ASan and UBSan."""
    return [compile_driver(*SANITIZERS, *build.source_files(".c"))]


@pytest.fixture(scope="session")
def libstp(tmp_path_factory):
    """An STP that only aborts."""
    names = [*attach.shim_functions("stp"), "vc_new"]
    text = "".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in names)
    return compile_c(tmp_path_factory.mktemp("stp") / "libstp.so", text, "-shared", "-fPIC")


@pytest.fixture(scope="session")
def klee(compile_driver, libstp):
    return compile_driver("-O0", libstp, name="klee")


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """LD_PRELOAD cannot name this folder as it is."""
    return tmp_path_factory.mktemp("cache") / "a b:c"


@pytest.fixture(autouse=True)
def own_cache(cache, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))

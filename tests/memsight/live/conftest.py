import subprocess
from pathlib import Path

import pytest
from harness import program

from memsight.live import build

DRIVER = Path(__file__).with_name("driver.c")
SANITIZERS = ["-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="session")
def compile_driver(tmp_path_factory):
    def compile_with(*arguments, name="driver"):
        path = tmp_path_factory.mktemp("driver") / name
        command = [
            program("cc"),
            *build.flags(),
            "-Werror",  # Here alone: a newer compiler's warning must not stop a user.
            f"-I{build.SOURCES}",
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
def cache(tmp_path_factory):
    """LD_PRELOAD cannot name this folder as it is."""
    return tmp_path_factory.mktemp("cache") / "a b:c"


@pytest.fixture(autouse=True)
def own_cache(cache, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))

import subprocess
import sys
from pathlib import Path

import pytest
from harness import program


def _runner(command, folder):
    def run(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        done = subprocess.run(
            [command, *map(str, arguments)], input=data, capture_output=True, timeout=120, cwd=folder
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode(errors="replace")
        assert "Traceback" not in done.stderr and "internal error" not in done.stderr
        return done

    return run


@pytest.fixture
def ours(tmp_path):
    return _runner(Path(sys.executable).with_name("memsight-kleaver"), tmp_path)


@pytest.fixture
def real(tmp_path):
    return _runner(program("kleaver"), tmp_path)

"""What many tests need: running the pipeline and the command, and finding what may be absent."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from backends import registry
from memsight.engine import native
from memsight.engine.portfolio.portfolio import Portfolio
from memsight.engine.session import Session
from memsight.engine.stage import Tools
from memsight.engine.tally import Tally
from memsight.options import Options
from parsers.splitting import split_text
from parsers.text.limits import Limits
from parsers.text.units import Unit

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
SHARED = ROOT.parent / "shared"
MEMSIGHT = [str(Path(sys.executable).with_name("memsight"))]
# How many times over the seeded testers run: `make fuzz` raises it.
ROUNDS = int(os.environ.get("MEMSIGHT_FUZZ", "1"))

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
needs_kernel = pytest.mark.skipif(not native.is_built(), reason="the C kernel is not built")
SOLVERS = [
    pytest.param(name, marks=pytest.mark.skipif(not registry.locate(name), reason=f"{name} is not installed"))
    for name in registry.SOLVERS
]


def program(name):
    path = shutil.which(name, path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    return path or pytest.skip(f"{name} is not on the PATH")


def shared_files(*patterns):
    files = sorted(path for pattern in patterns for path in SHARED.glob(pattern))
    absent = pytest.param(None, marks=pytest.mark.skip(reason="../shared is absent"))
    return [pytest.param(path, id=str(path.relative_to(SHARED))) for path in files] or [absent]


def events(text, **limits):
    return list(split_text(text, "q", Limits(**limits), recorded=True))


def units(text):
    return [event for event in events(text) if isinstance(event, Unit)]


def answers(text, **options):
    """In this process, with no worker."""
    session = Session(Options(**options))
    try:
        found = []
        for unit in units(text):
            session.tidy()
            found.append(session.answer(unit))
            session.verify(unit, found[-1])
            found[-1].recorded = unit.recorded
        return found
    finally:
        session.close()


def tools_for(rewriter):
    """For a pass or a method by itself. They have no solver."""
    return Tools(rewriter, Portfolio([]), Tally())


def results(text, **options):
    return [answer.result for answer in answers(text, **options)]


def run(*arguments, stdin="", **keywords):
    data = stdin.encode() if isinstance(stdin, str) else stdin
    command = [*MEMSIGHT, *map(str, arguments)]
    done = subprocess.run(command, input=data, capture_output=True, timeout=120, **keywords)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr and "internal error" not in done.stderr + done.stdout
    return done


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]

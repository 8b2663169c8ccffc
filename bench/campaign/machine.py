"""What a report says of a machine and of the programs that were timed on it."""

from __future__ import annotations

import os
import platform
import re
import shutil
import time
from pathlib import Path

import psutil

import memsight
from bench.contenders.smtlib import command_words
from bench.processes import memsight_command, run
from bench.tasks.configuration import KLEAVER, SMTLIB, Configuration
from memsight.installation import slowness

AUTO = "solver auto"  # the fact that lists the solvers behind `auto`


def describe(configurations: list[Configuration]) -> dict[str, str]:
    """Raises UsageError if a configuration cannot run here."""
    facts = {
        "processor": f"{_processor()}, {os.cpu_count()} cores",
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "system": f"{platform.system()} {platform.machine()}",
        "Python": platform.python_version(),
        "MemSight": f"{memsight.__version__} ({slowness() or 'compiled'})",
    }
    listed = _output(memsight_command("solvers"))
    for configuration in configurations:
        facts.update(_version(configuration, listed))
    return facts


def _version(configuration: Configuration, listed: str) -> dict[str, str]:
    solver = configuration.solver_to_run
    if configuration.kind == KLEAVER:
        if not shutil.which("kleaver"):
            raise memsight.UsageError("--config kleaver needs KLEE's `kleaver` on the PATH")
        return {"kleaver": _output(["kleaver", "--version"]).partition("\n")[0].partition(" (")[0]}
    if configuration.kind == SMTLIB:
        program = command_words(solver)[0]
        return {configuration.name: _output([program, "--version"]).partition("\n")[0]}
    memsight.Solver(solver=solver).close()
    used = memsight.solvers() if solver == "auto" else [solver]
    found = [re.search(rf"^({re.escape(name)}) +(\S+)", listed, re.MULTILINE) for name in used]
    versions = {match[1]: match[2] for match in found if match}
    return versions | ({AUTO: ", ".join(used)} if configuration.solver == "auto" else {})


def now() -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())


def _output(command: list[str]) -> str:
    try:
        return run(command, cutoff=20).output
    except OSError:
        return ""


def _processor() -> str:
    information = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", information.read_text()) if information.exists() else None
    return found[1] if found else platform.machine()

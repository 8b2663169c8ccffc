"""Compiles C on all cores, shows progress, and reuses each object whose inputs are unchanged."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

OBJECTS = Path("build/objects")


class Unit(NamedTuple):
    """What one run of the compiler gets."""

    name: str
    code: str
    flags: tuple[str, ...]
    included: str = ""  # Changes whenever a file does that the code includes, the system's aside.


class Library(NamedTuple):
    """One shared object, and the extension modules that are each a copy of it."""

    modules: list[str]
    units: list[Unit]


def read(paths: Iterable[str | Path]) -> str:
    return "".join(Path(path).read_text(encoding="utf-8") for path in sorted(paths))


def _quick_compiler(flags: list[str]) -> list[str] | None:
    """clang, which KLEE's users have, takes half of gcc's time where nothing is to be optimized."""
    if "CC" in os.environ or not shutil.which("clang"):
        return None
    clang = ["clang", "-fPIC", "-fwrapv", "-DNDEBUG"]
    probe = [*clang, *flags, "-fsyntax-only", "-x", "c", "-"]
    fits = subprocess.run(probe, input=b"#include <Python.h>", capture_output=True).returncode == 0
    return clang if fits else None


def compile_units(compiler: list[str], flags: list[str], units: list[Unit]) -> dict[Unit, Path]:
    """Returns the object of each unit. It is named after all its inputs, so it cannot be stale."""
    quick = _quick_compiler(flags) or compiler
    versions = [sys.version, *(subprocess.check_output([*each, "--version"]) for each in (compiler, quick))]

    def command(unit: Unit) -> list[str]:
        return [*(quick if "-O0" in unit.flags else compiler), *flags, *unit.flags, "-c", "-x", "c", "-"]

    def digest(unit: Unit) -> str:
        return hashlib.sha256(repr((versions, command(unit), unit)).encode()).hexdigest()

    objects = {unit: OBJECTS / f"{digest(unit)}.o" for unit in units}
    OBJECTS.mkdir(parents=True, exist_ok=True)
    for unused in set(OBJECTS.iterdir()) - set(objects.values()):
        unused.unlink()

    def compile_unit(unit: Unit) -> str:
        partial = objects[unit].with_suffix(".part")  # An interrupted build must leave no half of an object.
        if subprocess.run([*command(unit), "-o", partial], input=unit.code.encode()).returncode:
            raise RuntimeError(f"{command(unit)[0]} failed on {unit.name}")
        partial.rename(objects[unit])
        return unit.name

    missing = [unit for unit in units if not objects[unit].exists()]
    missing.sort(key=lambda unit: -len(unit.code))  # The short ones fill the gaps at the end.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for count, name in enumerate(pool.map(compile_unit, missing), 1):
            print(f"compiling {count}/{len(missing)}: {name}", flush=True)
    return objects

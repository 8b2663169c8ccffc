"""Translates the hot modules to C with mypyc, and divides that C so that it is cheap to compile.

Optimizing triples the compiler's time, and a quarter of the code does nearly all the work. So only the
functions in `hottest.txt` are optimized, at -O1: -O2 takes twice as long and gains about 2%.
"""

import gc
import re
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

from setuptools import Extension

from building.compiler import Library, Unit, read

GENERATED = Path("build/mypyc")
HOTTEST = Path(__file__).with_name("hottest.txt")
MYPY_FLAGS = ["--config-file=", "--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
C_FLAGS = ("-Wno-all", "-Werror=implicit-function-declaration")
OPTIMIZED = ("-O1", "-fno-plt")
# What is declared hidden is reached directly, which is quicker both to compile and to run.
PREAMBLE = """#include <Python.h>
#include <CPy.h>
#pragma GCC visibility push(hidden)
#include "__native_internal__hot.h"
#pragma GCC visibility pop
"""
FUNCTION = re.compile(r"^(?!static)\w[^\n(]*\b(CPy(?:Def|Py)_\w+)\(.*\{\n(?:.*\n)*?\}\n", re.MULTILINE)
STATIC_NAME = re.compile(r"^static\s[^(\[=;]*?(\w+) ?[(\[=;]", re.MULTILINE)


def libraries(paths: list[str]) -> list[Library]:
    from mypyc.build import mypycify

    print(f"translating {len(paths)} modules to C", flush=True)
    gc.disable()  # mypyc makes many objects and little garbage.
    shared, *entry_points = mypycify(
        MYPY_FLAGS + paths, multi_file=True, group_name="memsight._hot", target_dir=str(GENERATED)
    )
    gc.freeze()
    return [_shared_library(shared), *_entry_libraries(entry_points)]


def _shared_library(shared: Extension) -> Library:
    flags = (*C_FLAGS, *(f"-I{folder}" for folder in [*shared.include_dirs, GENERATED / "memsight"]))
    included = version("mypy") + read(GENERATED.glob("memsight/*.h"))
    packages = defaultdict(list)
    runtime = ""
    for path in map(Path, shared.sources):
        if path.name.startswith("__native_"):
            packages[path.stem.removeprefix("__native_").partition("___")[0]].append(path)
        else:
            runtime += f'#include "{path.name}"\n'

    units = [Unit("mypyc's runtime", runtime, (*flags, *OPTIMIZED, "-O2"), version("mypy"))]
    units.append(Unit("constants", read(packages.pop("_hot")), (*flags, "-O0"), included))
    for package, paths in packages.items():
        hottest, rest = _divide(read(paths))
        units.append(Unit(f"{package}, the hottest", _renumber(hottest), (*flags, *OPTIMIZED), included))
        units.append(Unit(f"{package}, the rest", _renumber(rest), (*flags, "-O0"), included))
    return Library([shared.name], units)


def _divide(code: str) -> tuple[str, str]:
    """The hottest functions, and the rest of the code."""
    names = set(HOTTEST.read_text(encoding="utf-8").splitlines())
    private = set(STATIC_NAME.findall(code))  # A function that uses one of these cannot leave its file.
    hottest = [PREAMBLE]

    def take_if_hot(function: re.Match[str]) -> str:
        if function[1] in names and private.isdisjoint(re.findall(r"\w+", function[0])):
            hottest.append(function[0])
            return ""
        return function[0]

    rest = FUNCTION.sub(take_if_hot, code)
    return "".join(hottest), PREAMBLE + rest


def _renumber(code: str) -> str:
    """mypyc numbers its temporaries across all modules, so an edit to one would change the C of the rest."""
    numbers: dict[str, int] = {}
    return re.sub(r"(__tmp|__LL)\d+\b", lambda m: f"{m[1]}{numbers.setdefault(m[0], len(numbers))}", code)


def _entry_libraries(entry_points: list[Extension]) -> list[Library]:
    """A module's own binary only loads the shared one. Modules of different names can share that too."""
    namesakes = defaultdict(list)
    for extension in entry_points:
        namesakes[extension.name.rpartition(".")[2]].append(extension)
    found = []
    for index in range(max(map(len, namesakes.values()))):
        group = [extensions[index] for extensions in namesakes.values() if index < len(extensions)]
        code = read(extension.sources[0] for extension in group)
        code = re.sub(r".*PyInit___init__\(.*", "", code)  # Each defines this one, which only Windows needs.
        found.append(Library([each.name for each in group], [Unit("entry points", code, ("-O0",))]))
    return found

"""Compiles the C kernel, and the hot modules with mypyc. Without a C compiler the answers are the same.

MEMSIGHT_BUILD=pure never compiles, and MEMSIGHT_BUILD=compiled makes a failure to compile an error.
"""

import os
import shutil
import sys
import sysconfig
from glob import glob

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
from building import hot
from building.compiler import Library, Unit, compile_units, read

MODE = os.environ.get("MEMSIGHT_BUILD", "")
# A module is here if a profile shows it, or if it has a subclass or a base class that is.
HOT = [
    "rewriter/**/*.py",
    "parsers/*/builder.py",
    "parsers/*/fast.py",
    "parsers/*/reader.py",
    "parsers/*/scanner.py",
    "parsers/*/splitter.py",
    "parsers/kquery/declarations.py",
    "parsers/kquery/legalizer.py",
    "parsers/kquery/printer.py",
    "parsers/kquery/tokens.py",
    "parsers/smtlib/scope.py",
    "parsers/smtlib/stack.py",
    "parsers/text/limits.py",
    "parsers/text/names.py",
    "parsers/text/runs.py",
    "parsers/text/units.py",
    "parsers/wire/*.py",
    "memsight/answer.py",
    "memsight/display.py",
    "memsight/engine/methods/*.py",
    "memsight/engine/paths/*.py",
    "memsight/engine/portfolio/question.py",
    "memsight/engine/portfolio/solver_loop.py",
    "memsight/engine/budgets.py",
    "memsight/engine/checker.py",
    "memsight/engine/path_solver.py",
    "memsight/engine/reporting.py",
    "memsight/engine/reuse.py",
    "memsight/engine/scheduler.py",
    "memsight/engine/session.py",
    "memsight/engine/tally.py",
    "memsight/engine/workspace.py",
    "memsight/server/shim_protocol.py",
    "memsight/workers/loop.py",
    "memsight/workers/supervisor.py",
    "memsight/workers/worker.py",
]
SUBCLASSED_ELSEWHERE = ("errors.py", "target.py", "__init__.py")
FLAGS = ["-g0", "-pipe", "-fvisibility=hidden"]
KERNEL = Extension("memsight.engine._kernel", sorted(glob("memsight/engine/kernel/*.c")))


def give_up(reason):
    if MODE == "compiled":
        sys.exit(
            f"memsight: cannot compile: {reason}\nMEMSIGHT_BUILD=pure installs without, and runs slower."
        )
    print(f"memsight: not compiling, so it will run slower: {reason}", file=sys.stderr)


def extensions():
    if MODE == "pure":
        return []
    compiler = (os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc").split()[0]
    if not shutil.which(compiler):
        give_up(f"{compiler} was not found")
        return []
    return [KERNEL]


def kernel():
    headers = read(glob("memsight/engine/kernel/*.h"))
    flags = ("-O3", "-fno-plt", "-Imemsight/engine/kernel")
    return Library([KERNEL.name], [Unit(path, read([path]), flags, headers) for path in KERNEL.sources])


def hot_libraries():
    paths = {path for pattern in HOT for path in glob(pattern, recursive=True)}
    return hot.libraries(sorted(path for path in paths if not path.endswith(SUBCLASSED_ELSEWHERE)))


class AllOrNothing(build_ext):
    def build_extensions(self):
        try:
            # In an editable install Python stays Python: a stale binary would hide every edit.
            libraries = [kernel(), *hot_libraries()] if "bdist_wheel" in sys.argv else [kernel()]
            self.build_libraries(libraries)
        except (Exception, SystemExit) as error:
            give_up(error)
            for path in glob(f"{self.build_lib}/**/*.so", recursive=True):
                os.remove(path)
            self.extensions = []

    def build_libraries(self, libraries):
        flags = [*FLAGS, *(f"-I{folder}" for folder in self.include_dirs)]
        units = [unit for library in libraries for unit in library.units]
        objects = compile_units(self.compiler.compiler_so, flags, units)
        for library in libraries:
            first, *copies = map(self.get_ext_fullpath, library.modules)
            self.compiler.link_shared_object([str(objects[unit]) for unit in library.units], first)
            for copy in copies:
                shutil.copy(first, copy)


# What an earlier build left there would be packed too, and its binaries would hide newer source.
if "bdist_wheel" in sys.argv:
    for folder in glob("build/lib*"):
        shutil.rmtree(folder)

setup(ext_modules=extensions(), cmdclass={"build_ext": AllOrNothing})

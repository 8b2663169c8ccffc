"""Compiles the C kernel, and the hot modules with mypyc. pyproject.toml declares everything else.

Where compiling fails, MemSight is installed as plain Python, which gives the same answers more slowly.
MEMSIGHT_BUILD=pure never compiles, and MEMSIGHT_BUILD=compiled makes such a failure an error.
"""

import os
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError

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
    "memsight/engine/**/*.py",
    "memsight/server/shim_protocol.py",
    "memsight/workers/loop.py",
    "memsight/workers/supervisor.py",
    "memsight/workers/worker.py",
]
# These match HOT but stay Python: they have subclasses in Python, or take next to no time.
COLD = [
    "*/**/__init__.py",
    "rewriter/errors.py",
    "rewriter/encode/target.py",
    "memsight/engine/printing.py",
    "memsight/engine/verification.py",
    "memsight/engine/portfolio/portfolio.py",
    "memsight/engine/portfolio/race.py",
    "memsight/engine/portfolio/shape_finder.py",
    "memsight/engine/portfolio/solver_process.py",
]
MYPY_FLAGS = ["--config-file=", "--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
KERNEL_FLAGS = ["-O3", "-DNDEBUG"]  # .ci/sanitize builds the kernel with its assertions on.
C_FLAGS = ["-g0", "-fno-plt", "-fvisibility=hidden", "-Wno-error"]


def files(*patterns):
    return {path for pattern in patterns for path in glob(pattern, recursive=True)}


def extensions():
    if MODE == "pure":
        return []
    sources, headers = (
        sorted(files("memsight/engine/kernel/*.c")),
        sorted(files("memsight/engine/**/*.h")),
    )
    found = [Extension("memsight.engine._kernel", sources, depends=headers, extra_compile_args=KERNEL_FLAGS)]
    # In an editable install Python stays Python: a stale binary would hide every edit.
    if "bdist_wheel" in sys.argv:
        from mypyc.build import mypycify

        hot = sorted(files(*HOT) - files(*COLD))
        print(f"translating {len(hot)} modules to C", flush=True)
        found += mypycify(MYPY_FLAGS + hot, opt_level="2", multi_file=True, group_name="memsight_hot")
    for extension in found:
        extension.extra_compile_args = [*extension.extra_compile_args, *C_FLAGS]
    return found


def remove_built_files(keep):
    """All that an earlier build left would be packed, and a stale binary would hide newer source."""
    kept = tuple(each.name.replace(".", "/") + sysconfig.get_config_var("EXT_SUFFIX") for each in keep)
    for path in Path("build").glob("lib*/**/*"):
        if path.is_file() and not str(path).endswith(kept):
            path.unlink()


class ParallelBuild(build_ext):
    """Compiles on all cores. setuptools would give one core to each extension, and ours is mostly one."""

    def build_extensions(self):
        compile_files = self.compiler.compile

        def compile_in_parallel(sources, **options):
            objects = []
            for compiled in pool.map(lambda source: compile_files([source], **options), sources):
                objects += compiled
                if len(sources) > 1:  # The others are the modules' tiny entry points.
                    name = Path(compiled[0]).stem.removeprefix("__native_").replace("___", ".")
                    print(f"compiled {len(objects)}/{len(sources)}: {name}", flush=True)
            return objects

        self.compiler.compile = compile_in_parallel
        self.parallel = True
        try:
            with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
                super().build_extensions()
        except (CCompilerError, ExecError) as error:
            if MODE == "compiled":
                sys.exit(f"memsight: cannot compile: {error}\nMEMSIGHT_BUILD=pure gives a slower install.")
            print(f"memsight: not compiling, so it will run slower: {error}", file=sys.stderr)
            for path in files(f"{self.build_lib}/**/*.so"):
                os.remove(path)
            self.extensions = []


modules = extensions()
if "bdist_wheel" in sys.argv:
    remove_built_files(keep=modules)
setup(ext_modules=modules, cmdclass={"build_ext": ParallelBuild})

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

MODE = os.environ.get("MEMSIGHT_BUILD", "")
OPTIMIZATION = os.environ.get("MYPYC_OPT_LEVEL", "2")
HOT = [
    "rewriter/**/*.py",
    "parsers/text/names.py",
    "parsers/text/limits.py",
    "parsers/text/scanner.py",
    "parsers/*/builder.py",
    "parsers/*/fast.py",
    "parsers/*/splitter.py",
    "parsers/kquery/declarations.py",
    "parsers/kquery/tokens.py",
    "parsers/text/runs.py",
    "parsers/text/units.py",
    "parsers/*/reader.py",
    "parsers/kquery/legalizer.py",
    "parsers/kquery/printer.py",
    "parsers/smtlib/scanner.py",
    "parsers/smtlib/scope.py",
    "parsers/smtlib/stack.py",
    "parsers/wire/*.py",
    "memsight/server/shim_protocol.py",
    "memsight/engine/methods/*.py",
    "memsight/engine/paths/*.py",
    "memsight/engine/portfolio/*.py",
    "memsight/engine/budgets.py",
    "memsight/engine/checker.py",
    "memsight/engine/path_solver.py",
    "memsight/engine/reuse.py",
    "memsight/engine/scheduler.py",
    "memsight/engine/tally.py",
    "memsight/engine/verification.py",
    "memsight/engine/workspace.py",
    "memsight/answer.py",
    "memsight/engine/reporting.py",
    "memsight/engine/session.py",
    "memsight/workers/supervisor.py",
    "memsight/workers/worker.py",
    "memsight/workers/loop.py",
    "memsight/display.py",
]
SUBCLASSED_ELSEWHERE = ("errors.py", "target.py", "__init__.py")
KERNEL = Extension(
    "memsight.engine._kernel",
    sorted(glob("memsight/engine/kernel/*.c")),
    depends=glob("memsight/engine/kernel/*.h"),
    extra_compile_args=["-O3", "-g0", "-fvisibility=hidden"],
)


def give_up(reason):
    if MODE == "compiled":
        sys.exit(f"memsight: cannot compile: {reason}")
    print(f"memsight: not compiling, so it will run slower: {reason}", file=sys.stderr)


def extensions():
    if MODE == "pure":
        return []
    compiler = (os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc").split()[0]
    if not shutil.which(compiler):
        give_up(f"{compiler} was not found")
        return []
    # In an editable install Python stays Python: a stale binary would hide every edit.
    return [KERNEL, *hot_modules()] if "bdist_wheel" in sys.argv else [KERNEL]


def hot_modules():
    paths = sorted({path for pattern in HOT for path in glob(pattern, recursive=True)})
    paths = [path for path in paths if not path.endswith(SUBCLASSED_ELSEWHERE)]
    try:
        from mypyc.build import mypycify

        flags = ["--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
        return mypycify(flags + paths, opt_level=OPTIMIZATION, debug_level="0", group_name="memsight._hot")
    except (Exception, SystemExit) as error:
        give_up(error)
        return []


class AllOrNothing(build_ext):
    def run(self):
        try:
            super().run()
        except Exception as error:
            give_up(error)
            for extension in self.extensions:
                if os.path.exists(path := self.get_ext_fullpath(extension.name)):
                    os.remove(path)
            self.extensions = []


# What an earlier build left there would be packed too, and its binaries would hide newer source.
if "bdist_wheel" in sys.argv:
    for folder in glob("build/lib*"):
        shutil.rmtree(folder)

setup(ext_modules=extensions(), cmdclass={"build_ext": AllOrNothing})

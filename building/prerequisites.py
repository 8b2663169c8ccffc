"""`make` runs this before it builds. It names all that the build lacks, and how to install it."""

import os
import shutil
import sys
import sysconfig
from importlib.util import find_spec

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("Python 3.10 or newer is needed: make PYTHON=python3.10")

python = f"python3.{sys.version_info.minor}"
missing = []  # What it is, and its package for apt and for dnf.
lacks_venv = not os.path.exists(".venv/bin/pip") and not find_spec("ensurepip")
if lacks_venv:
    missing.append(("Python's venv module with pip", f"{python}-venv", "python3-pip"))
if os.environ.get("MEMSIGHT_BUILD") != "pure":
    if not os.path.exists(os.path.join(sysconfig.get_path("include"), "Python.h")):
        missing.append(("Python.h", f"{python}-dev", f"{python}-devel"))
    compiler = (os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc").split()[0]
    if not shutil.which(compiler):
        missing.append((f"a C compiler ({compiler})", "build-essential", "gcc"))

if missing:
    names, apt, dnf = zip(*missing, strict=True)
    lines = [
        f"The build needs what is missing here: {'; '.join(names)}.",
        f"  On Debian or Ubuntu:  sudo apt update && sudo apt install {' '.join(apt)}",
        f"  On Fedora or RHEL:    sudo dnf install {' '.join(dnf)}",
    ]
    if not lacks_venv:
        lines.append("Or go on without compiling, and run many times slower: export MEMSIGHT_BUILD=pure")
    sys.exit("\n".join(lines))

"""`make` runs this before it builds: it names all that the build lacks, or else makes sure of `.venv`."""

import os
import shutil
import sys
import sysconfig
import zipfile
from importlib.util import find_spec
from pathlib import Path

VENV = Path(".venv")
PIP = VENV / "bin/pip"
PYTHON = f"python{sys.version_info[0]}.{sys.version_info[1]}"


def pip_wheel() -> Path | None:
    """The pip that `python -m venv` would install. Debian and Fedora keep it outside `ensurepip`."""
    ensurepip = find_spec("ensurepip")
    if not (ensurepip and ensurepip.origin and find_spec("venv")):
        return None
    folders = [sysconfig.get_config_var("WHEEL_PKG_DIR"), Path(ensurepip.origin).with_name("_bundled")]
    return next((wheel for folder in folders if folder for wheel in Path(folder).glob("pip-*.whl")), None)


def check() -> None:
    missing = []  # What it is, and its package for apt and for dnf.
    lacks_venv = not PIP.exists() and not pip_wheel()
    if lacks_venv:
        missing.append(("Python's venv module with pip", f"{PYTHON}-venv", "python3-pip"))
    if os.environ.get("MEMSIGHT_BUILD") != "pure":
        if not Path(sysconfig.get_path("include"), "Python.h").exists():
            missing.append(("Python.h", f"{PYTHON}-dev", f"{PYTHON}-devel"))
        compiler = (os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc").split()[0]
        if not shutil.which(compiler):
            missing.append((f"a C compiler ({compiler})", "build-essential", "gcc"))
    if not missing:
        return
    names, apt, dnf = zip(*missing, strict=True)
    lines = [
        f"The build needs what is missing here: {'; '.join(names)}.",
        f"  On Debian or Ubuntu:  sudo apt update && sudo apt install {' '.join(apt)}",
        f"  On Fedora or RHEL:    sudo dnf install {' '.join(dnf)}",
    ]
    if not lacks_venv:
        lines.append("Or go on without compiling, and run many times slower: export MEMSIGHT_BUILD=pure")
    sys.exit("\n".join(lines))


def create(wheel: Path) -> None:
    """Unpacking pip takes a tenth of the time that `python -m venv` takes to install it."""
    import venv

    for link in VENV.glob("bin/python*"):  # A try that failed may have been with another Python.
        link.unlink()
    venv.create(VENV, symlinks=True)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(next(VENV.glob(f"lib/{PYTHON}*/site-packages")))
    # This comes last, so an environment that was left half made is made again.
    PIP.write_text('#!/bin/sh\nexec "$(dirname "$0")/python" -m pip "$@"\n', encoding="utf-8")
    PIP.chmod(0o755)


if __name__ == "__main__":
    check()
    if not PIP.exists() and (wheel := pip_wheel()):
        create(wheel)

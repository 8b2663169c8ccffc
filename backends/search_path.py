"""Where a solver's library may be."""

from __future__ import annotations

import os
import sys


def first_match(folders: list[str], library: str) -> str | None:
    """A wheel may hold the libraries of other systems too, so only this system's suffix counts."""
    prefix = f"{library}.dylib" if sys.platform == "darwin" else f"{library}.so"
    for folder in folders:
        try:
            names = sorted(name for name in os.listdir(folder) if name.startswith(prefix))
        except OSError:
            continue
        if names:
            return os.path.join(folder, names[0])
    return None


def in_package(package: str, library: str) -> str | None:
    return first_match([os.path.join(entry, package, "lib") for entry in sys.path if entry], library)


def existing(path: str) -> str | None:
    return path if os.path.isfile(path) else None

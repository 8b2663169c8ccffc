"""Compiles the shim on first use, into a cache of the user's own."""

from __future__ import annotations

import os
from contextlib import suppress
from importlib.util import source_hash

from rewriter.errors import UsageError

SOURCES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "shim")
COMPILERS = ("cc", "gcc", "clang")
WARNINGS = ("-Wall", "-Wextra", "-Wshadow", "-Wconversion")
FLAGS = ("-std=gnu11", "-D_GNU_SOURCE", "-O2", "-fvisibility=hidden", *WARNINGS)
# The emulated fork returns twice, which a shadow stack would not allow.
_BY_MACHINE = {"x86_64": ("-fcf-protection=none",)}


def source_files(*suffixes: str) -> list[str]:
    return [os.path.join(SOURCES, name) for name in sorted(os.listdir(SOURCES)) if name.endswith(suffixes)]


def flags() -> list[str]:
    return [*FLAGS, *_BY_MACHINE.get(os.uname().machine, ())]


def _library_name() -> str:
    """It changes with whatever would change the library. A home folder may be shared between machines."""
    parts = [repr((flags(), os.uname().machine)).encode()]
    with suppress(ValueError, OSError):  # Only glibc has it.
        parts.append(repr(os.confstr("CS_GNU_LIBC_VERSION")).encode())
    for path in source_files(".c", ".h"):
        with open(path, "rb") as file:
            parts.append(file.read())
    return f"shim-{source_hash(b''.join(parts)).hex()}.so"


def _cache() -> str | None:
    base = os.environ.get("XDG_CACHE_HOME", "")
    folder = os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "memsight")
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        facts, loadable = os.stat(folder), not (os.statvfs(folder).f_flag & os.ST_NOEXEC)
    except OSError:
        return None
    return folder if loadable and facts.st_uid == os.geteuid() and not (facts.st_mode & 0o002) else None


def shim_library(spare_folder: str) -> str:
    """The library's path. It is built in `spare_folder` if the cache cannot be used."""
    name, cache = _library_name(), _cache()
    if cache and os.path.exists(os.path.join(cache, name)):
        return os.path.join(cache, name)
    path = os.path.join(cache if cache and os.access(cache, os.W_OK) else spare_folder, name)
    _compile(path)
    return path


def _compiler() -> list[str]:
    import shlex
    import shutil

    chosen = shlex.split(os.environ.get("CC", ""))
    for command in [chosen] if chosen else [[name] for name in COMPILERS]:
        if shutil.which(command[0]):
            return command + flags() + shlex.split(os.environ.get("CFLAGS", ""))
    tried = f"CC is {chosen[0]}, which" if chosen else f"each of {', '.join(COMPILERS)}"
    raise UsageError(
        f"a C compiler is needed once, to build the library that attaches KLEE, but {tried} is missing; "
        "install gcc or clang, or name one in CC"
    )


def _compile(path: str) -> None:
    import subprocess

    draft = f"{path}.{os.getpid()}"  # Another run may be building it too.
    command = [*_compiler(), "-fPIC", "-shared", *source_files(".c"), "-o", draft, "-ldl"]
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if result.returncode or not os.path.exists(draft):
        raise UsageError(
            f"{command[0]} could not build the library that attaches KLEE; CC names another compiler"
            f"\n{result.stderr.strip()[-2000:]}".rstrip()
        )
    os.replace(draft, path)

"""Compiles the shim on first use, into a cache of the user's own."""

from __future__ import annotations

import os
from contextlib import suppress
from importlib.util import source_hash

from memsight.live.memory_file import memory_file
from rewriter.errors import UsageError

SOURCES = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "shim")
_ENGINE = os.path.join(SOURCES, "..", "..", "engine")  # The shim has a copy of the kernel in it.
COMPILERS = ("cc", "gcc", "clang")
WARNINGS = ("-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wno-missing-field-initializers")
FLAGS = ("-std=gnu11", "-D_GNU_SOURCE", "-O2", "-DNDEBUG", "-fvisibility=hidden", *WARNINGS)
# The emulated fork returns twice, which a shadow stack would not allow.
_BY_MACHINE = {"x86_64": ("-fcf-protection=none",)}


def source_files(*suffixes: str) -> list[str]:
    paths = [os.path.join(folder, name) for folder, _, names in os.walk(SOURCES) for name in names]
    for folder in (_ENGINE, os.path.join(_ENGINE, "kernel")):
        paths += [os.path.join(folder, name) for name in os.listdir(folder) if name != "module.c"]
    return sorted(path for path in paths if path.endswith(suffixes))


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


def shim_library() -> str:
    """A path of the library that LD_PRELOAD can hold, for as long as this process lives."""
    name, cache = _library_name(), _cache()
    path = os.path.join(cache or "", name)
    if not cache or not os.path.exists(path):
        if not cache or not os.access(cache, os.W_OK):
            return _by_descriptor(_compile_into_memory())
        _compile(path)
    has_separator = " " in path or ":" in path  # LD_PRELOAD has no quoting.
    return _by_descriptor(os.open(path, os.O_RDONLY)) if has_separator else path


def _by_descriptor(descriptor: int) -> str:
    return f"/proc/{os.getpid()}/fd/{descriptor}"


def _compile_into_memory() -> int:
    from tempfile import TemporaryDirectory

    descriptor = memory_file("memsight-shim")
    with TemporaryDirectory(prefix="memsight-") as folder:
        _compile(path := os.path.join(folder, "shim.so"))
        with open(path, "rb") as library:
            os.write(descriptor, library.read())
    return descriptor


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

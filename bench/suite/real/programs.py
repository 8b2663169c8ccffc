"""The programs that the scripts of `programs/real/` build, and how KLEE is to run them."""

from __future__ import annotations

import os
from pathlib import Path

from rewriter.errors import UsageError

SCRIPTS = Path(__file__).parents[2] / "programs" / "real"
OPTIONS = (
    "--libc=uclibc",
    "--posix-runtime",
    "--only-output-states-covering-new",
    "--dump-states-on-halt=false",
    "--max-memory=4000",
    "--external-calls=concrete",
)
# As in KLEE's own coreutils experiments, but with batches that do not depend on the clock.
BATCHED = (
    "--use-batching-search",
    "--batch-instructions=10000",
    "--batch-time=0s",
    "--search=nurs:cpicnt",
    "--search=random-path",
)
_BUGS = "dns exif gif ogg stb-inflate stb-jpeg stb-pic vm x509"
_UNSEEN = "deflate http lzo modpow onig utf8proc"
_LIBRARIES = (
    "asn1 brotli bzip2 cjson expat fse isqrt jansson lcm lua lz4 lz4-256 pcre2 png png-256 prodbin sqlite "
    "tommath tre yaml zlib zlib-256"
)
_COREUTILS = "base64 cksum csplit cut date dd expr factor fmt join ls numfmt od printf seq sort tr tsort"
_THEIR_ARGUMENTS = "--sym-args 0 1 10 --sym-args 0 2 2 --sym-files 1 8 --sym-stdin 8 --sym-stdout"
ARGUMENTS = {
    "bc": "--sym-stdin 8",
    **dict.fromkeys(f"{_LIBRARIES} {_BUGS} {_UNSEEN}".split(), ""),  # Their drivers make the input.
    **dict.fromkeys(_COREUTILS.split(), _THEIR_ARGUMENTS),
}
# What `memsight klee` needs to find its solvers and its shim. The program under test sees these too.
_PASSED_ON = ("PATH", "HOME", "XDG_CACHE_HOME", "LD_LIBRARY_PATH", "MEMSIGHT_LIBSTP", "MEMSIGHT_LIBYICES")


def bitcode(folder: str, name: str) -> Path:
    path = Path(folder, f"{name}.bc").absolute()
    if not path.is_file():
        scripts = dict.fromkeys(_BUGS.split(), "build-bugs") | dict.fromkeys(_UNSEEN.split(), "build-unseen")
        script = SCRIPTS / scripts.get(name, "build")
        raise UsageError(f"{path} is missing; run `bash {script} {folder}`. Programs: {', '.join(ARGUMENTS)}")
    return path


def bare_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _PASSED_ON if name in os.environ}

"""The user's KLEE command, with the files that it names, in a form that runs in any folder on any machine."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench.compare.configurations import option_name, without
from bench.hunt import ktest, sizes
from memsight import UsageError
from memsight.live.attaching.command_line import CommandLine

_FILES = "../files"  # from where a job runs
_LIBRARY = "link-llvm-lib"
_REFUSED = {
    "max-time": "use --seconds",
    "output-dir": "use --out",
    "watchdog": "hunt ends its jobs itself, after --seconds",
    **dict.fromkeys(("replay-ktest-file", "replay-ktest-dir", "replay-path"), "give tests with --samples"),
    **dict.fromkeys(("record", "record-in-output"), "record one run with `memsight klee`"),
}
_NEEDED = ("output-stats", "output-istats", "write-ktests", "write-cov")
# The options that change what KLEE links, and so its numbers for the instructions.
_OF_THE_MODULE = (
    "libc",
    "posix-runtime",
    "libcxx",
    "optimize",
    "entry-point",
    "switch-type",
    "runtime-build",
)


class Program(NamedTuple):
    klee: str
    is_stock: bool  # whether KLEE keeps its own solver
    options: list[str]
    words: list[str]  # its path and its arguments
    files: dict[str, bytes]  # by their name in a job's folder
    seeds: list[ktest.Test]  # of --seed-file and --seed-dir
    has_posix: bool

    def gives(self, *names: str) -> bool:
        return any(option_name(word) in names for word in self.options)

    def identity(self) -> str:
        """It changes when the program is rebuilt, or is run in another way."""
        others = {option_name(word) for word in self.options} - set(_OF_THE_MODULE)
        words = [*without(self.options, others), *self.words[1:]]
        return hashlib.sha256(b"".join([repr(words).encode(), *self.files.values()])).hexdigest()


def from_command(line: CommandLine, klee: str, is_stock: bool) -> Program:
    """Raises UsageError."""
    _check(line)
    path, *arguments = line.program[line.program[0] == "--" :] or ["-"]
    if not os.path.isfile(path):
        raise UsageError(f"{path}: the program must be a file of LLVM bitcode")
    files = {Path(path).name: Path(path).read_bytes()}
    options = without(
        line.options, (_LIBRARY, "env-file", "run-in-dir", "server", "seed-file", "seed-dir", "max-memory")
    )
    for name in (_LIBRARY, "env-file"):
        for value in line.values(name):
            copy = f"{name}-{len(files)}-{Path(value).name}"
            files[copy] = Path(value).read_bytes()
            options.append(f"--{name}={_FILES}/{copy}")
    for name in ("run-in-dir", "server"):
        options += [f"--{name}={os.path.abspath(value)}" for value in line.values(name)]
    words = [f"{_FILES}/{Path(path).name}", *arguments]
    return Program(klee, is_stock, options, words, files, _seeds(line), line.is_on("posix-runtime"))


def _check(line: CommandLine) -> None:
    for word in line.options:
        if word.startswith("@"):
            raise UsageError(f"{word[1:]}: cannot read KLEE's options from it")
        if (name := option_name(word)) in _REFUSED:
            raise UsageError(f"--{name} cannot be given to hunt; {_REFUSED[name]}")
    if line.is_on("write-no-tests") or any(map(line.is_off, _NEEDED)):
        raise UsageError(
            "hunt steers by KLEE's tests, statistics and .cov files, so they cannot be turned off"
        )


def _seeds(line: CommandLine) -> list[ktest.Test]:
    paths = [Path(value) for value in line.values("seed-file")]
    for folder in line.values("seed-dir"):
        paths += sorted(path for path in Path(folder).iterdir() if path.suffix == ".ktest")
    seeds = []
    for path in paths:
        try:
            seeds.append(ktest.parse(path.read_bytes()))
        except ValueError as error:
            raise UsageError(f"{path}: {error}; give ordinary files with --samples") from None
    return seeds


def with_sizes(program: Program, llvm: str, say: Callable[[str], None]) -> Program:
    """The same program, but that it tries several sizes for each allocation."""
    files = dict(program.files)
    for place, (name, content) in enumerate(program.files.items()):
        if place and not (name.startswith(_LIBRARY) and name.endswith((".bc", ".ll"))):
            continue
        try:
            if rewritten := sizes.rewrite(content, llvm):
                files[name], files[sizes.PREFIX] = rewritten
        except UsageError as error:
            say(f"each symbolic allocation size in {name} will be fixed to one value: {error}")
    linked = [f"--{_LIBRARY}={_FILES}/{sizes.PREFIX}"] if sizes.PREFIX in files else []
    return program._replace(files=files, options=[*program.options, *linked])

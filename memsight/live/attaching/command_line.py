"""Tells our options from KLEE's, and KLEE's from the arguments of the program under test."""

from __future__ import annotations

import os
import re
from collections.abc import Container

from memsight.live.memory_file import memory_file
from parsers.text import response_files, timespan

_PROGRAM_SUFFIXES = (".bc", ".ll", ".bca")
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_FALSE = ("false", "False", "FALSE", "0")
_LONGEST_SPAN = 1e9  # seconds; the shim counts nanoseconds in 64 bits


def _is_program(word: str, previous: str) -> bool:
    """A word after an option with no `=` may be that option's value, as in `--search dfs`."""
    if word.startswith(("-", "@")):
        return word in ("-", "--")
    if not previous.startswith("-") or "=" in previous:
        return True
    if previous.lstrip("-") == "link-llvm-lib" or not os.path.isfile(word):
        return False
    with open(word, "rb") as file:
        return word.endswith(_PROGRAM_SUFFIXES) or file.read(4) in _BITCODE


class CommandLine:
    """`valued` and `switches` are our options, which may stand anywhere before the program."""

    def __init__(self, words: list[str], valued: Container[str], switches: Container[str]) -> None:
        self.ours: list[str] = []
        self.options: list[str] = []  # KLEE's
        self.changed: list[str] = []  # the options that we have set
        words, self.files = response_files.expand(words)
        at, previous = 0, ""
        while at < len(words) and not _is_program(words[at], previous):
            word = words[at]
            if word in switches or word.partition("=")[0] in valued:
                count = 2 if word in valued else 1
                self.ours += words[at : at + count]
                at, previous = at + count, ""
            else:
                self.options.append(word)
                at, previous = at + 1, word
        self.program = words[at:]  # with its arguments

    def values(self, name: str) -> list[str]:
        """What one of KLEE's options is set to, each time. For a switch that stands alone, the next word."""
        found = []
        words = self.options
        for word, following in zip(words, [*words[1:], ""], strict=False):
            option, equals, value = word.partition("=")
            if option in (f"-{name}", f"--{name}"):
                found.append(value if equals else following)
        return found

    def value(self, name: str) -> str | None:
        found = self.values(name)
        return found[-1] if found else None

    def is_off(self, name: str) -> bool:
        return self.value(name) in _FALSE

    def is_on(self, name: str) -> bool:
        return self.value(name) not in (None, *_FALSE)

    def seconds(self, name: str) -> float | None:
        """An option's span of time, or 0 for no limit. None if it is malformed, which KLEE will report."""
        span = self.value(name)
        try:
            return min(timespan.seconds(span), _LONGEST_SPAN) if span else 0.0
        except ValueError:
            return None

    def inputs(self) -> list[str]:
        """The files that the run reads, as far as its command shows. `-` is standard input."""
        return [*filter(os.path.isfile, self.program), *self.files, "-"]

    def set(self, name: str, value: str) -> None:
        """KLEE refuses an option that is given twice. A switch must have been given with `=`, if at all."""
        kept, words = [f"--{name}={value}"], iter(self.options)
        for word in words:
            if word in (f"-{name}", f"--{name}"):
                next(words, None)
            elif not word.startswith((f"-{name}=", f"--{name}=")):
                kept.append(word)
        self.options = kept
        self.changed.append(kept[0])

    def for_klee(self) -> list[str]:
        """KLEE's arguments. If they are too long for a command line, they go into an @file."""
        words = [*self.options, *self.program]
        if sum(len(os.fsencode(word)) + 9 for word in words) < os.sysconf("SC_ARG_MAX") // 2:
            return words
        descriptor = memory_file("memsight-arguments")
        os.set_inheritable(descriptor, True)
        with open(descriptor, "wb", closefd=False) as file:
            file.writelines(os.fsencode(re.sub(r"""([\s\\"'])""", r"\\\1", word) + "\n") for word in words)
        return [f"@/proc/self/fd/{descriptor}"]

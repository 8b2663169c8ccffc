"""Tells our options from KLEE's, and KLEE's from the arguments of the program under test."""

from __future__ import annotations

import os
import re
from collections.abc import Container

_PROGRAM_SUFFIXES = (".bc", ".ll", ".bca")
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_FALSE = ("false", "False", "FALSE", "0")
_UNITS = {"h": 3600, "min": 60, "s": 1, "": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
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
        self._given = [word for option in self.options for word in _expand(option)]

    def value(self, name: str) -> str | None:
        """What the user has set one of KLEE's options to. For a switch that stands alone, the next word."""
        found = None
        words = self._given
        for word, following in zip(words, [*words[1:], ""], strict=False):
            option, equals, value = word.partition("=")
            if option in (f"-{name}", f"--{name}"):
                found = value if equals else following
        return found

    def is_off(self, name: str) -> bool:
        return self.value(name) in _FALSE

    def is_on(self, name: str) -> bool:
        return self.value(name) not in (None, *_FALSE)

    def seconds(self, name: str) -> float:
        """A span of time as KLEE reads it, such as 1.5 or 1h30min. KLEE itself complains of a bad one."""
        text = self.value(name)
        if text is None:
            return 0
        parts = re.findall(r"([0-9]*\.?[0-9]+)(h|min|s|ms|us|ns|$)", text)
        return min(sum(float(number) * _UNITS[unit] for number, unit in parts), _LONGEST_SPAN)

    def set(self, name: str, value: str) -> None:
        """KLEE refuses an option that is given twice."""
        others = [word for word in self.options if not word.lstrip("-").startswith(f"{name}=")]
        self.options = [f"--{name}={value}", *others]


def _expand(word: str, parents: tuple[str, ...] = ()) -> list[str]:
    """KLEE reads more options from `@FILE`, and itself complains of one that it cannot read."""
    if not word.startswith("@") or word in parents:
        return [word]
    import shlex

    try:
        with open(word[1:], errors="replace") as file:
            words = shlex.split(file.read())
    except (OSError, ValueError):
        return []
    return [found for inner in words for found in _expand(inner, (*parents, word))]

"""Tells our options from KLEE's, and KLEE's from the arguments of the program under test."""

from __future__ import annotations

import os
from collections.abc import Container

_PROGRAM_SUFFIXES = (".bc", ".ll", ".bca")
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_FALSE = ("false", "False", "FALSE", "0")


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

    def value(self, name: str) -> str | None:
        """What one of KLEE's options is last set to. For a switch that stands alone, the next word."""
        found = None
        words = [word for option in self.options for word in _expand(option)]
        for word, following in zip(words, [*words[1:], ""], strict=False):
            option, equals, value = word.partition("=")
            if option in (f"-{name}", f"--{name}"):
                found = value if equals else following
        return found

    def is_unforked(self) -> bool:
        return self.value("use-forked-solver") in _FALSE

    def turn_forking_on(self) -> None:
        self.options = [
            word for word in self.options if not word.lstrip("-").startswith("use-forked-solver=")
        ]
        self.options.append("--use-forked-solver=true")


def _expand(word: str) -> list[str]:
    """KLEE reads more options from `@FILE`, and itself complains of one that it cannot read."""
    if not word.startswith("@"):
        return [word]
    import shlex

    try:
        with open(word[1:], errors="replace") as file:
            return shlex.split(file.read())
    except (OSError, ValueError):
        return []

"""Tells our options from KLEE's, and KLEE's from the arguments of the program under test."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Container

from memsight.live.memory_file import memory_file

_PROGRAM_SUFFIXES = (".bc", ".ll", ".bca")
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_FALSE = ("false", "False", "FALSE", "0")
_UNITS = {"h": 3600, "min": 60, "s": 1, "": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_LONGEST_SPAN = 1e9  # seconds; the shim counts nanoseconds in 64 bits
_ZERO_SPAN = re.compile(r"0*\.?0+|(0+(h|min|s|ms|us|ns))*")
# In an @file, as LLVM reads it: a backslash escapes the next character, even between quotes.
_PIECE = re.compile(r"""\\(.)|"((?:\\.|[^"])*)"?|'((?:\\.|[^'])*)'?""", re.DOTALL)
_WORD = re.compile(rf"(?:{_PIECE.pattern}|[^ \t\r\n])+", re.DOTALL)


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
        self.files: list[str] = []  # the @files that were read
        words = self._expand(words)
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
        """What one of KLEE's options is set to. For a switch that stands alone, the next word."""
        found = None
        words = self.options
        for word, following in zip(words, [*words[1:], ""], strict=False):
            option, equals, value = word.partition("=")
            if option in (f"-{name}", f"--{name}"):
                found = value if equals else following
        return found

    def is_off(self, name: str) -> bool:
        return self.value(name) in _FALSE

    def is_on(self, name: str) -> bool:
        return self.value(name) not in (None, *_FALSE)

    def is_zero(self, name: str) -> bool:
        """Whether a span of time is missing or 0, both of which mean "no limit"."""
        return _ZERO_SPAN.fullmatch(self.value(name) or "") is not None

    def seconds(self, name: str) -> float:
        """A span of time as KLEE reads it, such as 1.5 or 1h30min. KLEE itself complains of a bad one."""
        text = self.value(name)
        if text is None:
            return 0
        parts = re.findall(r"([0-9]*\.?[0-9]+)(h|min|s|ms|us|ns|$)", text)
        return min(sum(float(number) * _UNITS[unit] for number, unit in parts), _LONGEST_SPAN)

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
        """KLEE's arguments. If they came from an @file that no command could hold, they go back into one."""
        words = [*self.options, *self.program]
        if sum(len(os.fsencode(word)) + 9 for word in words) < os.sysconf("SC_ARG_MAX") // 2:
            return words
        descriptor = memory_file("memsight-arguments")
        os.set_inheritable(descriptor, True)
        with open(descriptor, "wb", closefd=False) as file:
            file.writelines(os.fsencode(re.sub(r"""([\s\\"'])""", r"\\\1", word) + "\n") for word in words)
        return [f"@/proc/self/fd/{descriptor}"]

    def _expand(self, words: list[str], parents: tuple[str, ...] = ()) -> list[str]:
        """KLEE takes any `@FILE` for the words in it, and itself complains of one that it cannot read."""
        expanded = []
        for word in words:
            inner = _words_in(word[1:]) if word.startswith("@") and word not in parents else None
            self.files += [] if inner is None else [word[1:]]
            expanded += [word] if inner is None else self._expand(inner, (*parents, word))
        return expanded


def _words_in(path: str) -> list[str] | None:
    try:
        with open(path, "rb") as file:
            data = file.read()
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16") if is_wide else os.fsdecode(data.removeprefix(codecs.BOM_UTF8))
    except (OSError, UnicodeError):
        return None
    return [word for match in _WORD.finditer(text) if (word := _PIECE.sub(_unquote, match[0]))]


def _unquote(piece: re.Match[str]) -> str:
    return piece[1] or re.sub(r"(?s)\\(.)", r"\1", piece[2] or piece[3] or "")

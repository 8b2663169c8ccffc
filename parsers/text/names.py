"""KLEE prints an array's name as it is, even if it holds spaces or punctuation. Such a name is *masked*
before lexing: each character that would end a word gets a stand-in, so that no column moves."""

from __future__ import annotations

import re
from typing import Final

_SPACES: Final = " \t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    [chr(code) for code in range(0x2000, 0x200B)]
)
_STAND_IN: Final = 0xF0000  # a private-use plane
KQUERY: Final = {ord(character): _STAND_IN + ord(character) for character in "()[]:,=@#" + _SPACES}
SMTLIB: Final = {ord(character): _STAND_IN + ord(character) for character in '()|";:#' + _SPACES}
_UNMASK: Final = {stand_in: code for code, stand_in in (KQUERY | SMTLIB).items()}


def mask(name: str, language: dict[int, int]) -> str:
    return name.translate(language)


def unmask(text: str) -> str:
    return text if text.isascii() else text.translate(_UNMASK)


def alternatives(names: list[str]) -> str:
    """A pattern for any of `names` where it stands as an operand."""
    longest_first = "|".join([re.escape(name) for name in sorted(names, key=len, reverse=True)])
    return rf"(?<![^\s\[@])(?:{longest_first})(?![^\s)\]])"


def mask_all(text: str, names: list[str], language: dict[int, int]) -> str:
    present = [name for name in names if name in text]
    return re.sub(alternatives(present), lambda name: mask(name[0], language), text) if present else text


def shown(word: str) -> str:
    """A user's word as a message may quote it: short, and with nothing that a terminal would obey."""
    word = str(unmask(word))
    return repr(word if len(word) <= 40 else word[:40] + "...")


def decimal(digits: str) -> int:
    """`int`, without its limit on the number of digits."""
    value = 0
    for start in range(0, len(digits), 4000):
        part = digits[start : start + 4000]
        value = value * 10 ** len(part) + int(part)
    return value


class Renamer:
    """Gives each thing a printable name of its own, as close to the user's as a format allows."""

    def __init__(self, forbidden: str, reserved: str) -> None:
        self._forbidden = re.compile(forbidden)
        self._reserved = re.compile(reserved)
        self._taken: set[str] = set()
        self._counts: dict[str, int] = {}

    def fresh(self, wanted: str) -> str:
        stem = self._forbidden.sub("_", wanted)
        name = stem = "_" + stem if not stem or self._reserved.fullmatch(stem) else stem
        while name in self._taken:
            self._counts[stem] = self._counts.get(stem, 0) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name

"""`@FILE` on the command line of KLEE or kleaver, which stands for the words in FILE, by LLVM's rules."""

from __future__ import annotations

import codecs
import os
import re

# A backslash escapes the next character, even between quotes.
_PIECE = r"""\\(.)|"((?:\\.|[^"])*)"?|'((?:\\.|[^'])*)'?"""
_WORD = rf"(?:{_PIECE}|[^ \t\r\n])+"


def expand(words: list[str], parents: tuple[str, ...] = ()) -> tuple[list[str], list[str]]:
    """The words, and the files that were read. An `@FILE` that cannot be read stays a word."""
    expanded: list[str] = []
    files: list[str] = []
    for word in words:
        text = _read(word[1:]) if word.startswith("@") and word not in parents else None
        if text is None:
            expanded.append(word)
        else:
            inner_words, inner_files = expand(_split(text), (*parents, word))
            expanded += inner_words
            files += [word[1:], *inner_files]
    return expanded, files


def _read(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            data = file.read()
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16") if is_wide else os.fsdecode(data.removeprefix(codecs.BOM_UTF8))
    except (OSError, UnicodeError):
        return None


def _split(text: str) -> list[str]:
    quoted = [match[0] for match in re.finditer(_WORD, text, re.DOTALL)]
    words = [re.sub(_PIECE, _unquote, word, flags=re.DOTALL) for word in quoted]
    return [word for word in words if word]


def _unquote(piece: re.Match[str]) -> str:
    return piece[1] or re.sub(r"(?s)\\(.)", r"\1", piece[2] or piece[3] or "")

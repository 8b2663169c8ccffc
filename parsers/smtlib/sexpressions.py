"""S-expressions as text, for commands that hold no terms and for terms that are printed back."""

from __future__ import annotations

import re
from typing import Final

_TOKEN: Final = re.compile(r'[()]|\|[^|]*\|?|(?:"[^"]*"?)+|;[^\n]*|[^\s()|";]+')


def tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if not token.startswith(";")]


def elements(text: str) -> list[str] | None:
    """The elements of the one whole list that `text` is, or None. Each is respaced, without its comments."""
    words = tokens(text)
    if words[:1] != ["("]:
        return None
    found: list[list[str]] = []
    depth = 0
    for position, word in enumerate(words[1:], start=2):
        if depth == 0:
            if word == ")":
                return ["".join(element) for element in found] if position == len(words) else None
            found.append([])
        elif word != ")" and found[-1][-1] != "(":
            found[-1].append(" ")
        found[-1].append(word)
        depth += (word == "(") - (word == ")")
    return None


def string_literal(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'

"""The checks of `_FORTIFY_SOURCE`. The inputs on which glibc aborts end in an error."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from memsight.angr_plugin.libc.scan import refuse_if, word
from memsight.angr_plugin.libc.strings import strlen, strnlen
from memsight.angr_plugin.terms import Term

OVERFLOW: Final = "glibc aborts: buffer overflow detected"


def _checked(name: str, needed: Callable[..., Term]) -> Callable[..., Term]:
    """The last argument is the room in the target. angr's summary then calls the unchecked function."""

    def summary(call: Any, *arguments: Term) -> Term:
        *others, room = (word(call.state, argument) for argument in arguments)
        refuse_if(call.state, room.ULT(needed(call, *others)), OVERFLOW)
        return NotImplemented

    summary.__name__ = f"__{name}_chk"
    return summary


_NEEDED: Final[dict[str, Callable[..., Term]]] = {
    **dict.fromkeys(("memcpy", "memmove", "mempcpy", "memset", "strncpy"), lambda *arguments: arguments[-1]),
    **dict.fromkeys(("strcpy", "stpcpy"), lambda call, _, source: strlen(call, source) + 1),
    "strcat": lambda call, target, source: strlen(call, target) + strlen(call, source) + 1,
    "strncat": lambda call, target, source, limit: strlen(call, target) + strnlen(call, source, limit) + 1,
}

SUMMARIES: Final[dict[str, list[Any]]] = {"libc": [_checked(*entry) for entry in _NEEDED.items()]}

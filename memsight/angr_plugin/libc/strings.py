"""libc's string and memory functions, exact for every input.

Each takes angr's running procedure as `call`, and then the arguments of the `run` that it stands in for.
"""

from __future__ import annotations

from itertools import count
from typing import Any, Final

from angr import claripy
from angr.simos import SimLinux

from memsight.angr_plugin.libc.scan import (
    MOST_ENDS,
    MOST_UNCHECKED,
    Scan,
    allocate,
    copy,
    fill,
    maximum,
    possible,
    word,
)
from memsight.angr_plugin.terms import Term

NUL = claripy.BVV(0, 8)


def _reached(state: Any, index: int, limit: Term | int | None) -> Term:
    return claripy.false() if limit is None else word(state, limit) == index


def _character_size(call: Any, wchar: bool) -> int:
    if not wchar:
        return 1
    return 4 if call.project is not None and isinstance(call.project.simos, SimLinux) else 2


def measured(
    state: Any, text: Term, limit: Term | int | None = None, size: int = 1
) -> tuple[Term, list[Term]]:
    """The length of a string, and the characters of the longest that it can be."""
    scan = Scan(state)
    characters: list[Term] = []
    while not scan.leave(_reached(state, index := len(characters), limit), index):
        character = scan.read(text + index * size, size)
        if scan.leave(character == 0, index):
            break
        characters.append(character)
    length = scan.result()
    return length, characters[: maximum(state, length)]


def strlen(call: Any, text: Term, wchar: bool = False, maxlen: int | None = None) -> Term:
    size = _character_size(call, wchar)
    length, characters = measured(call.state, text, maxlen, size)
    call.max_null_index = len(characters) * size  # angr's other summaries read this.
    return length


def strnlen(call: Any, text: Term, limit: Term, wchar: bool = False) -> Term:
    return measured(call.state, text, limit, _character_size(call, wchar))[0]


def _lower(character: Term) -> Term:
    return claripy.If(claripy.ULE(character - ord("A"), 25), character + 32, character)


def _compared(
    state: Any, a: Term, b: Term, limit: Term | None, size: int = 1, fold: bool = False, text: bool = True
) -> Term:
    """As in glibc, the difference of the first bytes that differ, or its sign for wide characters."""
    is_block = not text and limit is not None and not limit.symbolic
    scan, bits = Scan(state, unchecked=2 * MOST_UNCHECKED if is_block else 0), state.arch.sizeof["int"]
    for index in count():
        if scan.leave(_reached(state, index, limit), claripy.BVV(0, bits)):
            break
        left, right = scan.read(a + index * size, size), scan.read(b + index * size, size)
        if fold:
            left, right = _lower(left), _lower(right)
        if 8 * size < bits:
            order = left.zero_extend(bits - 8 * size) - right.zero_extend(bits - 8 * size)
        else:
            order = claripy.ite_cases(
                [(left == right, claripy.BVV(0, bits)), (left.SLT(right), claripy.BVV(-1, bits))],
                claripy.BVV(1, bits),
            )
        if scan.leave((left != right) | (left == 0) if text else left != right, order):
            break
    return scan.result()


def strcmp(call: Any, a: Term, b: Term, wchar: bool = False, ignore_case: bool = False) -> Term:
    return strncmp(call, a, b, None, wchar=wchar, ignore_case=ignore_case)


def strncmp(
    call: Any, a: Term, b: Term, limit: Term | None, wchar: bool = False, ignore_case: bool = False, **_: Any
) -> Term:
    return _compared(call.state, a, b, limit, _character_size(call, wchar), ignore_case)


def strcasecmp(call: Any, a: Term, b: Term) -> Term:
    return _compared(call.state, a, b, None, fold=True)


def strncasecmp(call: Any, a: Term, b: Term, limit: Term) -> Term:
    return _compared(call.state, a, b, limit, fold=True)


def memcmp(call: Any, a: Term, b: Term, size: Term) -> Term:
    if not size.symbolic and size.concrete_value > MOST_ENDS:
        return NotImplemented  # angr compares whole blocks at once, and gets the sign right.
    return _compared(call.state, a, b, size, text=False)


def strchr(call: Any, text: Term, wanted: Term, **_: Any) -> Term:
    scan = Scan(call.state)
    for index in count():
        byte = scan.read(text + index)
        found = byte == wanted[7:0]
        if scan.leave(found | (byte == 0), claripy.If(found, text + index, 0)):
            break
    return scan.result()


def memchr(call: Any, block: Term, wanted: Term, size: Term | None) -> Term:
    scan = Scan(call.state)
    for index in count():
        if scan.leave(_reached(call.state, index, size), 0):
            break
        if scan.leave(scan.read(block + index) == wanted[7:0], block + index):
            break
    return scan.result()


def rawmemchr(call: Any, block: Term, wanted: Term) -> Term:
    return memchr(call, block, wanted, None)


def memrchr(call: Any, block: Term, wanted: Term, size: Term) -> Term:
    scan, last = Scan(call.state), block + word(call.state, size) - 1
    for index in count():
        if scan.leave(_reached(call.state, index, size), 0):
            break
        if scan.leave(scan.read(last - index) == wanted[7:0], last - index):
            break
    return scan.result()


def strstr(call: Any, text: Term, needle: Term, **_: Any) -> Term:
    length, wanted = measured(call.state, needle)
    scan = Scan(call.state)
    seen: list[Term] = []
    while True:
        end = len(seen)
        sizes = [size for size in range(min(end, len(wanted)) + 1) if not (length == size).is_false()]
        matches = [
            claripy.And(length == size, *(seen[end - size + k] == wanted[k] for k in range(size)))
            for size in sizes
        ]
        if scan.leave(claripy.Or(claripy.false(), *matches), text + end - length):
            return scan.result()
        seen.append(scan.read(text + end))
        if scan.leave(seen[-1] == 0, 0):
            return scan.result()


def strtok_r(call: Any, text: Term, delimiters: Term, saved: Term, **_: Any) -> Term:
    state, endness = call.state, call.state.arch.memory_endness
    length, separators = measured(state, delimiters)

    def skip(start: Term, separating: bool) -> Term:
        scan = Scan(state)
        for index in count():
            byte = scan.read(start + index)
            among = [claripy.UGT(length, k) & (byte == other) for k, other in enumerate(separators)]
            separates = claripy.Or(claripy.false(), *among)
            if scan.leave(~separates if separating else separates | (byte == 0), start + index):
                break
        return scan.result()

    if possible(state, text == 0):
        text = claripy.If(text == 0, state.memory.load(saved, state.arch.bytes, endness=endness), text)
    token = skip(text, separating=True)
    end = skip(token, separating=False)
    empty, more = token == end, state.memory.load(end, 1) != 0
    if possible(state, more):
        state.memory.store(end, NUL, condition=more)
    state.memory.store(saved, claripy.If(more, end + 1, end), endness=endness)
    return claripy.If(empty, 0, token)


def memset(call: Any, target: Term, byte: Term, size: Term) -> Term:
    if not size.symbolic:
        return NotImplemented
    fill(call.state, target, byte[7:0], size)
    return target


def memmove(call: Any, target: Term, source: Term, size: Term) -> Term:
    copy(call.state, target, source, size)
    return target


def memcpy(call: Any, target: Term, source: Term, size: Term) -> Term:
    return memmove(call, target, source, size)


def mempcpy(call: Any, target: Term, source: Term, size: Term) -> Term:
    return memmove(call, target, source, size) + word(call.state, size)


def memccpy(call: Any, target: Term, source: Term, wanted: Term, size: Term) -> Term:
    found = memchr(call, source, wanted, size)
    copied = claripy.If(found == 0, word(call.state, size), found - source + 1)
    copy(call.state, target, source, copied)
    return claripy.If(found == 0, 0, target + copied)


def stpncpy(call: Any, target: Term, source: Term, size: Term) -> Term:
    length = strnlen(call, source, size)
    copy(call.state, target, source, length)
    fill(call.state, target + length, NUL, word(call.state, size) - length)
    return target + length


def strncpy(call: Any, target: Term, source: Term, size: Term, src_len: Term | None = None) -> Term:
    if src_len is not None:
        return NotImplemented  # The call is from strcpy or its like, which want no padding.
    stpncpy(call, target, source, size)
    return target


def _copy_and_terminate(state: Any, target: Term, source: Term, length: Term) -> None:
    copy(state, target, source, length)
    state.memory.store(target + length, NUL)


def strncat(call: Any, target: Term, source: Term, limit: Term) -> Term:
    end = target + measured(call.state, target)[0]
    _copy_and_terminate(call.state, end, source, strnlen(call, source, limit))
    return target


def strndup(call: Any, source: Term, limit: Term) -> Term:
    length = strnlen(call, source, limit)
    target = allocate(call, length + 1)
    _copy_and_terminate(call.state, target, source, length)
    return target


# strcpy, stpcpy, strcat, strdup, strchrnul, strcoll, strxfrm, strtok and wcscmp are built on these.
SUMMARIES: Final[dict[str, list[Any]]] = {
    "libc": [
        strlen, strnlen, strcmp, strncmp, memcmp, strchr, memchr, rawmemchr, memrchr, strstr,
        memset, memcpy, memmove, mempcpy, memccpy, stpncpy, strncpy, strncat,
    ],
    "posix": [strcasecmp, strncasecmp, strndup, strtok_r],
}  # fmt: skip

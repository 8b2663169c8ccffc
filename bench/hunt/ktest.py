"""KLEE's test files, and how their objects map to one ordinary file."""

from __future__ import annotations

import io
import re
import struct
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

MAGIC = (b"KTEST", b"BOUT\n")
_VERSION = 3
# The objects that the POSIX runtime makes.
_FILE = r"[A-Z][-_]data|stdin"
_ARGUMENT = r"arg\d+"
_BOOKKEEPING = (
    rf"({_FILE}|stdout)[-_]stat|stdout|model_version|n_args|(read|write|close|ftruncate|getcwd)_fail"
)


class Object(NamedTuple):
    name: str
    content: bytes


Test = tuple[Object, ...]


def parse(data: bytes) -> Test:
    """Raises ValueError."""
    file = io.BytesIO(data)

    def take(size: int) -> bytes:
        if len(taken := file.read(size)) < size:
            raise ValueError("the .ktest is cut short")
        return taken

    def number() -> int:
        return int.from_bytes(take(4), "big")

    if take(5) not in MAGIC or (version := number()) > _VERSION:
        raise ValueError("it is no .ktest of a known version")
    for _ in range(number()):  # the program's arguments
        take(number())
    take(8 if version >= 2 else 0)
    return tuple(Object(take(number()).decode("latin-1"), take(number())) for _ in range(number()))


def as_seed(test: Test) -> bytes:
    """A .ktest with no arguments. KLEE cannot read an empty object, so that gets a byte."""
    fields = [field for name, content in test for field in (name.encode("latin-1"), content or b"\0")]
    header = MAGIC[0] + struct.pack(">5I", _VERSION, 0, 0, 0, len(test))
    return header + b"".join(struct.pack(">I", len(field)) + field for field in fields)


def for_shim(tests: Sequence[Test]) -> bytes:
    """As direct/hunt.c reads seeds: by the names of KLEE's arrays, of which a second `x` is `x_1`."""

    def sized(data: bytes) -> bytes:
        return struct.pack("<I", len(data)) + data

    def seed(test: Test) -> bytes:
        seen: Counter[str] = Counter()
        arrays = []
        for name, content in test:
            unique = f"{name}_{seen[name]}" if seen[name] else name
            seen[name] += 1
            arrays.append(unique.encode("latin-1").replace(b"\0", b"") + b"\0" + sized(content))
        return sized(b"".join(arrays))

    return b"".join(map(seed, tests))


def _inputs(test: Test, posix: bool) -> list[Object]:
    return [each for each in test if not (posix and re.fullmatch(_BOOKKEEPING, each.name))]


def ordinary(test: Test, posix: bool) -> bytes:
    """The bytes of its inputs in a row. `posix` is whether KLEE has the POSIX runtime."""
    return b"".join(each.content for each in _inputs(test, posix))


def from_ordinary(data: bytes, template: Test, posix: bool) -> tuple[Test, int]:
    """The template with `data` in its inputs, cut or padded with zeros, and how many bytes those hold.

    Data of just the size of a corpus file is read as one. Other data goes to symbolic arguments only if the
    program has no other input. A symbolic file that nothing is left for gets the data from its start.
    """
    targets = _inputs(template, posix)
    if posix and len(data) != len(ordinary(template, posix)):
        targets = [each for each in targets if not re.fullmatch(_ARGUMENT, each.name)] or targets
    filled, room = {}, 0
    for each in targets:
        size = len(each.content)
        start = 0 if room >= len(data) and posix and re.fullmatch(_FILE, each.name) else room
        filled[id(each)] = Object(each.name, data[start : start + size].ljust(size, b"\0"))
        room += size
    return tuple(filled.get(id(each), each) for each in template), room

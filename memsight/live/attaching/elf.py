"""What an ELF program imports. Running `nm` or importing pyelftools would slow every start."""

from __future__ import annotations

import mmap
import struct

_DYNAMIC_SYMBOLS = 11
# For 32 and 64 bits: where the sections are; a section's type, offset, size and link; a symbol's name and
# section.
_LAYOUTS = {1: ("32xI10xHH", "4xI8xIII", "I10xH"), 2: ("40xQ10xHH", "4xI16xQQI", "I2xH16x")}


def imported_symbols(path: str) -> set[str] | None:
    """What the program leaves to shared libraries, or None if it is no ELF file with sections."""
    with open(path, "rb") as file:
        if file.read(4) != b"\x7fELF":
            return None
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
            try:
                return _imports(image)
            except (struct.error, LookupError):
                return None


def _layouts(image: mmap.mmap) -> list[str]:
    return [("<" if image[5] == 1 else ">") + layout for layout in _LAYOUTS[image[4]]]


def _sections(image: mmap.mmap) -> list[tuple[int, ...]]:
    header, section, _ = _layouts(image)
    start, step, count = struct.unpack_from(header, image)
    return [struct.unpack_from(section, image, start + step * at) for at in range(count)]


def _imports(image: mmap.mmap) -> set[str] | None:
    sections, symbol = _sections(image), _layouts(image)[2]
    found: set[str] = set()
    for kind, offset, size, link in sections:
        if kind == _DYNAMIC_SYMBOLS:
            names = sections[link][1]
            for name, home in struct.iter_unpack(symbol, image[offset : offset + size]):
                if not home:
                    found.add(image[names + name : image.find(b"\0", names + name)].decode(errors="replace"))
    return found if sections else None


def holds(path: str, text: bytes) -> bool:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
        return image.find(text) >= 0

"""The text of the lines that `run.istats` names, where the source can still be found."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

_DECLARATION = re.compile(
    rb'!DIFile\(filename: "([^"]*)", directory: "([^"]*)"(?:, checksumkind: CSK_MD5, checksum: "(\w+)")?'
)


class _Origin(NamedTuple):
    """Where the compiler ran, and what it saw."""

    directory: str
    md5: str  # empty if it did not record one


class Sources:
    """`run.istats` has relative names. Their folders are in KLEE's copy of the program, `assembly.ll`."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._origins: dict[str, set[_Origin]] = {}
        assembly = _content(os.path.join(folder, "assembly.ll")) or b""
        for name, directory, md5 in _DECLARATION.findall(assembly):
            self._origins.setdefault(_unescape(name), set()).add(_Origin(_unescape(directory), md5.decode()))
        self._lines_of = cache(self._read)

    def text(self, file: str, line: int) -> str:
        """Empty if the file is gone, has changed since it was compiled, or shares its name with another."""
        lines = self._lines_of(file)
        if not 0 < line <= len(lines):
            return ""
        return " ".join(lines[line - 1].decode("utf-8-sig", "replace").split())

    def _read(self, file: str) -> list[bytes]:
        origins = self._origins.get(file, set())
        checksums = {origin.md5 for origin in origins} - {""}
        if len(checksums) > 1:
            return []
        for path in self._places(file, origins):
            content = _content(path)
            if content and checksums <= {hashlib.md5(content, usedforsecurity=False).hexdigest()}:
                return content.splitlines()
        return []

    def _places(self, file: str, origins: set[_Origin]) -> Iterator[str]:
        yield from (os.path.join(origin.directory, file) for origin in sorted(origins))
        # The project may have moved. KLEE's folder is usually beside the program.
        yield os.path.join(self._folder, os.pardir, file)
        yield file


def _content(path: str) -> bytes | None:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read()
    return None


def _unescape(text: bytes) -> str:
    """LLVM doubles a backslash, and writes a quote or a byte beyond ASCII as two hexadecimal digits."""

    def byte(escape: re.Match[bytes]) -> bytes:
        return b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)])

    return os.fsdecode(re.sub(rb"\\(\\|[0-9A-F]{2})", byte, text))

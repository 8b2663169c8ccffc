"""The reading end of a spool: a nameless file to which the shim copies each request and its result."""

from __future__ import annotations

import ctypes
import os
import select
import struct
from collections.abc import Iterator
from typing import NamedTuple

ENTRY = struct.Struct("=5Q")  # SpoolEntry of shim/spool.h
PAUSE = 0.05  # seconds between reads of a spool that has nothing new
CHUNK = 1 << 20
_PUNCH_HOLE = 3  # FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE


class Entry(NamedTuple):
    query: int
    is_result: bool
    status: int
    nanoseconds: int
    body: bytes  # a request with its size first, or the places of the roots that an `unsat` rests on


class Spool:
    """The launcher makes it and says when KLEE is gone. A child that keeps its `descriptors` reads it."""

    def __init__(self, file: int) -> None:
        self._file = file
        self._klee_is_gone, self._finish = os.pipe()  # Closing the second end makes the first readable.
        self.descriptors = (file, self._klee_is_gone)

    def finish(self) -> None:
        os.close(self._finish)

    def batches(self) -> Iterator[list[Entry]]:
        """Lists of new entries, until KLEE is gone. After a pause with no entry, the list is empty."""
        unread, offset, is_last = bytearray(), 0, False
        while (more := os.pread(self._file, CHUNK, offset)) or not is_last:
            unread += more
            offset += len(more)
            if offset % CHUNK < len(more):
                self._free(offset - offset % CHUNK)
            yield _take_entries(unread)
            if len(more) < CHUNK and not is_last:
                is_last = bool(select.select([self._klee_is_gone], [], [], PAUSE)[0])

    def _free(self, size: int) -> None:
        """Frees the disk space of what has been read, where the file system can do that."""
        ctypes.CDLL(None).fallocate(self._file, _PUNCH_HOLE, ctypes.c_long(0), ctypes.c_long(size))


def _take_entries(unread: bytearray) -> list[Entry]:
    entries: list[Entry] = []
    while len(unread) >= ENTRY.size:
        query, is_result, status, nanoseconds, size = ENTRY.unpack_from(unread)
        end = ENTRY.size + size
        if len(unread) < end:
            break
        entries.append(Entry(query, bool(is_result), status, nanoseconds, bytes(unread[ENTRY.size : end])))
        del unread[:end]
    return entries
